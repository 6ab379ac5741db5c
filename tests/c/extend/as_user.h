// Making and reading arrays through the public headers alone, as one who extends Eddy would.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    ROWS = 2 * EDDY_BLOCK_ROWS + 77,
    MOST_HELD = 400
};

// Arrays that a test has made. release_held() drops them all.
static eddy_array *held[MOST_HELD];
static size_t held_count;
static eddy_array *latest;

static inline eddy_array **hold(void) {
    assert_true(held_count < MOST_HELD);
    held[held_count] = NULL;
    return &held[held_count++];
}

static inline void release_held(void) {
    while (held_count > 0)
        eddy_array_release(held[--held_count]);
}

static inline eddy_array *hold_latest(void) {
    return *hold() = latest;
}

// The array that a constructor makes from these arguments, which is held.
#define MADE(constructor, ...)                                                                     \
    (assert_ok(constructor(&latest, __VA_ARGS__, &test_error)), hold_latest())

static inline bool bit_at(const void *bits, size_t index) {
    return bits == NULL || (((const uint8_t *)bits)[index / 8] >> index % 8 & 1);
}

static inline void set_bit(void *bits, size_t index, bool value) {
    uint8_t *byte = (uint8_t *)bits + index / 8;
    *byte = (uint8_t)((*byte & ~(1 << index % 8)) | value << index % 8);
}

static inline void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static inline void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

// Borrows Arrow's buffers. `bytes` is for strings, and a `valid` makes the dtype nullable.
static inline eddy_status wrap(eddy_array **out, eddy_context *context, const char *format,
                               size_t count, const void *valid, const void *values,
                               const void *bytes, eddy_error *err) {
    const void *buffers[] = {valid, values, bytes};
    struct ArrowSchema schema = {
        .format = format, .flags = valid != NULL ? ARROW_FLAG_NULLABLE : 0, .release = keep_schema};
    struct ArrowArray array = {.length = (int64_t)count,
                               .null_count = valid != NULL ? -1 : 0,
                               .n_buffers = bytes != NULL ? 3 : 2,
                               .buffers = buffers,
                               .release = keep_array};
    return eddy_array_from_arrow(out, context, &schema, &array, err);
}

static inline eddy_array *column(eddy_context *context, const char *format, const void *values,
                                 const void *valid) {
    return MADE(wrap, context, format, ROWS, valid, values, NULL);
}

// Columns named by the letters from "a" on.
static inline eddy_array *table_of(eddy_context *context, eddy_array *const *columns,
                                   size_t count) {
    eddy_bytes names[8];
    for (size_t i = 0; i < count; i++)
        names[i] = (eddy_bytes){(const uint8_t *)&"abcdefgh"[i], 1};
    return MADE(eddy_array_pack, context, names, columns, count, eddy_array_length(columns[0]));
}

// Applies SQL text to a table, and computes it.
static inline eddy_status evaluate(eddy_array **out, eddy_context *context, const eddy_array *table,
                                   const char *text, eddy_error *err) {
    eddy_expr *expr = NULL;
    eddy_array *lazy = NULL;
    *out = NULL;
    eddy_status status = eddy_expr_parse(&expr, context, text, err);
    if (status == EDDY_OK)
        status = eddy_expr_apply(&lazy, expr, table, err);
    if (status == EDDY_OK)
        status = eddy_array_compute(out, lazy, EDDY_STRINGS_PLAIN, err);
    eddy_array_release(lazy);
    eddy_expr_release(expr);
    return status;
}

