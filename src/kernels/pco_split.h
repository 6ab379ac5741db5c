// The loops that turn numbers into pco's latents: the inverse of kernels/pco_join.h. While writing,
// latents of any width are held in 64 bits, with zeros above their own.
#pragma once

#include "kernels/pco_join.h"

typedef struct eddy_pco_split_kernels {
    // For every mode but EDDY_PCO_DICT, and EDDY_PCO_FLOAT_MULT only for f32 and f64 with a
    // positive base. EDDY_PCO_CLASSIC ignores `secondary`.
    void (*split)(uint64_t *primary, uint64_t *secondary, const eddy_pco_join *join,
                  const void *numbers, size_t count);
    // Replaces all but the last of `count` latents by `(next - this + centre) & mask`.
    void (*difference)(uint64_t *latents, size_t count, uint64_t centre, uint64_t mask);
} eddy_pco_split_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_split_kernels)
