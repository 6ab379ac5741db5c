#include "encodings/pco/recipe.h"

#include "base/bitmap.h"
#include "encodings/pco/parameters.h"
#include "kernels/move.h"
#include "kernels/pco_split.h"

enum {
    MAX_ORDER = 7
};

// The sample is a set of places. Trying differences of order k takes the k numbers after each too.
typedef struct chooser {
    eddy_pco_binner *binner;
    eddy_isa isa;
    const uint8_t *numbers;
    size_t count;
    eddy_lane lane;
    unsigned width;
    size_t max_order;

    size_t sample_count;
    uint32_t *places;
    void *picked;
    uint64_t *primary;
    uint64_t *secondary;
    uint64_t *differences; // For each order so far, the latest difference at each place.
} chooser;

static void pick(chooser *self, size_t ahead) {
    unsigned log2 = eddy_lane_log2(self->lane);
    eddy_move_kernels_for(self->isa)->lookup[log2][EDDY_LANE_U32](
        self->picked, self->numbers + (ahead << log2), self->places, self->sample_count);
}

static void split_sample(chooser *self, const eddy_pco_join *join, size_t ahead) {
    pick(self, ahead);
    eddy_pco_split_kernels_for(self->isa)->split(self->primary, self->secondary, join, self->picked,
                                                 self->sample_count);
}

static double estimate(chooser *self, const uint64_t *sample) {
    return eddy_pco_estimate_bits(self->binner, sample, self->sample_count, self->count,
                                  self->width);
}

// Turns `primary`, the latents that are `order` ahead, into differences of that order.
static void take_differences(chooser *self, size_t order) {
    uint64_t *restrict latest = self->primary;
    size_t count = self->sample_count;
    for (size_t lower = 0; lower < order; lower++) {
        uint64_t *restrict earlier = self->differences + lower * count;
        for (size_t i = 0; i < count; i++) {
            uint64_t difference = latest[i] - earlier[i];
            earlier[i] = latest[i];
            latest[i] = difference;
        }
    }
    memcpy(self->differences + order * count, latest, count * sizeof *latest);
    uint64_t centre = order > 0 ? (uint64_t)1 << (self->width - 1) : 0;
    uint64_t mask = eddy_low_bits(self->width);
    for (size_t i = 0; i < count; i++)
        latest[i] = (latest[i] + centre) & mask;
}

// Tries ever higher orders for as long as they help, and keeps what beats `best`.
static void try_mode(eddy_pco_recipe *best, chooser *self, eddy_pco_mode mode, uint64_t parameter) {
    eddy_pco_join join = {mode, self->lane, parameter};
    split_sample(self, &join, 0);
    double fixed = mode == EDDY_PCO_CLASSIC ? 0 : self->width + estimate(self, self->secondary);
    size_t page_count = eddy_pco_piece_count(self->count, EDDY_PCO_PAGE_VALUES);
    double previous = 0;
    for (size_t order = 0; order <= self->max_order && fixed < best->bits; order++) {
        if (order > 0)
            split_sample(self, &join, order);
        take_differences(self, order);
        double bits = estimate(self, self->primary) + (double)(order * page_count * self->width);
        if (order > 0 && bits >= 0.99 * previous) // Less may be an accident of the sample.
            return;
        previous = bits;
        eddy_pco_delta delta = order > 0 ? EDDY_PCO_CONSECUTIVE : EDDY_PCO_NO_DELTA;
        if (fixed + bits < best->bits)
            *best = (eddy_pco_recipe){join, delta, order, fixed + bits, bits};
    }
}

static void try_modes(eddy_pco_recipe *best, chooser *self) {
    split_sample(self, &best->join, 0);
    if (eddy_lane_is_float(self->lane)) {
        uint64_t base = eddy_pco_guess_float_base(self->picked, self->sample_count, self->lane);
        uint64_t quantum = eddy_pco_guess_quantum(self->picked, self->sample_count, self->lane);
        if (base != 0)
            try_mode(best, self, EDDY_PCO_FLOAT_MULT, base);
        if (quantum != 0)
            try_mode(best, self, EDDY_PCO_FLOAT_QUANT, quantum);
    } else {
        uint64_t base = eddy_pco_guess_integer_base(self->primary, self->sample_count);
        if (base != 0)
            try_mode(best, self, EDDY_PCO_INT_MULT, base);
    }
    try_mode(best, self, EDDY_PCO_CLASSIC, 0);
}

eddy_status eddy_pco_choose(eddy_pco_recipe *out, eddy_arena *arena, eddy_pco_binner *binner,
                            const void *numbers, size_t count, eddy_lane lane, eddy_error *err) {
    size_t sample_count = eddy_pco_sample_count(count);
    uint64_t *words = eddy_arena_allocate(arena, (MAX_ORDER + 5) * sample_count * sizeof *words);
    if (words == NULL)
        return eddy_fail_memory(err);
    chooser self = {
        .binner = binner,
        .isa = arena->context->isa,
        .numbers = numbers,
        .count = count,
        .lane = lane,
        .width = 8 * (unsigned)eddy_lane_size(lane),
        .max_order = EDDY_MIN(count / 8, MAX_ORDER),
        .sample_count = sample_count,
        .places = (uint32_t *)words,
        .picked = words + sample_count,
        .primary = words + 2 * sample_count,
        .secondary = words + 3 * sample_count,
        .differences = words + 4 * sample_count,
    };
    for (size_t i = 0; i < sample_count; i++)
        self.places[i] = (uint32_t)eddy_pco_sample_place(i, sample_count, count - self.max_order);
    *out = (eddy_pco_recipe){.join = {EDDY_PCO_CLASSIC, lane, 0}, .bits = 0x1p62};
    try_modes(out, &self);
    return EDDY_OK;
}
