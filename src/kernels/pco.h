// The loops that turn pco's bits into latents: the unsigned integers that stand for its numbers.
//
// Latents are held in 64 bits if they are that wide, and otherwise in 32, with arbitrary bits above
// their own width. Tables are indexed by whether they are held in 64.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_PCO_BATCH = 256,  // Most values in one call.
    EDDY_PCO_OVERREAD = 72 // Bytes that must be readable after the last bit taken.
};

// All that decoding needs of a tANS state, so that a symbol costs one load and one store.
static inline uint64_t eddy_pco_entry(unsigned state_bits, unsigned offset_bits, uint32_t next,
                                      uint32_t bin) {
    return state_bits | offset_bits << 8 | next << 16 | (uint64_t)bin << 32;
}

typedef struct eddy_pco_bins {
    const uint64_t *entries; // One for each state.
    unsigned table_log;
    unsigned max_offset_bits;
    // A bin's lower bound is `lowers[bin]`. Without `lowers` it is `base + bin`, and in a 64-bit
    // latent no offset carries that sum past `base + UINT32_MAX`.
    const uint64_t *lowers;
    uint64_t base;
} eddy_pco_bins;

// y[i] = d[i] + (max(bias + the sum of weights[k] * y[i - order + k], 0) >> shift).
typedef struct eddy_pco_filter {
    int64_t bias; // Small enough, like the weights, that the sum cannot overflow.
    int32_t weights[32];
    unsigned order;
    unsigned shift;
} eddy_pco_filter;

typedef struct eddy_pco_kernels {
    // These two read from bit `at` of `bytes` on, and return where they stopped. The first gives
    // the entry of each value's state, and the second then adds each offset to its lower bound.
    // `states` holds the entries of the four current states.
    size_t (*read_symbols)(uint64_t *out, uint64_t states[4], const eddy_pco_bins *bins,
                           const uint8_t *bytes, size_t at, size_t count);
    size_t (*read_offsets[2])(void *out, const uint64_t *symbols, const eddy_pco_bins *bins,
                              const uint8_t *bytes, size_t at, size_t count);

    // Replaces each value by `sum` plus those before it. Returns `sum` plus all of them.
    uint64_t (*running_sum[2])(void *values, uint64_t sum, size_t count);
    // From `start` on, adds to each item of `history` the one that is `lookbacks[i]` before it, if
    // there is one. No lookback is 0.
    void (*look_back[2])(void *history, size_t start, const uint32_t *lookbacks, size_t count);
    // Filters the `count` items that follow the first `filter->order`. All are cut to `mask`.
    void (*convolve)(uint32_t *history, const eddy_pco_filter *filter, uint32_t mask, size_t count);
} eddy_pco_kernels;

EDDY_DECLARE_KERNELS(eddy_pco_kernels)
