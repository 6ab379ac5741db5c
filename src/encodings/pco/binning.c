// Latents are first counted in cells, about twice the square root of their number, so that the
// quadratic search for the best way to merge cells into bins takes linear time. Latents that are in
// a narrow range, or spread smoothly, are tallied on a grid. Otherwise the cells come from a sorted
// sample, and each latent searches a tree for its own.
#include "encodings/pco/binning.h"

#include "kernels/move.h"

enum {
    MAX_AIM = 384,             // Cells to aim for,
    MAX_SAMPLED_AIM = 200,     // and when each latent must search for its own.
    TAIL_CUTS = 8,             // On each side of a sample.
    TABLE_BITS = 19,           // Before the first bin.
    WEIGHT_BITS = 9,           // About.
    LEAST_SAMPLE_BIN_COST = 7, // Or bins would fit the accidents of a sample.
};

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
    uint16_t *bin_of_slot; // Of the grid, or for each leaf of the tree.
};

static size_t power_below(size_t count) {
    return (size_t)1 << (eddy_pco_bit_length(count) - 1);
}

static size_t cells_to_aim_for(size_t count) {
    size_t aim = 16;
    while (aim < MAX_AIM && aim * aim < 4 * count)
        aim += 8;
    return aim;
}

static size_t widest_tally(size_t count) {
    return EDDY_MIN(2 * count + 256, 8192);
}

static size_t cutting_sample_count(size_t count) {
    return power_below(EDDY_MIN(count, 8 * cells_to_aim_for(count)));
}

size_t eddy_pco_sample_count(size_t count) {
    return power_below(EDDY_MIN(count, 2 * cells_to_aim_for(count)));
}

eddy_pco_binner *eddy_pco_binner_new(eddy_arena *arena, size_t count) {
    size_t samples = cutting_sample_count(count);
    size_t cells = 2 * power_below(3 * cells_to_aim_for(count) + 2 * TAIL_CUTS + 4);
    size_t slots = EDDY_MAX(widest_tally(count), cells);
    eddy_pco_binner *binner = eddy_arena_allocate(arena, sizeof *binner);
    uint64_t *words = eddy_arena_allocate(arena, (2 * samples + slots + 3 * cells) * sizeof *words);
    uint16_t *shorts = eddy_arena_allocate(arena, (samples + cells + slots) * sizeof *shorts);
    float *floats = eddy_arena_zeroed(arena, 2 * cells, sizeof *floats);
    uint32_t *counts = eddy_arena_allocate(arena, slots * sizeof *counts);
    eddy_pco_cell *all_cells = eddy_arena_allocate(arena, cells * sizeof *all_cells);
    if (!binner || !words || !shorts || !floats || !counts || !all_cells)
        return NULL;
    memset(words + 2 * cells, 0, cells * sizeof *words);
    *binner = (eddy_pco_binner){
        .arena = arena,
        .kernels = eddy_pco_survey_kernels_for(arena->context->isa),
        .cuts = words,
        .tree = words + cells,
        .sample = words + 3 * cells,
        .values = words + 3 * cells + 2 * samples,
        .starts = shorts,
        .sample_slots = shorts + cells,
        .bin_of_slot = shorts + cells + samples,
        .counts = counts,
        .cells = all_cells,
        .search = {words + 2 * cells, floats, floats + cells, 0},
    };
    return binner;
}

// The finest grid of about `most` slots that covers `all`.
static eddy_pco_grid grid_over(eddy_pco_cell all, size_t most) {
    unsigned shift = eddy_pco_bit_length((all.greatest - all.least) / most);
    uint64_t first = all.least >> shift;
    return (eddy_pco_grid){first, (uint32_t)((all.greatest >> shift) - first + 1), shift};
}

static void count_slots(eddy_pco_binner *binner, uint16_t *slots, eddy_pco_grid grid,
                        const uint64_t *latents, size_t count) {
    bool is_repetitive = 16 * (size_t)grid.slot_count <= widest_tally(count);
    memset(binner->counts, 0, (is_repetitive ? 4 : 1) * grid.slot_count * sizeof *binner->counts);
    binner->kernels->count(slots, binner->counts, grid, is_repetitive, latents, count);
}

