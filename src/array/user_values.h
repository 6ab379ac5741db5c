// Values in the C types that a user's code has them in: see eddy_array_from_values().
#pragma once

#include "array/vector.h"

static inline bool eddy_dtype_suits_users(const eddy_dtype *dtype) {
    return dtype->lane != EDDY_LANE_SPAN && dtype->storage->kind != EDDY_KIND_NULL;
}

// The size of one such value.
static inline size_t eddy_user_value_size(eddy_lane lane) {
    return lane == EDDY_LANE_VIEW ? sizeof(eddy_bytes) : eddy_lane_size(lane);
}

// Gives the values of a vector in any form as an array of the C type for `lane`: its own data if
// that will do, and otherwise `storage`. Short strings are pointed at where their views lie.
const void *eddy_user_values(const eddy_vector *vector, eddy_lane lane, void *storage,
                             eddy_isa isa);

// Copies the `count` strings that `rows` selects, or all for NULL; the others become empty. The
// views go to `views`, and long strings to a new buffer, which replaces the one in `*heap`.
eddy_status eddy_user_strings(eddy_vector *out, eddy_view *views, eddy_heap_entry *heap,
                              eddy_context *context, const eddy_bytes *strings,
                              const uint64_t *rows, size_t count, eddy_error *err);

// Finds the rows of a flat vector that `dtype` does not allow, among those that `rows` selects.
// Returns what is wrong with them, or NULL if there are none.
const char *eddy_user_values_check(eddy_block_bits *bad, const eddy_vector *vector,
                                   const eddy_dtype *dtype, const uint64_t *rows, eddy_isa isa);
