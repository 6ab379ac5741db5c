// The loops that turn pco's latents, held as kernels/pco.h says, into numbers.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

// As numbered in the format.
typedef enum eddy_pco_mode {
    EDDY_PCO_CLASSIC,
    EDDY_PCO_INT_MULT,
    EDDY_PCO_FLOAT_MULT,
    EDDY_PCO_FLOAT_QUANT,
    EDDY_PCO_DICT,
} eddy_pco_mode;

typedef struct eddy_pco_join {
    eddy_pco_mode mode;
    eddy_lane lane;     // Of the numbers: 16, 32 or 64 bits wide.
    uint64_t parameter; // The base, as a number's bits, or how many bits were quantised away.
} eddy_pco_join;

// The bits of the number that a latent stands for. Latents sort as their numbers do.
static inline uint64_t eddy_pco_number_of(uint64_t latent, eddy_lane lane) {
    uint64_t top = (uint64_t)1 << (8 * eddy_lane_size(lane) - 1);
    if (eddy_lane_is_float(lane) && (latent & top) == 0)
        return latent ^ (top | (top - 1));
    return eddy_lane_is_unsigned(lane) ? latent : latent ^ top;
}

typedef struct eddy_pco_join_kernels {
    // For every mode but EDDY_PCO_DICT. EDDY_PCO_CLASSIC ignores `secondary`.
    void (*join)(void *out, const eddy_pco_join *join, const void *primary, const void *secondary,
                 size_t count);
} eddy_pco_join_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_join_kernels)