// The values tallied are shifted as the grid says.
static void tally_by_counting(eddy_pco_binner *binner, uint16_t *slots, eddy_pco_grid grid,
                              const uint64_t *latents, size_t latent_count) {
    count_slots(binner, slots, grid, latents, latent_count);
    uint32_t *counts = binner->counts;
    size_t found = 0;
    for (size_t i = 0; i < grid.slot_count; i++) {
        uint32_t count = counts[i];
        binner->values[found] = grid.first + i;
        counts[found] = count;
        found += count > 0;
    }
    binner->value_count = found;
}

static void tally_by_sorting(eddy_pco_binner *binner, size_t count) {
    const uint64_t *sorted = binner->kernels->sort(binner->sample, binner->sample + count, count);
    uint64_t *values = binner->values;
    uint32_t *counts = binner->counts;
    size_t last = 0;
    uint32_t run = 0;
    uint64_t previous = sorted[0];
    for (size_t i = 0; i < count; i++) {
        uint32_t is_new = sorted[i] != previous;
        last += is_new;
        run = (run & (is_new - 1)) + 1;
        values[last] = previous = sorted[i];
        counts[last] = run;
    }
    binner->value_count = last + 1;
}

static void add_cut(eddy_pco_binner *binner, uint64_t last) {
    if (binner->cut_count == 0 || binner->cuts[binner->cut_count - 1] < last)
        binner->cuts[binner->cut_count++] = last;
}

// How many latents a cell should hold, leaving aside those common enough to have their own.
static size_t cell_size(const eddy_pco_binner *binner, size_t total, size_t aim) {
    if (binner->value_count <= aim)
        return 1;
    uint32_t even = (uint32_t)eddy_divide_up(total, aim);
    uint32_t common_count = 0;
    uint32_t common_total = 0;
    for (size_t i = 0; i < binner->value_count; i++) {
        common_count += binner->counts[i] >= even;
        common_total += binner->counts[i] >= even ? binner->counts[i] : 0;
    }
    size_t size = eddy_divide_up(total - common_total, EDDY_MAX(aim - common_count, aim / 2));
    return EDDY_MIN(size, even);
}

// Adds at most `3 * aim` cuts. A common latent is cut off on both sides. Each stretch of others is
// cut at its roundest number: that finds gaps, and makes bins whose spans are powers of two, which
// waste no part of an offset.
static void cut_tally(eddy_pco_binner *binner, size_t total, size_t aim) {
    const uint64_t *values = binner->values;
    size_t size = cell_size(binner, total, aim);
    size_t held = 0;
    uint64_t widest_change = 0;
    uint64_t after_change = 0;
    for (size_t i = 0; i < binner->value_count; i++) {
        if (binner->counts[i] >= size) {
            if (values[i] > 0)
                add_cut(binner, values[i] - 1);
            add_cut(binner, values[i]);
            widest_change = 0;
            continue;
        }
        uint64_t change = i > 0 ? values[i] ^ values[i - 1] : 0;
        after_change = change > widest_change ? values[i] : after_change;
        widest_change = EDDY_MAX(widest_change, change);
        held += binner->counts[i];
        if (held >= size && widest_change > 0) {
            add_cut(binner, (after_change & (0 - power_below(widest_change))) - 1);
            held = 0;
            widest_change = 0;
        }
    }
}

static void cells_from_tally(eddy_pco_binner *binner, size_t total, size_t aim) {
    binner->cut_count = 0;
    cut_tally(binner, total, aim);
    add_cut(binner, UINT64_MAX);
    const uint64_t *values = binner->values;
    size_t next = 0;
    binner->cell_count = 0;
    for (const uint64_t *cut = binner->cuts; next < binner->value_count; cut++) {
        eddy_pco_cell cell = {.least = values[next]};
        for (; next < binner->value_count && values[next] <= *cut; next++) {
            cell.greatest = values[next];
            cell.count += binner->counts[next];
        }
        binner->cells[binner->cell_count] = cell;
        binner->cell_count += cell.count > 0;
    }
}

