// The arithmetic of the numeric encoders. Tables are indexed by log2 of the width in bytes.
#pragma once

#include "kernels/unpack.h"

// ALP multiplies a value by `up` and then by `down` to encode it, and an integer by `back_up` and
// then by `back_down` to decode it. For f32 these hold floats.
typedef struct eddy_alp_factors {
    double up;
    double down;
    double back_up;
    double back_down;
} eddy_alp_factors;

typedef struct eddy_pack_kernels {
    // Packs the low `width` bits of each `value - base` into whole FastLanes blocks, padding the
    // last with zeros. The width is less than a word's.
    void (*pack[4])(uint8_t *out, const void *values, size_t count, unsigned width, uint64_t base);
    void (*zigzag[4])(void *out, const void *values, size_t count);
    // out[i] = (values[i] - base) / step. Returns false, with `out` arbitrary, unless each division
    // is exact and gives at most `greatest`. `greatest * step` must fit the width.
    bool (*divide[4])(uint16_t *out, const void *values, size_t count, uint64_t base, uint64_t step,
                      uint16_t greatest);
    // Turns floats into integers as wide, and sets a bit in `missed` for each that would not decode
    // to the same bits. Whole words are written, and bits past `count` are clear. For f32 and f64.
    void (*alp[4])(void *out, uint64_t *missed, const void *values, size_t count,
                   const eddy_alp_factors *factors);
    // left[i] = values[i] >> shift, which must fit, and right[i] is the rest. For 32 and 64 bits.
    void (*split[4])(uint16_t *left, void *right, const void *values, size_t count, unsigned shift);
} eddy_pack_kernels;

EDDY_DECLARE_KERNELS(eddy_pack_kernels)
