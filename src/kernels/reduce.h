// Sums and extremes of from 1 to EDDY_BLOCK values, none of them null.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_reduce_kernels {
    // Exact, for integer lanes of at most 64 bits.
    eddy_i128 (*sum_integers)(const void *values, eddy_lane lane, size_t count);
    // For f32 and f64. The order of the additions is the same on every instruction set.
    double (*sum_floats)(const void *values, eddy_lane lane, size_t count);
    // The bits of the least or greatest value, for any lane of 8 to 64 bits. -0.0 is below 0.0, and
    // a NaN is greatest and loses its sign.
    uint64_t (*extreme)(const void *values, eddy_lane lane, size_t count, bool is_greatest);
} eddy_reduce_kernels;

EDDY_DECLARE_KERNELS(eddy_reduce_kernels)