// What lies beyond a sample is cut at distances that grow eightfold.
static void cut_sample(eddy_pco_binner *binner, size_t sample_count, size_t aim,
                       eddy_pco_cell all) {
    uint64_t first = binner->values[0];
    uint64_t last = binner->values[binner->value_count - 1];
    binner->cut_count = 0;
    for (unsigned i = 1; i <= TAIL_CUTS; i++) {
        uint64_t distance = i < TAIL_CUTS ? (first - all.least) >> 3 * i : 0;
        if (first > all.least && (distance == 0 || distance > (last - first) / 8))
            add_cut(binner, first - distance - 1);
    }
    cut_tally(binner, sample_count, aim);
    for (unsigned i = TAIL_CUTS; i >= 1; i--) {
        uint64_t distance = i < TAIL_CUTS ? (all.greatest - last) >> 3 * i : 0;
        if (last < all.greatest && (distance == 0 || distance > (last - first) / 8))
            add_cut(binner, last + distance);
    }
}

// Takes the sample, and says whether no slot of `grid` is so crowded as to hide something.
static bool sample_is_smooth(eddy_pco_binner *binner, eddy_pco_grid grid, const uint64_t *latents,
                             size_t count) {
    size_t sample_count = cutting_sample_count(count);
    for (size_t i = 0; i < sample_count; i++)
        binner->sample[i] = latents[eddy_pco_sample_place(i, sample_count, count)];
    count_slots(binner, binner->sample_slots, grid, binner->sample, sample_count);
    uint32_t fullest = 0;
    for (size_t i = 0; i < grid.slot_count; i++)
        fullest = EDDY_MAX(fullest, binner->counts[i]);
    return fullest <= 4 + sample_count / 128;
}

static void cells_from_grid(eddy_pco_binner *binner, uint16_t *slots, eddy_pco_grid grid,
                            const uint64_t *latents, eddy_pco_cell all) {
    tally_by_counting(binner, slots, grid, latents, all.count);
    size_t aim = cells_to_aim_for(all.count);
    cells_from_tally(binner, all.count, grid.shift == 0 ? aim : aim / 2);
    for (eddy_pco_cell *cell = binner->cells; cell < binner->cells + binner->cell_count; cell++) {
        cell->least = EDDY_MAX(cell->least << grid.shift, all.least);
        cell->greatest = EDDY_MIN(((cell->greatest + 1) << grid.shift) - 1, all.greatest);
    }
}

// Returns the number of slots. Leaves in `bin_of_slot` the cell of each.
static size_t cells_from_sample(eddy_pco_binner *binner, uint16_t *slots, const uint64_t *latents,
                                eddy_pco_cell all) {
    size_t sample_count = cutting_sample_count(all.count);
    tally_by_sorting(binner, sample_count);
    cut_sample(binner, sample_count, EDDY_MIN(cells_to_aim_for(all.count), MAX_SAMPLED_AIM), all);

    unsigned depth = eddy_pco_bit_length(binner->cut_count);
    size_t leaf_count = (size_t)1 << depth;
    for (size_t rank = 1; rank < leaf_count; rank++) {
        size_t node = (leaf_count + rank) >> (__builtin_ctzll(rank) + 1);
        binner->tree[node] = rank <= binner->cut_count ? binner->cuts[rank - 1] : UINT64_MAX;
    }
    size_t slot_count = binner->cut_count + 1;
    for (size_t i = 0; i < slot_count; i++)
        binner->cells[i] = (eddy_pco_cell){.least = UINT64_MAX};
    binner->kernels->classify(slots, binner->cells, binner->tree, depth, latents, all.count);

    binner->cell_count = 0;
    for (size_t i = 0; i < slot_count; i++) {
        eddy_pco_cell cell = binner->cells[i];
        binner->bin_of_slot[i] = (uint16_t)binner->cell_count;
        binner->cells[binner->cell_count] = cell;
        binner->cell_count += cell.count > 0;
    }
    return slot_count;
}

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

