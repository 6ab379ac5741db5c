// Testing values against a range or a table, giving a bit for each. Tables are indexed by log2 of
// the width in bytes. Whole words are written, and bits past `count` are arbitrary.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

typedef struct eddy_match_kernels {
    // Whether `value - low`, wrapping at the width, is at most `span`. This serves signed and
    // unsigned values alike.
    void (*range[4])(uint64_t *out, const void *values, size_t count, uint64_t low, uint64_t span);
    // Whether `low <= value <= high`; a NaN gives `with_nan`.
    void (*range_f32)(uint64_t *out, const float *values, size_t count, float low, float high,
                      bool with_nan);
    void (*range_f64)(uint64_t *out, const double *values, size_t count, double low, double high,
                      bool with_nan);
    // Whether `value - low`, wrapping at the width, is below `size` and that bit of `table` is set.
    // At most a block of values.
    void (*table[4])(uint64_t *out, const void *values, size_t count, uint64_t low,
                     const uint64_t *table, uint64_t size);
} eddy_match_kernels;

EDDY_DECLARE_KERNELS(eddy_match_kernels)
