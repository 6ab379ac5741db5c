// The distinct values of an Arrow dictionary, numbered in order of first appearance.
//
// Any value that is not nested is kept as its bytes: a number's in its dtype's lane, and a boolean
// as one. The arrays taken here are in the shape that eddy_plain_from_builder() gives.
#pragma once

#include "array/array.h"
#include "base/growing_buffer.h"

// Start one as `{.context = context}`. Passing 2 GiB of bytes fails with EDDY_ELIMIT.
typedef struct eddy_value_set {
    eddy_context *context;
    size_t count;
    eddy_growing_buffer views;
    eddy_growing_buffer heap;
    eddy_buffer slots; // A hash table of u32: 0 for none, or a code plus 1.
    unsigned slot_bits;
} eddy_value_set;

// An empty set that is released with `arena`.
eddy_status eddy_value_set_new(eddy_value_set **out, eddy_arena *arena, eddy_error *err);

// Leaves it empty.
void eddy_value_set_release(eddy_value_set *set);

static inline bool eddy_value_set_takes(const eddy_dtype *dtype) {
    return dtype->lane != EDDY_LANE_SPAN && dtype->storage->kind != EDDY_KIND_NULL;
}

eddy_status eddy_value_set_add(eddy_value_set *set, eddy_bytes value, eddy_error *err);
eddy_bytes eddy_value_set_at(const eddy_value_set *set, size_t code);

// Adds the values of `plain`, and writes each row's code if `codes` is given. A null row adds
// nothing and has 0, as does one that `hidden`, if given, marks.
eddy_status eddy_value_set_encode(uint32_t *codes, eddy_value_set *set, const eddy_array *plain,
                                  const bool *hidden, eddy_error *err);

// The values as a plain array, with strings as views. The set must not grow afterwards.
eddy_status eddy_value_set_array(eddy_array **out, const eddy_value_set *set,
                                 const eddy_dtype *dtype, eddy_error *err);

// The bytes that a set would keep for a valid row.
eddy_bytes eddy_value_bytes(const eddy_array *plain, uint64_t row);

// Whether those could be the bytes of a value of `dtype`.
bool eddy_value_is_sound(eddy_bytes value, const eddy_dtype *dtype);
