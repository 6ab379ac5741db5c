#include "kernels/unary.h"

#include "kernels/simd.h"
#include "types/half.h"

#define DEFINE_SIGNS(lane, T)                                                                      \
    static bool absolute_##lane(void *restrict out, const void *restrict in, size_t count) {       \
        const unsigned top = 8 * sizeof(T) - 1;                                                    \
        T seen = 0;                                                                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            T value = ((const T *)in)[i];                                                          \
            T magnitude = value >> top != 0 ? (T)(0 - value) : value;                              \
            ((T *)out)[i] = magnitude;                                                             \
            seen |= magnitude;                                                                     \
        }                                                                                          \
        return seen >> top != 0;                                                                   \
    }                                                                                              \
                                                                                                   \
    static void clear_sign_##lane(void *restrict out, const void *restrict in, size_t count) {     \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = ((const T *)in)[i] & (T)((T)-1 >> 1);                                  \
    }
EDDY_FOR_EACH_UINT(DEFINE_SIGNS)

static void widen_halves(float *out, const uint16_t *in, size_t count) {
    size_t i = 0;
#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
#elif defined(EDDY_FOR_NEON)
    for (; i + 4 <= count; i += 4)
        vst1q_f32(out + i, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(in + i))));
#endif
    for (; i < count; i++)
        out[i] = eddy_half_to_float(in[i]);
}

static void round_to_halves(uint16_t *out, const float *in, size_t count) {
    size_t i = 0;
#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128((void *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
#elif defined(EDDY_FOR_NEON)
    for (; i + 4 <= count; i += 4)
        vst1_u16(out + i, vreinterpret_u16_f16(vcvt_f16_f32(vld1q_f32(in + i))));
#endif
    for (; i < count; i++)
        out[i] = eddy_half_from_double(in[i]);
}

const eddy_unary_kernels EDDY_PER_ISA(eddy_unary_kernels) = {
    .absolute = {absolute_u8, absolute_u16, absolute_u32, absolute_u64},
    .clear_sign = {clear_sign_u8, clear_sign_u16, clear_sign_u32, clear_sign_u64},
    .widen_halves = widen_halves,
    .round_to_halves = round_to_halves,
};
