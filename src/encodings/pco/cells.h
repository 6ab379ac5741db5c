// Counting latents in cells, from which bins are then merged. Private to the binner.
#pragma once

#include "encodings/pco/binning.h"

struct eddy_pco_binner {
    eddy_arena *arena;
    const eddy_pco_survey_kernels *kernels;

    uint64_t *sample; // And as much again, to sort with.
    uint16_t *sample_slots;
    // Distinct latents, ascending, and how often each came.
    uint64_t *values;
    uint32_t *counts;
    size_t value_count;

    uint64_t *cuts; // The last latent that belongs in each cell but the last.
    size_t cut_count;
    uint64_t *tree;
    eddy_pco_cell *cells;
    size_t cell_count;
    uint16_t *starts; // For each number of cells, where their last bin starts.
    eddy_pco_search search;

    // Each latent is given a slot. First come those of the grid, and then the leaves of the tree.
    eddy_pco_grid grid;
    size_t leaf_count;
    uint16_t *cell_of_leaf;
    uint16_t *bin_of_slot;
};

// Fills in the cells, and gives each latent its slot, unless all latents are equal.
eddy_status eddy_pco_find_cells(eddy_pco_binner *binner, uint16_t *slots, const uint64_t *latents,
                                size_t count, eddy_error *err);

// Fills in the cells alone, for a sample of a size from eddy_pco_sample_count().
void eddy_pco_find_sample_cells(eddy_pco_binner *binner, const uint64_t *sample, size_t count);
