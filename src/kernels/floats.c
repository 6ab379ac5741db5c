#include "kernels/floats.h"

#include "kernels/simd.h"

#define DEFINE_CONVERSION(name, From, To)                                                          \
    static void name(void *restrict out, const void *restrict in, size_t count) {                  \
        for (size_t i = 0; i < count; i++)                                                         \
            ((To *)out)[i] = (To)((const From *)in)[i];                                            \
    }

#define DEFINE_FROM(lane, T)                                                                       \
    DEFINE_CONVERSION(lane##_to_f32, T, float)                                                     \
    DEFINE_CONVERSION(lane##_to_f64, T, double)

EDDY_FOR_EACH_UINT(DEFINE_FROM)
DEFINE_FROM(i8, int8_t)
DEFINE_FROM(i16, int16_t)
DEFINE_FROM(i32, int32_t)
DEFINE_FROM(i64, int64_t)
DEFINE_FROM(f32, float)
DEFINE_FROM(f64, double)

EDDY_INLINE double value_at(const void *values, size_t index, bool is_double) {
    return is_double ? ((const double *)values)[index] : ((const float *)values)[index];
}

EDDY_INLINE bool round_all(int64_t *restrict out, const void *restrict in, size_t count,
                           bool is_double, bool is_nearest) {
    int64_t all_fit = 1;
    for (size_t i = 0; i < count; i++)
        all_fit &= __builtin_fabs(value_at(in, i, is_double)) < 0x1p63;
    if (!all_fit)
        return false;
    for (size_t i = 0; i < count; i++) {
        double value = value_at(in, i, is_double);
        out[i] = (int64_t)(is_nearest ? __builtin_nearbyint(value) : value);
    }
    return true;
}

static bool to_integers(int64_t *out, const void *in, eddy_lane lane, size_t count,
                        bool is_nearest) {
    bool is_double = lane == EDDY_LANE_F64;
    if (is_nearest)
        return is_double ? round_all(out, in, count, true, true)
                         : round_all(out, in, count, false, true);
    return is_double ? round_all(out, in, count, true, false)
                     : round_all(out, in, count, false, false);
}

const eddy_float_kernels EDDY_PER_ISA(eddy_float_kernels) = {
    .from = {[EDDY_LANE_U8] = {u8_to_f32, u8_to_f64},
             [EDDY_LANE_U16] = {u16_to_f32, u16_to_f64},
             [EDDY_LANE_U32] = {u32_to_f32, u32_to_f64},
             [EDDY_LANE_U64] = {u64_to_f32, u64_to_f64},
             [EDDY_LANE_I8] = {i8_to_f32, i8_to_f64},
             [EDDY_LANE_I16] = {i16_to_f32, i16_to_f64},
             [EDDY_LANE_I32] = {i32_to_f32, i32_to_f64},
             [EDDY_LANE_I64] = {i64_to_f32, i64_to_f64},
             [EDDY_LANE_F32] = {f32_to_f32, f32_to_f64},
             [EDDY_LANE_F64] = {f64_to_f32, f64_to_f64}},
    .to_integers = to_integers,
};
