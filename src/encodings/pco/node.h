// vortex.pco: the valid rows of a numeric array, in the pages of the pco format.
#pragma once

#include "array/cursor.h"

// Buffers: each chunk's metadata, and then the pages. State: eddy_pco_state.
extern const eddy_encoding eddy_encoding_pco;

typedef struct eddy_pco_state {
    unsigned major;
    size_t chunk_count;
    size_t page_count;
    size_t largest_page;
    // Each page's first value, and the number of values; after those, each page's chunk.
    uint64_t page_starts[];
} eddy_pco_state;

static inline size_t eddy_pco_state_size(size_t page_count) {
    return sizeof(eddy_pco_state) + (2 * page_count + 1) * sizeof(uint64_t);
}

static inline uint64_t eddy_pco_value_count(const eddy_pco_state *state) {
    return state->page_starts[state->page_count];
}

static inline size_t eddy_pco_chunk_of(const eddy_pco_state *state, size_t page) {
    return state->page_starts[state->page_count + 1 + page];
}

eddy_status eddy_pco_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                          eddy_error *err);
