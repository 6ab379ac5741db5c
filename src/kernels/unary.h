// Magnitudes, and f16 to and from f32. `out` never overlaps `in`.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

typedef struct eddy_unary_kernels {
    // By log2 of the width in bytes. A signed integer gives an unsigned one, and the result says
    // whether any is beyond the signed lane.
    bool (*absolute[4])(void *out, const void *in, size_t count);
    void (*clear_sign[4])(void *out, const void *in, size_t count);
    void (*widen_halves)(float *out, const uint16_t *in, size_t count);
    void (*round_to_halves)(uint16_t *out, const float *in, size_t count);
} eddy_unary_kernels;

EDDY_DECLARE_KERNELS(eddy_unary_kernels)
