#include "encodings/pco/lookback.h"

#include "base/bitmap.h"
#include "kernels/pco_split.h"

enum {
    SHORTEST_TRIAL = 1024,
    LEAST_BITS_EACH = 3 // Naming lookbacks would cost about as much.
};

// Of the bits without lookbacks. A trial has less history to draw on.
static const double TRIAL_SHARE = 0.97;
static const double FINAL_SHARE = 0.95;

typedef struct finder {
    const eddy_pco_split_kernels *kernels;
    eddy_pco_binner *binner;
    size_t count;
    unsigned width;
    eddy_pco_recent *recent;
    uint64_t *sample;
    eddy_pco_lookbacks found;
} finder;

static void find(finder *self, size_t first_found, const uint64_t *latents, size_t count) {
    memset(self->recent, 0, sizeof *self->recent);
    self->kernels->find_lookbacks(self->found.lookbacks + first_found,
                                  self->found.differences + first_found, self->recent, latents,
                                  count, self->width);
}

// The bits of a whole chunk of latents like these.
static double estimate(finder *self, const uint64_t *latents, size_t count, unsigned width) {
    size_t sample_count = eddy_pco_sample_count(count);
    for (size_t i = 0; i < sample_count; i++)
        self->sample[i] = latents[eddy_pco_sample_place(i, sample_count, count)];
    return eddy_pco_estimate_bits(self->binner, self->sample, sample_count, self->count, width);
}

static double estimate_found(finder *self, size_t first, size_t count) {
    return estimate(self, self->found.lookbacks + first, count, 32) +
           estimate(self, self->found.differences + first, count, self->width);
}

// Compares the two on a stretch from the middle of the chunk, after some of it has become history.
static bool passes_trial(finder *self, const eddy_pco_recipe *recipe, const uint64_t *latents,
                         size_t length) {
    latents += (self->count - length) / 2;
    size_t first = length / 4;
    size_t count = length - 1 - first;
    find(self, 0, latents, length);
    double bits = estimate_found(self, first, count);
    if (recipe->delta == EDDY_PCO_NO_DELTA)
        return bits < TRIAL_SHARE * estimate(self, latents + first + 1, count, self->width);
    self->kernels->difference(self->found.differences, latents + first, count + 1,
                              (uint64_t)1 << (self->width - 1), eddy_low_bits(self->width));
    return bits < TRIAL_SHARE * estimate(self, self->found.differences, count, self->width);
}

static bool make_room(finder *self, eddy_arena *arena, size_t count) {
    self->found.lookbacks = eddy_arena_allocate(arena, count * sizeof(uint64_t));
    self->found.differences = eddy_arena_allocate(arena, count * sizeof(uint64_t));
    return self->found.lookbacks != NULL && self->found.differences != NULL;
}

eddy_status eddy_pco_try_lookbacks(eddy_pco_lookbacks *out, eddy_arena *arena,
                                   eddy_pco_binner *binner, const eddy_pco_recipe *recipe,
                                   const uint64_t *latents, size_t count, eddy_error *err) {
    *out = (eddy_pco_lookbacks){0};
    if (count < 2 * SHORTEST_TRIAL || recipe->primary_bits < (double)(LEAST_BITS_EACH * count))
        return EDDY_OK;
    finder self = {
        .kernels = eddy_pco_split_kernels_for(arena->context->isa),
        .binner = binner,
        .count = count,
        .width = 8 * (unsigned)eddy_lane_size(recipe->join.lane),
        .recent = eddy_arena_allocate(arena, sizeof *self.recent),
        .sample = eddy_arena_allocate(arena, eddy_pco_sample_count(count) * sizeof *self.sample),
    };
    size_t length = EDDY_MIN(SHORTEST_TRIAL + count / 64, EDDY_PCO_PAGE_VALUES / 2);
    if (self.recent == NULL || self.sample == NULL || !make_room(&self, arena, length))
        return eddy_fail_memory(err);
    if (!passes_trial(&self, recipe, latents, length))
        return EDDY_OK;

    if (!make_room(&self, arena, count))
        return eddy_fail_memory(err);
    size_t page_count = eddy_pco_piece_count(count, EDDY_PCO_PAGE_VALUES);
    for (size_t page = 0; page < page_count; page++)
        find(&self, page * (EDDY_PCO_PAGE_VALUES - 1), latents + page * EDDY_PCO_PAGE_VALUES,
             eddy_pco_piece_size(page, count, EDDY_PCO_PAGE_VALUES));
    if (estimate_found(&self, 0, count - page_count) < FINAL_SHARE * recipe->primary_bits)
        *out = self.found;
    return EDDY_OK;
}
