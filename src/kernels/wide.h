// Comparing integers of 128 bits, giving a bit for each row. Whole words are written, and bits past
// `count` are arbitrary. At most one operand is constant.
#pragma once

#include "kernels/arithmetic.h"

typedef struct eddy_wide_kernels {
    void (*equal)(uint64_t *out, const eddy_operands *operands);
    void (*less)(uint64_t *out, const eddy_operands *operands);
} eddy_wide_kernels;

EDDY_DECLARE_KERNELS(eddy_wide_kernels)
