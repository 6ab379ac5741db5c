#include "encodings/pco/binning.h"

#include "encodings/pco/cells.h"
#include "kernels/move.h"

enum {
    TABLE_BITS = 19,           // Before the first bin.
    WEIGHT_BITS = 9,           // About.
    LEAST_SAMPLE_BIN_COST = 7, // Or bins would fit the accidents of a sample.
};

static float bits_for_a_bin(unsigned width) {
    return (float)(WEIGHT_BITS + width + eddy_pco_bit_length(width));
}

// Fills `starts`, and returns the bits that the best bins and their latents take.
static float search_bins(eddy_pco_binner *binner, size_t total, float bin_cost) {
    eddy_pco_search *search = &binner->search;
    search->total = (float)total;
    search->before[0] = 0;
    search->cost[0] = 0;
    for (size_t i = 0; i < binner->cell_count; i++) {
        search->least[i] = binner->cells[i].least;
        search->before[i + 1] = search->before[i] + (float)binner->cells[i].count;
    }
    for (size_t stop = 1; stop <= binner->cell_count; stop++) {
        uint64_t greatest = binner->cells[stop - 1].greatest;
        binner->starts[stop] = (uint16_t)binner->kernels->best_start(search, stop, greatest);
        search->cost[stop] += bin_cost;
    }
    return search->cost[binner->cell_count];
}

static size_t count_bins(const eddy_pco_binner *binner) {
    size_t count = 0;
    for (size_t stop = binner->cell_count; stop > 0; stop = binner->starts[stop])
        count++;
    return count;
}

static eddy_status merge_cells(eddy_pco_binning *out, eddy_pco_binner *binner, eddy_error *err) {
    out->bin_count = count_bins(binner);
    out->bins = eddy_arena_allocate(binner->arena, out->bin_count * sizeof *out->bins);
    if (out->bins == NULL)
        return eddy_fail_memory(err);
    size_t stop = binner->cell_count;
    for (size_t i = out->bin_count; i-- > 0; stop = binner->starts[stop]) {
        size_t start = binner->starts[stop];
        float count = binner->search.before[stop] - binner->search.before[start];
        out->bins[i] = (eddy_pco_cell){binner->cells[start].least, binner->cells[stop - 1].greatest,
                                       (uint64_t)count};
    }
    return EDDY_OK;
}

// A slot that is empty may get any bin.
static void map_slots(eddy_pco_binner *binner, const eddy_pco_binning *binning) {
    eddy_pco_grid grid = binner->grid;
    size_t slot = 0;
    for (size_t bin = 0; bin < binning->bin_count; bin++) {
        uint64_t last = binning->bins[bin].greatest >> grid.shift;
        if (last < grid.first)
            continue;
        size_t stop = last - grid.first < grid.slot_count ? last - grid.first + 1 : grid.slot_count;
        for (; slot < stop; slot++)
            binner->bin_of_slot[slot] = (uint16_t)bin;
    }
    size_t bin = 0;
    for (size_t leaf = 0; leaf < binner->leaf_count; leaf++) {
        size_t cell = EDDY_MIN(binner->cell_of_leaf[leaf], binner->cell_count - 1);
        bin += binner->cells[cell].least > binning->bins[bin].greatest;
        binner->bin_of_slot[grid.slot_count + leaf] = (uint16_t)bin;
    }
}

eddy_status eddy_pco_bin(eddy_pco_binning *out, eddy_pco_binner *binner, const uint64_t *latents,
                         size_t count, unsigned width, eddy_error *err) {
    uint16_t *slots = eddy_arena_allocate(binner->arena, count * sizeof *slots);
    out->bin_of = eddy_arena_allocate(binner->arena, count * sizeof *out->bin_of);
    if (slots == NULL || out->bin_of == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_pco_find_cells(binner, slots, latents, count, err));
    search_bins(binner, count, bits_for_a_bin(width));
    EDDY_TRY(merge_cells(out, binner, err));
    if (out->bin_count == 1) {
        memset(out->bin_of, 0, count * sizeof *out->bin_of);
        return EDDY_OK;
    }
    map_slots(binner, out);
    eddy_move_kernels_for(binner->arena->context->isa)
        ->lookup[EDDY_LANE_U16][EDDY_LANE_U16](out->bin_of, binner->bin_of_slot, slots, count);
    return EDDY_OK;
}

double eddy_pco_estimate_bits(eddy_pco_binner *binner, const uint64_t *sample, size_t sample_count,
                              size_t count, unsigned width) {
    eddy_pco_find_sample_cells(binner, sample, sample_count);
    if (binner->value_count == 1)
        return TABLE_BITS + bits_for_a_bin(width);
    float scale = (float)count / (float)sample_count;
    float bin_cost = EDDY_MAX(bits_for_a_bin(width) / scale, LEAST_SAMPLE_BIN_COST);
    float bits = search_bins(binner, sample_count, bin_cost);
    // Half of what was added to keep bins few stays, for the values that the sample missed.
    float added = bin_cost * scale - bits_for_a_bin(width);
    return TABLE_BITS + bits * scale - added * (float)(count_bins(binner) + 1) / 2;
}
