// The loops that turn numbers into pco's latents: the inverse of kernels/pco_join.h. While writing,
// latents of any width are held in 64 bits, with zeros above their own.
#pragma once

#include "kernels/pco_join.h"

enum {
    EDDY_PCO_RECENT_LOG = 12
};

// Where latents were last seen, by a hash of all their bits and of all but the lowest.
typedef struct eddy_pco_recent {
    uint16_t places[2][1 << EDDY_PCO_RECENT_LOG];
} eddy_pco_recent;

typedef struct eddy_pco_split_kernels {
    // For every mode but EDDY_PCO_DICT, and EDDY_PCO_FLOAT_MULT only for f32 and f64 with a
    // positive base. EDDY_PCO_CLASSIC ignores `secondary`.
    void (*split)(uint64_t *primary, uint64_t *secondary, const eddy_pco_join *join,
                  const void *numbers, size_t count);
    // Gives `(next - this + centre) & mask` for all but the last of `count` latents. `out` may
    // overlap them if it starts no later.
    void (*difference)(uint64_t *out, const uint64_t *latents, size_t count, uint64_t centre,
                       uint64_t mask);
    // For each but the first of up to 2^16 latents, picks an earlier one that is like it and cheap
    // to name. Gives how far back that is, and the centred difference. `recent` starts as zeros.
    void (*find_lookbacks)(uint64_t *lookbacks, uint64_t *differences, eddy_pco_recent *recent,
                           const uint64_t *latents, size_t count, unsigned width);
} eddy_pco_split_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_split_kernels)
