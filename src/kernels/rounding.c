// The build lets this file ignore errno and floating-point traps, or none of it would vectorize.
#include "kernels/rounding.h"

#include <math.h>

#include "kernels/simd.h"

// As round(), which no x86 instruction does. Adding a whole half would round up the double just
// below a half.
EDDY_INLINE double round_half_away(double value) {
    return trunc(value + copysign(0x1.fffffffffffffp-2, value));
}

// 10^-n is not exact, so negative places divide by 10^n.
EDDY_INLINE double round_scaled(double value, double factor, bool divides) {
    return divides ? round_half_away(value / factor) * factor
                   : round_half_away(value * factor) / factor;
}

#define DEFINE_ROUNDING(lane, T)                                                                   \
    static void down_##lane(void *restrict out, const void *restrict in, size_t count) {           \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = (T)floor((double)((const T *)in)[i]);                                  \
    }                                                                                              \
                                                                                                   \
    static void up_##lane(void *restrict out, const void *restrict in, size_t count) {             \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = (T)ceil((double)((const T *)in)[i]);                                   \
    }                                                                                              \
                                                                                                   \
    static void nearest_##lane(void *restrict out, const void *restrict in, size_t count,          \
                               int places) {                                                       \
        double factor = pow(10, places < 0 ? -places : places);                                    \
        for (size_t i = 0; i < count; i++) {                                                       \
            T value = ((const T *)in)[i];                                                          \
            T rounded = (T)round_scaled(value, factor, places < 0);                                \
            ((T *)out)[i] = fabs((double)rounded) < INFINITY ? rounded : value;                    \
        }                                                                                          \
    }
DEFINE_ROUNDING(f32, float)
DEFINE_ROUNDING(f64, double)

static void square_root(double *restrict out, const double *restrict in, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = sqrt(in[i]);
}

const eddy_rounding_kernels EDDY_PER_ISA(eddy_rounding_kernels) = {
    .down = {down_f32, down_f64},
    .up = {up_f32, up_f64},
    .nearest = {nearest_f32, nearest_f64},
    .square_root = square_root,
};
