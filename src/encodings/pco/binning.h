// Choosing the bins of one variable, so that its values and its table together are smallest.
#pragma once

#include "base/arena.h"
#include "kernels/pco_survey.h"

// Ascending bins that hold every latent.
typedef struct eddy_pco_binning {
    eddy_pco_cell *bins;
    size_t bin_count;
    uint16_t *bin_of; // For each latent.
} eddy_pco_binning;

// Working memory, reused from one variable to the next.
typedef struct eddy_pco_binner eddy_pco_binner;

// For variables of up to `count` latents. NULL when out of memory.
eddy_pco_binner *eddy_pco_binner_new(eddy_arena *arena, size_t count);

// Bins at least one latent of `width` bits. The result is in the binner's arena.
eddy_status eddy_pco_bin(eddy_pco_binning *out, eddy_pco_binner *binner, const uint64_t *latents,
                         size_t count, unsigned width, eddy_error *err);

// How many of `count` latents to show to eddy_pco_estimate_bits(): a power of two, up to `count`.
size_t eddy_pco_sample_count(size_t count);

// Roughly the bits of `count` latents and their table, from a sample.
double eddy_pco_estimate_bits(eddy_pco_binner *binner, const uint64_t *sample, size_t sample_count,
                              size_t count, unsigned width);

static inline unsigned eddy_pco_bit_length(uint64_t value) {
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

// The place of sample `index` among `count` items: one from each equal stretch, but not at a fixed
// step, which could keep time with a pattern in the data.
static inline size_t eddy_pco_sample_place(size_t index, size_t sample_count, size_t count) {
    uint64_t fraction = ((index + 1) * (index + 1) * 0x9e3779b97f4a7c15) >> 48;
    return (((index << 16) + fraction) * count) >> (16 + __builtin_ctzll(sample_count));
}
