// Comparing two columns in the same lane, giving a bit for each row. Whole words are written, and
// bits past `count` are arbitrary.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

typedef void eddy_compare_kernel(uint64_t *out, const void *left, const void *right, size_t count);

// Indexed by lane, up to f64; there are none for f16. The two zeros of a float are equal, and every
// NaN is equal and greatest.
typedef struct eddy_compare_kernels {
    eddy_compare_kernel *equal[EDDY_LANE_F64 + 1];
    eddy_compare_kernel *less[EDDY_LANE_F64 + 1];
} eddy_compare_kernels;

EDDY_DECLARE_KERNELS(eddy_compare_kernels)
