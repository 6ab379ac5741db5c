// The arithmetic of the numeric encodings. Tables are indexed by log2 of the width in bytes.
// Integers wrap, and `out` may be an input of the same width.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_ALPRD_CODES = 8
};

typedef struct eddy_numeric_kernels {
    void (*add[4])(void *out, const void *in, uint64_t addend, size_t count);
    void (*unzigzag[4])(void *out, const void *in, size_t count);
    // out[i] = first + i * step.
    void (*sequence[4])(void *out, uint64_t first, uint64_t step, size_t count);
    // out[i] = in[i] * factor + addend, and out[i] += in[i] * factor.
    void (*scale)(uint64_t *out, const uint64_t *in, uint64_t factor, uint64_t addend,
                  size_t count);
    void (*accumulate)(uint64_t *out, const uint64_t *in, uint64_t factor, size_t count);
    // Turns a FastLanes block of differences, and a base for each of its lanes, into values in row
    // order. Here `out` is apart from the inputs.
    void (*undelta[4])(void *out, const void *deltas, const void *bases);

    // out[i] = in[i] * up * down, rounded at each step.
    void (*alp_f32)(float *out, const int32_t *in, float up, float down, size_t count);
    void (*alp_f64)(double *out, const int64_t *in, double up, double down, size_t count);
    void (*alp_f64_narrow)(double *out, const int32_t *in, double up, double down, size_t count);
    // out[i] = dictionary[codes[i]], or 0 for a code that is too large.
    void (*alprd_left)(uint16_t *out, const uint16_t *codes,
                       const uint16_t dictionary[EDDY_ALPRD_CODES], size_t count);
    // out[i] = left[i] << shift | right[i].
    void (*alprd_join[4])(void *out, const uint16_t *left, const void *right, unsigned shift,
                          size_t count);
} eddy_numeric_kernels;

EDDY_DECLARE_KERNELS(eddy_numeric_kernels)
