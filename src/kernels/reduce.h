// Sums, extremes and the order of from 1 to EDDY_BLOCK values, none of them null.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

// What may lie between one value and the next.
enum {
    EDDY_RISES = 1,
    EDDY_TIES = 2
};

typedef struct eddy_reduce_kernels {
    // Exact, for integer lanes of at most 64 bits.
    eddy_i128 (*sum_integers)(const void *values, eddy_lane lane, size_t count);
    // For f32 and f64. The order of the additions is the same on every instruction set.
    double (*sum_floats)(const void *values, eddy_lane lane, size_t count);
    // The bits of the least or greatest value, for any lane of 8 to 64 bits. -0.0 is below 0.0, and
    // a NaN is greatest and loses its sign.
    uint64_t (*extreme)(const void *values, eddy_lane lane, size_t count, bool is_greatest);
    // Whether integers of at most 64 bits never fall, and take only the `allowed` steps.
    bool (*keeps_order)(const void *values, eddy_lane lane, size_t count, unsigned allowed);
} eddy_reduce_kernels;

EDDY_DECLARE_KERNELS(eddy_reduce_kernels)
