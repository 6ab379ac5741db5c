// Streaming the elements of a block of lists, straight from the arrays that hold them.
#pragma once

#include "encodings/nested/sources.h"

// A whole list, or up to EDDY_BLOCK elements of a longer one. Where a list is cut depends on
// nothing but its size, so neither does a float sum over its pieces.
typedef struct eddy_piece {
    uint16_t row;
    uint16_t first; // Its place in the batch.
    uint16_t count;
    uint32_t skipped; // The elements of its list that came before it.
} eddy_piece;

typedef struct eddy_walk {
    eddy_sources sources;
    const eddy_vector *lists;
    const uint64_t *live;
    size_t row_count;
    size_t row;
    uint32_t skipped;

    // The latest batch, in any form. It has no pieces once the walk is over.
    eddy_vector values;
    size_t piece_count;
    eddy_piece pieces[EDDY_BLOCK]; // A row has at most one.
    uint64_t indices[EDDY_BLOCK];
} eddy_walk;

// With a `predicate`, batches hold its outcome in place of the values.
eddy_status eddy_walk_new(eddy_walk **out, eddy_binding *binding, eddy_source_view *view,
                          const eddy_predicate *predicate, eddy_error *err);

// Starts on the `live` ones of `count` flat or constant lists. Both must outlast the walk. A row
// that is taken out of `live` on the way is read no further.
void eddy_walk_start(eddy_walk *walk, const eddy_vector *lists, size_t count, const uint64_t *live);

// Reads the next batch. Pieces come in the order of their rows, and an empty list has none.
eddy_status eddy_walk_next(eddy_walk *walk, eddy_error *err);

// The place in a piece of its first bit that equals `wanted`, or its count.
static inline size_t eddy_piece_find(const eddy_piece *piece, const uint64_t *bits, bool wanted) {
    size_t stop = (size_t)piece->first + piece->count;
    for (size_t at = piece->first; at < stop; at = (at | 63) + 1) {
        uint64_t word = (wanted ? bits[at / 64] : ~bits[at / 64]) >> (at % 64);
        if (word != 0)
            return EDDY_MIN(at + (size_t)__builtin_ctzll(word), stop) - piece->first;
    }
    return piece->count;
}
