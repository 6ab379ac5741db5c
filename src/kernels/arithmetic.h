// Arithmetic on two operands in the same lane. `out` overlaps neither of them.
#pragma once

#include "eddy/compute.h"
#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_operands {
    const void *left;
    const void *right;
    bool is_left_constant; // Then `left` is one value, which serves every row.
    bool is_right_constant;
    size_t count;
} eddy_operands;

// Tables are indexed by eddy_arithmetic, and then by lane or by log2 of the width in bytes.
typedef struct eddy_arithmetic_kernels {
    void (*wrapping[3][4])(void *out, const eddy_operands *operands);
    // The same, and returns whether any row overflowed.
    bool (*checked[3][8])(void *out, const eddy_operands *operands);
    // Indexed last by whether the lane is f64 and not f32.
    void (*floating[4][2])(void *out, const eddy_operands *operands);
    // The least `bits` for which all values lie from -2^bits up to 2^bits, for any integer lane.
    unsigned (*magnitude)(const void *values, eddy_lane lane, size_t count);
} eddy_arithmetic_kernels;

EDDY_DECLARE_KERNELS(eddy_arithmetic_kernels)