static void map_grid(eddy_pco_binner *binner, const eddy_pco_binning *binning, eddy_pco_grid grid) {
    size_t slot = 0;
    for (size_t bin = 0; bin < binning->bin_count; bin++) {
        size_t last = (binning->bins[bin].greatest >> grid.shift) - grid.first;
        for (; slot <= last; slot++)
            binner->bin_of_slot[slot] = (uint16_t)bin;
    }
}

static void map_leaves(eddy_pco_binner *binner, const eddy_pco_binning *binning, size_t count) {
    size_t bin = 0;
    for (size_t slot = 0; slot < count; slot++) {
        size_t cell = EDDY_MIN(binner->bin_of_slot[slot], binner->cell_count - 1);
        bin += binner->cells[cell].least > binning->bins[bin].greatest;
        binner->bin_of_slot[slot] = (uint16_t)bin;
    }
}

eddy_status eddy_pco_bin(eddy_pco_binning *out, eddy_pco_binner *binner, const uint64_t *latents,
                         size_t count, unsigned width, eddy_error *err) {
    eddy_pco_cell all = binner->kernels->enclose(latents, count);
    uint16_t *slots = eddy_arena_allocate(binner->arena, count * sizeof *slots);
    out->bin_of = eddy_arena_allocate(binner->arena, count * sizeof *out->bin_of);
    if (slots == NULL || out->bin_of == NULL)
        return eddy_fail_memory(err);

    size_t widest = widest_tally(count);
    eddy_pco_grid grid = grid_over(all, all.greatest - all.least < widest ? widest : widest / 4);
    bool has_grid = grid.shift == 0 || sample_is_smooth(binner, grid, latents, count);
    size_t slot_count = grid.slot_count;
    if (all.least == all.greatest) {
        binner->cells[0] = all;
        binner->cell_count = 1;
    } else if (has_grid) {
        cells_from_grid(binner, slots, grid, latents, all);
    } else {
        slot_count = cells_from_sample(binner, slots, latents, all);
    }
    search_bins(binner, count, bits_for_a_bin(width));
    EDDY_TRY(merge_cells(out, binner, err));

    if (out->bin_count == 1) {
        memset(out->bin_of, 0, count * sizeof *out->bin_of);
        return EDDY_OK;
    }
    if (has_grid)
        map_grid(binner, out, grid);
    else
        map_leaves(binner, out, slot_count);
    eddy_move_kernels_for(binner->arena->context->isa)
        ->lookup[EDDY_LANE_U16][EDDY_LANE_U16](out->bin_of, binner->bin_of_slot, slot_count, slots,
                                               count);
    return EDDY_OK;
}

double eddy_pco_estimate_bits(eddy_pco_binner *binner, const uint64_t *sample, size_t sample_count,
                              size_t count, unsigned width) {
    eddy_pco_cell all = binner->kernels->enclose(sample, sample_count);
    if (all.least == all.greatest)
        return TABLE_BITS + bits_for_a_bin(width);
    eddy_pco_grid grid = grid_over(all, widest_tally(sample_count));
    if (grid.shift == 0) {
        tally_by_counting(binner, binner->sample_slots, grid, sample, sample_count);
    } else {
        memcpy(binner->sample, sample, sample_count * sizeof *sample);
        tally_by_sorting(binner, sample_count);
    }
    cells_from_tally(binner, sample_count, EDDY_MAX(sample_count / 5, 4));

    float scale = (float)count / (float)sample_count;
    float bin_cost = EDDY_MAX(bits_for_a_bin(width) / scale, LEAST_SAMPLE_BIN_COST);
    float bits = search_bins(binner, sample_count, bin_cost);
    // Half of what was added to keep bins few stays, for the values that the sample missed.
    float added = bin_cost * scale - bits_for_a_bin(width);
    return TABLE_BITS + bits * scale - added * (float)(count_bins(binner) + 1) / 2;
}
