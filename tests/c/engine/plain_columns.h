// Plain arrays made from C values, and owned by an arena.
#pragma once

#include "array/array.h"
#include "base/bitmap.h"
#include "encodings/plain.h"
#include "support/harness.h"

// Checks the call that made `*made`, and hands the array to the arena.
static inline eddy_array *owned(eddy_arena *arena, eddy_array **made, eddy_status status) {
    assert_ok(status);
    assert_ok(eddy_array_tie(arena, *made, &test_error));
    return *made;
}

static inline eddy_array *plain_array(eddy_arena *arena, const eddy_dtype *dtype,
                                      eddy_buffer buffer, size_t length,
                                      const eddy_array *validity) {
    bool is_bool = dtype->kind == EDDY_KIND_BOOL;
    eddy_bool_state state = {0};
    eddy_array_parts parts = {
        .encoding = is_bool ? &eddy_encoding_bool : &eddy_encoding_primitive,
        .dtype = dtype,
        .length = length,
        .buffers = &buffer,
        .buffer_count = 1,
        .validity = validity,
        .state = &state,
        .state_size = is_bool ? sizeof state : 0,
        .is_checked = true,
    };
    eddy_array *array = NULL;
    owned(arena, &array, eddy_array_make(&array, arena->context, &parts, &test_error));
    eddy_buffer_release(&buffer);
    return array;
}

static inline eddy_array *plain_bools(eddy_arena *arena, const bool *values, size_t length,
                                      const eddy_array *validity) {
    eddy_buffer bits;
    assert_ok(eddy_buffer_new_items(&bits, arena->context, eddy_words_for(length), 8, &test_error));
    memset(bits.data, 0, bits.size);
    for (size_t i = 0; i < length; i++)
        eddy_bit_put((uint64_t *)bits.data, i, values[i]);
    return plain_array(arena, eddy_dtype_bool(validity != NULL), bits, length, validity);
}

// Always of a nullable dtype.
static inline eddy_array *plain_integers(eddy_arena *arena, const int64_t *values, size_t length,
                                         const eddy_array *validity) {
    eddy_buffer buffer;
    assert_ok(eddy_buffer_new_copy(&buffer, arena->context, values, length * sizeof *values,
                                   &test_error));
    return plain_array(arena, eddy_dtype_primitive(EDDY_I64, true), buffer, length, validity);
}

static inline eddy_array *constant_integer(eddy_arena *arena, int64_t value, size_t length) {
    eddy_scalar *scalar = NULL;
    assert_ok(eddy_scalar_int(&scalar, arena->context, eddy_dtype_primitive(EDDY_I64, false), value,
                              &test_error));
    assert_ok(eddy_scalar_tie(arena, scalar, &test_error));
    eddy_array *array = NULL;
    return owned(arena, &array, eddy_array_constant(&array, scalar, length, &test_error));
}

// A row of a computed array of i64 or booleans. Returns false for a null.
static inline bool plain_row(int64_t *out, const eddy_array *plain, size_t row) {
    if (plain->encoding == &eddy_encoding_bool)
        *out = eddy_bit_get(plain->buffers[0].data,
                            ((const eddy_bool_state *)plain->state)->offset + row);
    else
        *out = ((const int64_t *)plain->buffers[0].data)[row];
    int64_t is_valid = plain->validity_kind != EDDY_ALL_INVALID;
    if (plain->validity_kind == EDDY_VALIDITY_ARRAY)
        plain_row(&is_valid, plain->validity, row);
    return is_valid;
}
