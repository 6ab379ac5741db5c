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

// Chunks that may be made only when they are wanted.
typedef struct eddy_chunks {
    size_t count;
    const uint64_t *starts;
    // Gives a reference to one of the chunks of `array`.
    eddy_status (*get)(eddy_array **out, const eddy_array *array, size_t index, eddy_error *err);
} eddy_chunks;

eddy_chunks eddy_chunked_chunks(const eddy_array *chunked);

// The chunk that holds a row.
static inline size_t eddy_chunks_find(const eddy_chunks *chunks, uint64_t row) {
    return eddy_upper_bound(chunks->starts, chunks->count + 1, row) - 1;
}

// Opens a cursor on any array that is made of `chunks`. `predicate` may be NULL.
eddy_status eddy_chunks_open(eddy_cursor **out, const eddy_array *array, eddy_chunks chunks,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err);
