#include <errno.h>

#include "sample_file.h"

// What Vortex 0.95 sends for the i16 values 7, -1 and 300: the dtype, and then one array.
static const uint8_t STREAM[] = {
    48,  0,   0,   0,   20,  0,   0,   0,   0,  0, 0,  0, 12,  0,   20,  0,   0,   0,   19, 0,
    12,  0,   4,   0,   12,  0,   0,   0,   40, 0, 0,  0, 0,   0,   0,   0,   12,  0,   0,  0,
    0,   0,   0,   3,   4,   0,   4,   0,   4,  0, 0,  0, 12,  0,   0,   0,   8,   0,   14, 0,
    7,   0,   8,   0,   8,   0,   0,   0,   0,  0, 0,  3, 12,  0,   0,   0,   0,   0,   6,  0,
    8,   0,   7,   0,   6,   0,   0,   0,   0,  0, 0,  5, 96,  0,   0,   0,   20,  0,   0,  0,
    0,   0,   0,   0,   12,  0,   24,  0,   0,  0, 23, 0, 16,  0,   4,   0,   12,  0,   0,  0,
    106, 0,   0,   0,   0,   0,   0,   0,   0,  0, 0,  0, 16,  0,   0,   0,   0,   0,   0,  1,
    8,   0,   12,  0,   4,   0,   8,   0,   8,  0, 0,  0, 3,   0,   0,   0,   4,   0,   0,  0,
    1,   0,   0,   0,   4,   0,   0,   0,   16, 0, 0,  0, 118, 111, 114, 116, 101, 120, 46, 112,
    114, 105, 109, 105, 116, 105, 118, 101, 0,  0, 0,  0, 7,   0,   255, 255, 44,  1,   12, 0,
    0,   0,   8,   0,   12,  0,   4,   0,   8,  0, 8,  0, 0,   0,   36,  0,   0,   0,   4,  0,
    0,   0,   1,   0,   0,   0,   0,   0,   1,  0, 6,  0, 0,   0,   0,   0,   14,  0,   20, 0,
    0,   0,   4,   0,   8,   0,   12,  0,   16, 0, 14, 0, 0,   0,   36,  0,   0,   0,   28, 0,
    0,   0,   16,  0,   0,   0,   8,   0,   0,  0, 4,  0, 4,   0,   4,   0,   0,   0,   1,  0,
    0,   0,   0,   0,   0,   0,   0,   0,   0,  0, 0,  0, 0,   0,   96,  0,   0,   0};
enum {
    DTYPE_SIZE = 92
};

// Gives its bytes one at a time, then zeros, and then `code`.
typedef struct feed {
    eddy_bytes bytes;
    size_t zero_count;
    int code;
} feed;

static int read_feed(void *user, void *into, size_t capacity, size_t *size) {
    feed *from = user;
    if (from->bytes.size > 0) {
        *(uint8_t *)into = *from->bytes.data++;
        from->bytes.size--;
        *size = 1;
        return 0;
    }
    *size = EDDY_MIN(capacity, from->zero_count);
    from->zero_count -= *size;
    memset(into, 0, *size);
    return *size > 0 ? 0 : from->code;
}

static void arrays_outlive_the_reader_and_its_bytes(void **state) {
    uint8_t bytes[sizeof STREAM];
    memcpy(bytes, STREAM, sizeof bytes);
    eddy_ipc_reader *reader = NULL;
    eddy_array *array = NULL;
    eddy_array *end = NULL;
    assert_ok(eddy_ipc_reader_new_borrowed(&reader, *state, (eddy_bytes){bytes, sizeof bytes},
                                           &test_error));
    assert_int_equal(eddy_dtype_ptype(eddy_ipc_reader_dtype(reader)), EDDY_I16);
    assert_ok(eddy_ipc_reader_next(&array, reader, &test_error));
    for (int i = 0; i < 2; i++) {
        assert_ok(eddy_ipc_reader_next(&end, reader, &test_error));
        assert_null(end);
    }
    eddy_ipc_reader_release(reader);
    memset(bytes, 0, sizeof bytes);
    eddy_scalar *sum = NULL;
    assert_ok(eddy_array_aggregate(&sum, array, EDDY_SUM, NULL, &test_error));
    assert_int_equal(eddy_scalar_as_int(sum), 306);
    eddy_scalar_release(sum);
    eddy_array_release(array);
}

static void a_failed_read_lasts(void **state) {
    feed source = {{STREAM, DTYPE_SIZE + 9}, .code = ECONNRESET};
    eddy_ipc_reader *reader = NULL;
    eddy_array *array = NULL;
    assert_ok(eddy_ipc_reader_new(&reader, *state, read_feed, &source, &test_error));
    assert_int_equal(eddy_ipc_reader_next(&array, reader, NULL), EDDY_EIO);
    source.code = 0;
    assert_fails(eddy_ipc_reader_next(&array, reader, &test_error), EDDY_EIO, "message 2");
    assert_int_equal(test_error.os_error, ECONNRESET);
    assert_null(array);
    eddy_ipc_reader_release(reader);
    assert_fails(eddy_ipc_reader_new_borrowed(&reader, *state, (eddy_bytes){0}, &test_error),
                 EDDY_ECORRUPT, "empty");
    assert_null(reader);
}

static eddy_status read_all(watcher *watch, feed source) {
    eddy_context *context = NULL;
    eddy_ipc_reader *reader = NULL;
    eddy_array *array = NULL;
    eddy_status status = watched_context_new(&context, watch, 0, &test_error);
    if (status == EDDY_OK)
        status = eddy_ipc_reader_new(&reader, context, read_feed, &source, &test_error);
    if (status == EDDY_OK)
        status = eddy_ipc_reader_next(&array, reader, &test_error);
    eddy_array_release(array);
    eddy_ipc_reader_release(reader);
    eddy_context_release(context);
    assert_int_equal(watch->live_bytes, 0);
    return status;
}

// Every byte is made large in turn, so those of both kinds of size are.
static void memory_follows_the_bytes_that_arrive(void **state) {
    (void)state;
    size_t false_claims = 0;
    for (size_t i = 0; i < sizeof STREAM; i++) {
        uint8_t bytes[sizeof STREAM];
        memcpy(bytes, STREAM, sizeof bytes);
        bytes[i] = 0x7f;
        watcher watch = {0};
        eddy_status status = read_all(&watch, (feed){{bytes, sizeof bytes}, .zero_count = 300000});
        false_claims += status == EDDY_ECORRUPT && strstr(test_error.message, "ends after") != NULL;
        assert_in_range(watch.peak_bytes, 0, 2 << 20);
    }
    assert_true(false_claims >= 12);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    feed source = {.bytes = {STREAM, sizeof STREAM}};
    watcher counted = {0};
    assert_ok(read_all(&counted, source));
    for (size_t call = 1; call <= counted.calls; call++)
        assert_fails(read_all(&(watcher){.refused_call = call}, source), EDDY_ENOMEM, "memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(arrays_outlive_the_reader_and_its_bytes),
        context_test(a_failed_read_lasts),
        cmocka_unit_test(memory_follows_the_bytes_that_arrive),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
