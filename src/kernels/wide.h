// Integers of 128 bits. In a comparison, at most one operand is constant.
#pragma once

#include "kernels/arithmetic.h"

typedef struct eddy_wide_kernels {
    // Give a bit for each row. Whole words are written, and bits past `count` are arbitrary.
    void (*equal)(uint64_t *out, const eddy_operands *operands);
    void (*less)(uint64_t *out, const eddy_operands *operands);
    // Indexed by EDDY_ADD or EDDY_SUBTRACT. Returns the least `bits` for which all results lie from
    // -2^bits up to 2^bits, which is 128 if any has wrapped.
    unsigned (*sum[2])(void *out, const eddy_operands *operands);
} eddy_wide_kernels;

EDDY_DECLARE_KERNELS(eddy_wide_kernels)
