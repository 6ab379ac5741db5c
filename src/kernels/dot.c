#include "kernels/dot.h"

#include "kernels/simd.h"

// Every build keeps this many bytes of partial sums, in as many registers as that takes, and none
// fuses a multiplication with an addition.
enum {
    STRIPE_BYTES = 64,
    REGISTERS = STRIPE_BYTES / EDDY_VECTOR_BYTES
};

// The partial sums are folded in halves down to 16 bytes, and what is left of a stripe comes last.
#define DEFINE_DOT(lane, T)                                                                        \
    static double dot_##lane(const void *left, const void *right, size_t count) {                  \
        typedef T quarter __attribute__((vector_size(16)));                                        \
        const eddy_vec_##lane *first = left;                                                       \
        const eddy_vec_##lane *second = right;                                                     \
        size_t stripes = count / (STRIPE_BYTES / sizeof(T));                                       \
        eddy_vec_##lane sums[REGISTERS] = {0};                                                     \
        for (size_t i = 0; i < stripes * REGISTERS; i += REGISTERS) {                              \
            for (size_t j = 0; j < REGISTERS; j++)                                                 \
                sums[j] += first[i + j] * second[i + j];                                           \
        }                                                                                          \
        quarter parts[4];                                                                          \
        memcpy(parts, sums, sizeof parts);                                                         \
        quarter folded = (parts[0] + parts[2]) + (parts[1] + parts[3]);                            \
        T total = 0;                                                                               \
        for (size_t i = 0; i < sizeof folded / sizeof(T); i++)                                     \
            total += folded[i];                                                                    \
        for (size_t i = stripes * (STRIPE_BYTES / sizeof(T)); i < count; i++)                      \
            total += ((const T *)left)[i] * ((const T *)right)[i];                                 \
        return total;                                                                              \
    }

DEFINE_DOT(f32, float)
DEFINE_DOT(f64, double)

static inline float widen_half(uint16_t half) {
    uint32_t magnitude = half & 0x7fffU;
    float subnormal = (float)(int32_t)magnitude * 0x1p-24F;
    uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t is_subnormal = 0 - (uint32_t)(magnitude < 0x400);
    bits = (bits & ~is_subnormal) | (eddy_load_u32(&subnormal) & is_subnormal);
    bits |= (uint32_t)(half & 0x8000U) << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void widen_halves(float *restrict out, const uint16_t *restrict in, size_t count) {
    size_t done = 0;
#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
    for (; done + 8 <= count; done += 8)
        _mm256_storeu_ps(out + done, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + done))));
#endif
    for (; done < count; done++)
        out[done] = widen_half(in[done]);
}

const eddy_dot_kernels EDDY_PER_ISA(eddy_dot_kernels) = {
    .dot_f32 = dot_f32,
    .dot_f64 = dot_f64,
    .widen_halves = widen_halves,
};
