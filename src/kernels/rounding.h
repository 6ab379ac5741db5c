// Rounding floats, and their square roots. `out` never overlaps `in`.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

typedef struct eddy_rounding_kernels {
    // These three are indexed by whether the lane is f64 and not f32.
    void (*down[2])(void *out, const void *in, size_t count);
    void (*up[2])(void *out, const void *in, size_t count);
    // Scales by 10^places as a double, rounds with halves away from zero, and scales back. A value
    // that this would make infinite stays as it is.
    void (*nearest[2])(void *out, const void *in, size_t count, int places);
    void (*square_root)(double *out, const double *in, size_t count);
} eddy_rounding_kernels;

EDDY_DECLARE_KERNELS(eddy_rounding_kernels)
