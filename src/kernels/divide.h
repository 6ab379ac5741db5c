// Dividing integers. A constant divisor becomes a multiplication.
#pragma once

#include "kernels/arithmetic.h"

typedef struct eddy_divide_kernels {
    // Truncates toward zero. Indexed by whether the remainder is wanted, and then by whether the
    // lane is i64 and not i32. A divisor of 0 gives an arbitrary result, and the least value over
    // -1 wraps. Returns whether any divisor is 0 or -1. `out` overlaps neither operand, and both
    // are constant only if the count is 1.
    bool (*truncating[2][2])(void *out, const eddy_operands *operands);
    // The same for i64 by way of doubles, which divide in vectors. Returns false, with arbitrary
    // results, unless all operands lie from -2^51 up to 2^51. Else says whether a divisor is 0.
    bool (*moderate[2])(void *out, bool *has_zero, const eddy_operands *operands);
    // Rounds down, and leaves rests from 0 up to `divisor`, which is positive. Nothing overlaps.
    void (*down)(int64_t *quotients, int64_t *rests, const int64_t *values, size_t count,
                 int64_t divisor);
} eddy_divide_kernels;

EDDY_DECLARE_KERNELS(eddy_divide_kernels)
