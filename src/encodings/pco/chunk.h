// The pco format's header, and the metadata that the pages of a chunk share.
#pragma once

#include "base/arena.h"
#include "kernels/pco.h"
#include "kernels/pco_join.h"

enum {
    EDDY_PCO_MAX_VALUES = 1 << 24 // In a chunk, and so in a page.
};

// As numbered in the format.
typedef enum eddy_pco_delta {
    EDDY_PCO_NO_DELTA,
    EDDY_PCO_CONSECUTIVE,
    EDDY_PCO_LOOKBACK,
    EDDY_PCO_CONV1,
} eddy_pco_delta;

// The sequences of latents that a chunk can have, in their stored order.
enum {
    EDDY_PCO_LOOKBACKS,
    EDDY_PCO_PRIMARY,
    EDDY_PCO_SECONDARY,
    EDDY_PCO_VARIABLES
};

typedef struct eddy_pco_variable {
    unsigned width; // In bits; 0 if the chunk does not have it.
    bool is_delta;  // If so, its bins give the differences themselves, no longer centred.
    size_t bin_count;
    eddy_pco_bins bins;
} eddy_pco_variable;

typedef struct eddy_pco_chunk {
    eddy_pco_join join;
    const void *dictionary; // Numbers, not latents.
    size_t dictionary_size;

    eddy_pco_delta delta;
    size_t state_count; // The latents that start each delta-encoded variable of a page.
    uint32_t window;    // The longest lookback.
    eddy_pco_filter filter;

    eddy_pco_variable variables[EDDY_PCO_VARIABLES];
} eddy_pco_chunk;

static inline unsigned eddy_pco_mantissa_bits(eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return 10;
    return lane == EDDY_LANE_F32 ? 23 : 52;
}

// The step at which bins are dealt to the states of a tANS table.
static inline uint32_t eddy_pco_stride(uint32_t size) {
    return (3 * size / 5) | 1;
}

// Gives the format's major version. Fails with EDDY_EUNSUPPORTED if it is newer than 4.
eddy_status eddy_pco_parse_header(unsigned *major, eddy_bytes header, eddy_error *err);

// Parses the metadata for numbers of `lane`, which is 16 to 64 bits wide. The tables go in `arena`.
eddy_status eddy_pco_parse_chunk(eddy_pco_chunk *out, eddy_arena *arena, eddy_bytes metadata,
                                 unsigned major, eddy_lane lane, eddy_error *err);
