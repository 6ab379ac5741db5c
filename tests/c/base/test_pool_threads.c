// The pool's shelves, as several threads see them.
#include <pthread.h>

#include "../file/sample_file.h"
#include "base/buffer.h"

enum {
    SIZE = 100 << 10,
    POOL_LIMIT = 32 << 20
};

typedef struct errand {
    eddy_context *context;
    eddy_buffer buffer;
} errand;

static eddy_context *pooling_context(watcher *watch) {
    eddy_allocator allocator = {watched_allocate, watched_release, watch};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .pool_limit = POOL_LIMIT};
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, &options, &test_error));
    return context;
}

static void *swap_buffer(void *argument) {
    errand *given = argument;
    eddy_buffer_release(&given->buffer);
    return eddy_buffer_new(&given->buffer, given->context, SIZE, NULL) == EDDY_OK ? given : NULL;
}

static void *fill_pool(void *argument) {
    errand *given = argument;
    eddy_buffer held[POOL_LIMIT / SIZE / 2] = {0};
    bool has_failed = false;
    for (size_t i = 0; i < EDDY_COUNT_OF(held); i++)
        has_failed |= eddy_buffer_new(&held[i], given->context, SIZE, NULL) != EDDY_OK;
    for (size_t i = 0; i < EDDY_COUNT_OF(held); i++)
        eddy_buffer_release(&held[i]);
    return has_failed ? NULL : given;
}

static void on_threads(void *(*run)(void *), errand *given, size_t count) {
    pthread_t threads[20];
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, given), 0);
    for (size_t i = 0; i < count; i++) {
        void *outcome = NULL;
        assert_int_equal(pthread_join(threads[i], &outcome), 0);
        assert_non_null(outcome);
    }
}

static void memory_returns_to_the_thread_that_took_it(void **state) {
    (void)state;
    watcher watch = {0};
    errand other = {.context = pooling_context(&watch)};
    assert_ok(eddy_buffer_new(&other.buffer, other.context, SIZE, &test_error));
    const uint8_t *ours = other.buffer.data;
    on_threads(swap_buffer, &other, 1);
    assert_ptr_not_equal(other.buffer.data, ours);
    eddy_buffer_release(&other.buffer);

    eddy_buffer again;
    assert_ok(eddy_buffer_new(&again, other.context, SIZE, &test_error));
    assert_ptr_equal(again.data, ours);
    assert_int_equal(eddy_context_counter(other.context, EDDY_COUNTER_BUFFERS_REUSED), 1);

    // The last loan outlives the host's own reference.
    eddy_context_release(other.context);
    assert_true(watch.live_bytes > SIZE);
    eddy_buffer_release(&again);
    assert_int_equal(watch.live_bytes, 0);
}

static void the_limit_holds_for_all_threads_together(void **state) {
    (void)state;
    watcher watch = {0};
    errand shared = {.context = pooling_context(&watch)};
    size_t when_empty = watch.live_bytes;
    on_threads(fill_pool, &shared, 20);
    assert_in_range(watch.live_bytes - when_empty, SIZE, POOL_LIMIT);
    eddy_context_trim(shared.context);
    assert_int_equal(watch.live_bytes, when_empty);
    eddy_context_release(shared.context);
}

// An allocator that has another thread ask for memory in the middle of one release.
typedef struct interrupter {
    watcher watch;
    errand *pending;
} interrupter;

static void *take_half_of_limit(void *argument) {
    errand *given = argument;
    eddy_status status = eddy_buffer_new(&given->buffer, given->context, POOL_LIMIT / 2, NULL);
    return status == EDDY_OK ? given : NULL;
}

static void interrupted_release(void *user, void *memory, size_t size) {
    interrupter *self = user;
    errand *pending = self->pending;
    self->pending = NULL;
    if (pending != NULL)
        on_threads(take_half_of_limit, pending, 1);
    watched_release(&self->watch, memory, size);
}

static void idle_memory_is_found_while_another_thread_drains_it(void **state) {
    (void)state;
    interrupter host = {0};
    eddy_allocator allocator = {watched_allocate, interrupted_release, &host};
    eddy_context_options options = {
        .struct_size = sizeof options, .allocator = &allocator, .memory_limit = POOL_LIMIT};
    errand other = {0};
    assert_ok(eddy_context_new(&other.context, &options, &test_error));
    assert_non_null(fill_pool(&other));
    host.pending = &other;
    eddy_context_trim(other.context);
    assert_non_null(other.buffer.data);
    eddy_buffer_release(&other.buffer);
    eddy_context_release(other.context);
    assert_int_equal(host.watch.live_bytes, 0);
}

static void the_values_of_a_full_batch_take_little_more_than_their_size(void **state) {
    for (size_t size = 4 << 10; size <= 8 << 20; size *= 2) {
        size_t before = eddy_context_memory_used(*state);
        eddy_buffer offsets;
        assert_ok(eddy_buffer_new(&offsets, *state, size + sizeof(int64_t), &test_error));
        assert_in_range(eddy_context_memory_used(*state) - before, size, size + 512);
        eddy_buffer_release(&offsets);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_returns_to_the_thread_that_took_it),
        cmocka_unit_test(the_limit_holds_for_all_threads_together),
        cmocka_unit_test(idle_memory_is_found_while_another_thread_drains_it),
        context_test(the_values_of_a_full_batch_take_little_more_than_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
