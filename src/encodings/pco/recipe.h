// Choosing a chunk's mode and delta encoding from a sample.
#pragma once

#include "encodings/pco/binning.h"
#include "encodings/pco/chunk.h"

enum {
    EDDY_PCO_PAGE_VALUES = 8192, // Few enough that reading one row stays cheap.
    // Each has bins of its own. The last may be an eighth longer, and Vortex refuses more than
    // 2^18.
    EDDY_PCO_CHUNK_VALUES = 28 * EDDY_PCO_PAGE_VALUES
};

// Only the primary variable is delta-encoded.
typedef struct eddy_pco_recipe {
    eddy_pco_join join;
    eddy_pco_delta delta;
    size_t state_count;
    double bits;         // Roughly what the chunk will take,
    double primary_bits; // and how much of that is for the primary variable.
} eddy_pco_recipe;

// The number of pages or chunks for `count` values, which is at least 1. All hold `usual` values
// but the last, which takes in a short remainder.
static inline size_t eddy_pco_piece_count(size_t count, size_t usual) {
    return count / usual + (count < usual || count % usual >= usual / 8);
}

static inline size_t eddy_pco_piece_size(size_t index, size_t count, size_t usual) {
    return index + 1 < eddy_pco_piece_count(count, usual) ? usual : count - index * usual;
}

// For `count` numbers of `lane`: at least one, and no more than `binner` has room for.
eddy_status eddy_pco_choose(eddy_pco_recipe *out, eddy_arena *arena, eddy_pco_binner *binner,
                            const void *numbers, size_t count, eddy_lane lane, eddy_error *err);