// Checks booleans, i64 or text against Arrow's buffers of the same. `bytes` is as in wrap().
static inline void assert_rows(const eddy_array *array, size_t count, const void *valid,
                               const void *values, const char *bytes) {
    struct ArrowArray arrow;
    assert_ok(eddy_array_to_arrow(&arrow, NULL, array, EDDY_STRINGS_PLAIN, &test_error));
    assert_int_equal(arrow.length, count);
    bool is_bool = eddy_dtype_kind(eddy_array_dtype(array)) == EDDY_KIND_BOOL;
    for (size_t i = 0, at = (size_t)arrow.offset; i < count; i++, at++) {
        assert_int_equal(bit_at(arrow.buffers[0], at), bit_at(valid, i));
        if (!bit_at(valid, i))
            continue;
        if (bytes != NULL) {
            const int32_t *actual = (const int32_t *)arrow.buffers[1] + at;
            const int32_t *wanted = (const int32_t *)values + i;
            assert_int_equal(actual[1] - actual[0], wanted[1] - wanted[0]);
            assert_memory_equal((const char *)arrow.buffers[2] + actual[0], bytes + wanted[0],
                                wanted[1] - wanted[0]);
        } else if (is_bool) {
            assert_int_equal(bit_at(arrow.buffers[1], at), bit_at(values, i));
        } else {
            assert_int_equal(((const int64_t *)arrow.buffers[1])[at], ((const int64_t *)values)[i]);
        }
    }
    arrow.release(&arrow);
}

// Bytes that a writer has given.
typedef struct written {
    uint8_t *data;
    size_t size;
} written;

static inline int take_bytes(void *user, const void *bytes, size_t size) {
    written *sink = user;
    uint8_t *grown = realloc(sink->data, sink->size + size + 1);
    if (grown == NULL)
        return 1;
    if (size > 0)
        memcpy(grown + sink->size, bytes, size);
    *sink = (written){grown, sink->size + size};
    return 0;
}

static inline eddy_status write_batches(written *out, eddy_context *context,
                                        eddy_array *const *batches, size_t count,
                                        eddy_writer_options options, eddy_error *err) {
    options.struct_size = sizeof options;
    eddy_writer *writer = NULL;
    eddy_status status = eddy_writer_open_sink(&writer, context, take_bytes, out,
                                               eddy_array_dtype(batches[0]), &options, err);
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = eddy_writer_append(writer, batches[i], err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer);
    return status;
}

// The first column of all that a scan gives, of which there must be something.
static inline eddy_status scan_column(eddy_array **out, eddy_context *context, written bytes,
                                      eddy_scan_options options, eddy_error *err) {
    options.struct_size = sizeof options;
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_array *chunks[100] = {0};
    size_t count = 0;
    *out = NULL;
    eddy_status status =
        eddy_file_open_memory(&file, context, (eddy_bytes){bytes.data, bytes.size}, NULL, err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, err);
    while (status == EDDY_OK && count < COUNT_OF(chunks)) {
        eddy_array *batch = NULL;
        status = eddy_scan_next(&batch, scan, err);
        if (batch == NULL)
            break;
        status = eddy_array_field(&chunks[count++], batch, 0, err);
        eddy_array_release(batch);
    }
    if (status == EDDY_OK)
        status = eddy_array_concatenate(out, chunks, count, err);
    while (count > 0)
        eddy_array_release(chunks[--count]);
    eddy_scan_release(scan);
    eddy_file_release(file);
    return status;
}

typedef struct budget {
    atomic_long allowed; // Allocations before the one that is refused.
    atomic_long live;
} budget;

static inline void *allocate_within(void *user, size_t size, size_t alignment) {
    budget *own = user;
    void *memory = NULL;
    if (own->allowed-- == 0 || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    own->live++;
    return memory;
}

static inline void release_within(void *user, void *memory, size_t size) {
    (void)size;
    ((budget *)user)->live--;
    free(memory);
}

// Refuses each of the allocations of `work` in turn.
static inline void assert_survives_refusals(eddy_status (*work)(eddy_context *)) {
    for (long refused = 0;; refused++) {
        budget own = {refused, 0};
        eddy_allocator allocator = {allocate_within, release_within, &own};
        // With no pool, every block comes from the allocator.
        eddy_context_options options = {
            .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
        eddy_context *context = NULL;
        eddy_status status = eddy_context_new(&context, &options, &test_error);
        if (status == EDDY_OK)
            status = work(context);
        release_held();
        eddy_context_release(context);
        assert_int_equal(own.live, 0);
        if (own.allowed >= 0) {
            assert_ok(status);
            assert_true(refused > 20);
            return;
        }
        if (status != EDDY_OK)
            assert_fails(status, EDDY_ENOMEM, "out of memory");
    }
}

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        eddy_status outcome = (call);                                                              \
        if (outcome != EDDY_OK)                                                                    \
            return outcome;                                                                        \
    } while (0)
