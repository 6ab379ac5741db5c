// The chunked encoding, which the chunked layout uses too.
#pragma once

#include "array/array.h"

// Children: the chunks.
extern const eddy_encoding eddy_encoding_chunked;

// The chunks must be of `dtype`, nullability aside. There may be none.
eddy_status eddy_chunked_new(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                             eddy_array *const *chunks, size_t count, eddy_error *err);

// The row at which each chunk starts, and then the length.
static inline const uint64_t *eddy_chunked_starts(const eddy_array *chunked) {
    return chunked->state;
}

// The chunk that holds a row.
static inline size_t eddy_chunked_find(const eddy_array *chunked, uint64_t row) {
    return eddy_upper_bound(eddy_chunked_starts(chunked), chunked->child_count + 1, row) - 1;
}
