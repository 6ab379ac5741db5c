// There are about twice as many cells as the square root of the number of latents, so that the
// quadratic search for the best bins takes linear time. Latents that are in a narrow range, or
// spread smoothly, are tallied on a grid. Otherwise the cells come from a sorted sample: the grid
// takes the densest part, and each other latent searches a tree for its cell.
#include "encodings/pco/cells.h"

enum {
    MAX_AIM = 384,         // Cells to aim for,
    MAX_SAMPLED_AIM = 200, // and when latents must search for theirs.
    TAIL_CUTS = 8,         // On each side of a sample.
};

static size_t power_below(size_t count) {
    return (size_t)1 << eddy_pco_bit_length(count / 2);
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
    size_t slots = widest_tally(count) + cells;
    eddy_pco_binner *binner = eddy_arena_allocate(arena, sizeof *binner);
    uint64_t *words = eddy_arena_allocate(arena, (2 * samples + slots + 3 * cells) * sizeof *words);
    uint16_t *shorts = eddy_arena_allocate(arena, (samples + 2 * cells + slots) * sizeof *shorts);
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
        .cell_of_leaf = shorts + cells + samples,
        .bin_of_slot = shorts + 2 * cells + samples,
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

// The range of up to `most` values that holds most of the sample; no slots if that is under half.
static eddy_pco_grid densest_range(const eddy_pco_binner *binner, size_t total, size_t most) {
    const uint64_t *values = binner->values;
    eddy_pco_grid best = {0};
    size_t best_held = total / 2;
    size_t held = 0;
    for (size_t first = 0, last = 0; last < binner->value_count; last++) {
        held += binner->counts[last];
        while (values[last] - values[first] >= most)
            held -= binner->counts[first++];
        if (held > best_held) {
            best = (eddy_pco_grid){values[first], (uint32_t)(values[last] - values[first] + 1), 0};
            best_held = held;
        }
    }
    return best;
}

static void search_tree(eddy_pco_binner *binner, uint16_t *leaves, const uint64_t *latents,
                        size_t count) {
    unsigned depth = eddy_pco_bit_length(binner->cut_count);
    size_t size = (size_t)1 << depth;
    for (size_t rank = 1; rank < size; rank++) {
        size_t node = (size + rank) >> (__builtin_ctzll(rank) + 1);
        binner->tree[node] = rank <= binner->cut_count ? binner->cuts[rank - 1] : UINT64_MAX;
    }
    binner->kernels->classify(leaves, binner->cells, binner->tree, depth, latents, count);
}

static eddy_status count_or_search(eddy_pco_binner *binner, uint16_t *slots,
                                   const uint64_t *latents, size_t count, eddy_error *err) {
    eddy_pco_grid grid = binner->grid;
    uint32_t *rows = eddy_arena_allocate(binner->arena, count * sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(err);
    // What is outside the grid lands in one more slot.
    count_slots(binner, slots, (eddy_pco_grid){grid.first, grid.slot_count + 1, 0}, latents, count);
    size_t outside_count =
        binner->kernels->find_slot(rows, slots, count, (uint16_t)grid.slot_count);
    uint64_t *outside = eddy_arena_allocate(binner->arena, outside_count * sizeof *outside);
    uint16_t *leaves = eddy_arena_allocate(binner->arena, outside_count * sizeof *leaves);
    if (outside == NULL || leaves == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < outside_count; i++)
        outside[i] = latents[rows[i]];
    search_tree(binner, leaves, outside, outside_count);
    for (size_t i = 0; i < outside_count; i++)
        slots[rows[i]] = (uint16_t)(grid.slot_count + leaves[i]);

    size_t leaf = 0;
    for (size_t slot = 0; slot < grid.slot_count; slot++) {
        uint64_t latent = grid.first + slot;
        while (leaf < binner->cut_count && binner->cuts[leaf] < latent)
            leaf++;
        eddy_pco_cell *cell = &binner->cells[leaf];
        uint64_t is_empty = 0 - (uint64_t)(binner->counts[slot] == 0);
        cell->least = EDDY_MIN(cell->least, latent | is_empty);
        cell->greatest = EDDY_MAX(cell->greatest, latent & ~is_empty);
        cell->count += binner->counts[slot];
    }
    return EDDY_OK;
}

static eddy_status cells_from_sample(eddy_pco_binner *binner, uint16_t *slots,
                                     const uint64_t *latents, eddy_pco_cell all, eddy_error *err) {
    size_t sample_count = cutting_sample_count(all.count);
    tally_by_sorting(binner, sample_count);
    cut_sample(binner, sample_count, EDDY_MIN(cells_to_aim_for(all.count), MAX_SAMPLED_AIM), all);
    binner->grid = densest_range(binner, sample_count, EDDY_MIN(all.count / 8, 4096) + 1);
    binner->leaf_count = binner->cut_count + 1;
    for (size_t i = 0; i < binner->leaf_count; i++)
        binner->cells[i] = (eddy_pco_cell){.least = UINT64_MAX};
    if (binner->grid.slot_count > 0)
        EDDY_TRY(count_or_search(binner, slots, latents, all.count, err));
    else
        search_tree(binner, slots, latents, all.count);

    binner->cell_count = 0;
    for (size_t i = 0; i < binner->leaf_count; i++) {
        eddy_pco_cell cell = binner->cells[i];
        binner->cell_of_leaf[i] = (uint16_t)binner->cell_count;
        binner->cells[binner->cell_count] = cell;
        binner->cell_count += cell.count > 0;
    }
    return EDDY_OK;
}

eddy_status eddy_pco_find_cells(eddy_pco_binner *binner, uint16_t *slots, const uint64_t *latents,
                                size_t count, eddy_error *err) {
    eddy_pco_cell all = binner->kernels->enclose(latents, count);
    binner->cells[0] = all;
    binner->cell_count = 1;
    if (all.least == all.greatest)
        return EDDY_OK;
    size_t widest = widest_tally(count);
    binner->grid = grid_over(all, all.greatest - all.least < widest ? widest : widest / 4);
    binner->leaf_count = 0;
    if (binner->grid.shift > 0 && !sample_is_smooth(binner, binner->grid, latents, count))
        return cells_from_sample(binner, slots, latents, all, err);
    cells_from_grid(binner, slots, binner->grid, latents, all);
    return EDDY_OK;
}

void eddy_pco_find_sample_cells(eddy_pco_binner *binner, const uint64_t *sample, size_t count) {
    eddy_pco_grid grid = grid_over(binner->kernels->enclose(sample, count), widest_tally(count));
    if (grid.shift == 0) {
        tally_by_counting(binner, binner->sample_slots, grid, sample, count);
    } else {
        memcpy(binner->sample, sample, count * sizeof *sample);
        tally_by_sorting(binner, count);
    }
    cells_from_tally(binner, count, EDDY_MAX(count / 5, 4));
}
