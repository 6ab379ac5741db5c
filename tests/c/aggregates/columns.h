// The same rows in each of the encodings that reduce, and what the tests of aggregates share.
#pragma once

#include "encodings/dict.h"
#include "encodings/runend.h"
#include "file/written_file.h"

// Owns all that a test makes.
static eddy_arena pool;
static uint64_t seed = 1;

static inline int make_pool(void **state) {
    int status = test_make_context(state);
    pool = (eddy_arena){.context = *state};
    return status;
}

static inline int drop_pool(void **state) {
    eddy_arena_reset(&pool);
    return test_drop_context(state);
}

#define pool_test(function) cmocka_unit_test_setup_teardown(function, make_pool, drop_pool)

static inline uint64_t pick(uint64_t count) {
    return test_random(&seed) % count;
}

static inline uint64_t *new_rows(size_t count) {
    return eddy_arena_zeroed(&pool, count + 1, sizeof(uint64_t));
}

static inline eddy_array *kept(eddy_array *array) {
    assert_ok(eddy_array_tie(&pool, array, &test_error));
    return array;
}

static inline eddy_scalar *kept_scalar(eddy_scalar *scalar) {
    assert_ok(eddy_scalar_tie(&pool, scalar, &test_error));
    return scalar;
}

static inline eddy_scalar *row_of(const eddy_array *array, uint64_t row) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_array_get(&value, array, row, &test_error));
    return kept_scalar(value);
}

static inline eddy_array *slice_of(const eddy_array *array, uint64_t start, uint64_t stop) {
    eddy_array *slice = NULL;
    assert_ok(eddy_array_slice(&slice, array, start, stop, &test_error));
    return kept(slice);
}

static inline eddy_array *joined(eddy_array *first, eddy_array *second) {
    eddy_array *both = NULL;
    assert_ok(eddy_array_concatenate(&both, (eddy_array *[]){first, second}, 2, &test_error));
    return kept(both);
}

static inline eddy_scalar *aggregate_with(const eddy_array *array, eddy_aggregation aggregation,
                                          eddy_aggregate_options options) {
    options.struct_size = sizeof options;
    eddy_scalar *result = NULL;
    assert_ok(eddy_array_aggregate(&result, array, aggregation, &options, &test_error));
    return kept_scalar(result);
}

static inline eddy_scalar *aggregate(const eddy_array *array, eddy_aggregation aggregation) {
    return aggregate_with(array, aggregation, (eddy_aggregate_options){0});
}

// A boolean as 0 or 1, or an integer.
static inline int64_t number_of(const eddy_scalar *value) {
    assert_false(value->is_null);
    return (int64_t)value->number.integer.limbs[0];
}

static inline eddy_array *plain_of(test_shape shape, const uint64_t *rows, size_t count) {
    return kept(test_shaped(pool.context, shape, rows, count));
}

static inline eddy_array *pair_of(const eddy_encoding *encoding, eddy_array *first,
                                  eddy_array *values, uint64_t length) {
    eddy_runend_state state = {0};
    eddy_array_parts parts = {.encoding = encoding,
                              .dtype = values->dtype,
                              .length = length,
                              .children = (eddy_array *[]){first, values},
                              .child_count = 2,
                              .state = &state,
                              .state_size = sizeof state};
    eddy_array *array = NULL;
    assert_ok(eddy_array_make(&array, pool.context, &parts, &test_error));
    return kept(array);
}

static inline eddy_array *runs_over(eddy_array *values, const uint64_t *ends) {
    eddy_array *stored = test_integers(pool.context, EDDY_U64, false, ends, values->length, NULL);
    return pair_of(&eddy_encoding_runend, kept(stored), values, ends[values->length - 1]);
}

static inline eddy_array *runs_of(test_shape shape, const uint64_t *rows, size_t count) {
    uint64_t *ends = new_rows(count), *values = new_rows(count);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        runs += i == 0 || rows[i] != rows[i - 1];
        ends[runs - 1] = i + 1;
        values[runs - 1] = rows[i];
    }
    return runs_over(plain_of(shape, values, runs), ends);
}

// Rows are below `entries`. The last entry is null, and some null rows have its code.
static inline eddy_array *dictionary_of(test_shape shape, const uint64_t *rows, size_t count,
                                        size_t entries, bool has_runs) {
    uint64_t *values = new_rows(entries + 1), *codes = new_rows(count);
    for (size_t i = 0; i <= entries; i++)
        values[i] = i < entries ? entries - 1 - i : TEST_NULL;
    for (size_t i = 0; i < count; i++) {
        uint64_t null_code = i / 100 % 2 == 0 ? entries : TEST_NULL;
        codes[i] = rows[i] == TEST_NULL ? null_code : entries - 1 - rows[i];
    }
    eddy_array *stored = has_runs
                             ? runs_of(TEST_I64, codes, count)
                             : kept(test_with_garbage(pool.context, EDDY_U16, codes, count, 9999));
    return pair_of(&eddy_encoding_dict, stored, plain_of(shape, values, entries + 1), count);
}

static inline eddy_array *patches_over(test_shape shape, uint64_t fill, const uint64_t *indices,
                                       const uint64_t *values, size_t count, uint64_t length) {
    test_message patches = {0};
    test_put_varint(&patches, 1, count);
    test_put_varint(&patches, 3, EDDY_U64);
    test_message scalar = test_shaped_scalar(shape, fill);
    eddy_array *patched = test_shaped(pool.context, shape, values, count);
    test_node node = {
        .id = "vortex.sparse",
        .dtype = patched->dtype,
        .length = length,
        .buffers = {test_message_bytes(&scalar)},
        .buffer_count = 1,
        .children = {test_integers(pool.context, EDDY_U64, false, indices, count, NULL), patched}};
    test_put_bytes(&node.metadata, 1, patches.bytes, patches.size);
    return kept(test_array(pool.context, &node));
}

// The first row is a patch too, so that there is one.
static inline eddy_array *sparse_of(test_shape shape, const uint64_t *rows, size_t count) {
    uint64_t fill = rows[count / 2];
    uint64_t *indices = new_rows(count), *values = new_rows(count);
    size_t patches = 0;
    for (size_t i = 0; i < count; i++) {
        indices[patches] = i;
        values[patches] = rows[i];
        patches += i == 0 || rows[i] != fill;
    }
    return patches_over(shape, fill, indices, values, patches, count);
}
