// The loops that find how pco's latents are distributed, and which bins suit them.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

// The latents that fall in some range. Bins are made of neighbouring cells.
typedef struct eddy_pco_cell {
    uint64_t least;
    uint64_t greatest;
    uint64_t count;
} eddy_pco_cell;

// Slots of equal width: that of a latent is `(latent >> shift) - first`. The last slot also
// takes whatever is outside the grid.
typedef struct eddy_pco_grid {
    uint64_t first;
    uint32_t slot_count;
    unsigned shift;
} eddy_pco_grid;

enum {
    EDDY_PCO_SEARCH_GROUP = 16
};

// The search for the cheapest bins. Each array has an item for each cell and one more, and can be
// read to the end of that item's group.
typedef struct eddy_pco_search {
    uint64_t *least;
    float *before; // How many latents the earlier cells hold.
    float *cost;   // The fewest bits that the earlier cells can take.
    float total;   // Of all latents.
} eddy_pco_search;

typedef struct eddy_pco_survey_kernels {
    // One cell for all of `count` latents, which is at least 1.
    eddy_pco_cell (*enclose)(const uint64_t *latents, size_t count);
    // `count` is a power of two. Returns whichever of the two arrays holds the result.
    uint64_t *(*sort)(uint64_t *latents, uint64_t *spare, size_t count);
    // Gives each latent's slot, and counts the latents in each. `counts` starts as zeros. With
    // `is_repetitive` it has room for four times the slots.
    void (*count)(uint16_t *out, uint32_t *counts, eddy_pco_grid grid, bool is_repetitive,
                  const uint64_t *latents, size_t count);
    // Lists the indices at which `slots` has `slot`, and returns how many there are.
    size_t (*find_slot)(uint32_t *out, const uint16_t *slots, size_t count, uint16_t slot);
    // Gives each latent's cell, and adds it to that cell. `tree` is a search tree with its root at
    // 1 and the children of i at 2i and 2i + 1. A latent goes left unless it is above the node.
    void (*classify)(uint16_t *out, eddy_pco_cell *cells, const uint64_t *tree, unsigned depth,
                     const uint64_t *latents, size_t count);
    // Where a bin that ends with cell `stop - 1`, at `greatest`, should start. Sets `cost[stop]`,
    // leaving out the bin's own metadata. All levels give the same bits.
    size_t (*best_start)(const eddy_pco_search *search, size_t stop, uint64_t greatest);
} eddy_pco_survey_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_survey_kernels)
