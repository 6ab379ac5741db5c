// Converting to and from f32 and f64.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_float_kernels {
    // To the nearest float, indexed by the input's lane, up to f64 but not f16, and then by whether
    // the output is f64 and not f32.
    void (*from[EDDY_LANE_F64 + 1][2])(void *out, const void *in, size_t count);
    // Rounds toward zero, or to the nearest with halves to even. Returns false, with `out`
    // arbitrary, if a value is NaN or not within 2^63 of zero.
    bool (*to_integers)(int64_t *out, const void *in, eddy_lane lane, size_t count,
                        bool is_nearest);
} eddy_float_kernels;

EDDY_DECLARE_KERNELS(eddy_float_kernels)
