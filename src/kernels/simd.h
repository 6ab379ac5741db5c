// What kernel sources share. Only they include this.
#pragma once

#include "base/basics.h"
#include "base/bitmap.h"

// The build defines EDDY_ISA as a suffix, and one of EDDY_FOR_BASELINE, EDDY_FOR_AVX2,
// EDDY_FOR_AVX512 and EDDY_FOR_NEON.
#define EDDY_JOIN(name, suffix) name##_##suffix
#define EDDY_JOIN_EXPANDED(name, suffix) EDDY_JOIN(name, suffix)
#define EDDY_PER_ISA(name) EDDY_JOIN_EXPANDED(name, EDDY_ISA)

#if defined(EDDY_FOR_AVX2) || defined(EDDY_FOR_AVX512)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h> // All that the baseline has, and far quicker to compile.
#elif defined(EDDY_FOR_NEON)
#include <arm_neon.h>
#endif

#if defined(EDDY_FOR_AVX512)
#define EDDY_VECTOR_BYTES 64
#elif defined(EDDY_FOR_AVX2)
#define EDDY_VECTOR_BYTES 32
#else
#define EDDY_VECTOR_BYTES 16
#endif

// For a body that is written once and specialised by constant arguments.
#define EDDY_INLINE static inline __attribute__((always_inline))

#define EDDY_FOR_EACH_UINT(DEFINE)                                                                 \
    DEFINE(u8, uint8_t)                                                                            \
    DEFINE(u16, uint16_t)                                                                          \
    DEFINE(u32, uint32_t)                                                                          \
    DEFINE(u64, uint64_t)

// A whole register, loadable from any address.
#define EDDY_REGISTER __attribute__((vector_size(EDDY_VECTOR_BYTES), aligned(1), may_alias))
typedef uint8_t eddy_vec_u8 EDDY_REGISTER;
typedef uint16_t eddy_vec_u16 EDDY_REGISTER;
typedef uint32_t eddy_vec_u32 EDDY_REGISTER;
typedef uint64_t eddy_vec_u64 EDDY_REGISTER;
typedef int8_t eddy_vec_i8 EDDY_REGISTER;
typedef int16_t eddy_vec_i16 EDDY_REGISTER;
typedef int32_t eddy_vec_i32 EDDY_REGISTER;
typedef int64_t eddy_vec_i64 EDDY_REGISTER;
typedef float eddy_vec_f32 EDDY_REGISTER;
typedef double eddy_vec_f64 EDDY_REGISTER;

// One bit for each lane of a comparison's result, whose lanes are `lane_size` bytes of all ones or
// all zeros. Compilers do this badly.
EDDY_INLINE uint64_t eddy_lanes_to_bits(eddy_vec_u8 lanes, size_t lane_size) {
#if defined(EDDY_FOR_AVX512)
    __m512i mask = (__m512i)lanes;
    if (lane_size <= 2)
        return lane_size == 1 ? _mm512_movepi8_mask(mask) : _mm512_movepi16_mask(mask);
    return lane_size == 4 ? _mm512_movepi32_mask(mask) : _mm512_movepi64_mask(mask);
#elif defined(EDDY_FOR_AVX2)
    __m256i mask = (__m256i)lanes;
    if (lane_size == 1)
        return (uint32_t)_mm256_movemask_epi8(mask);
    if (lane_size == 2)
        return (uint32_t)_mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(mask), _mm256_extracti128_si256(mask, 1)));
    return (uint32_t)(lane_size == 4 ? _mm256_movemask_ps((__m256)mask)
                                     : _mm256_movemask_pd((__m256d)mask));
#elif defined(__x86_64__)
    __m128i mask = (__m128i)lanes;
    if (lane_size <= 2)
        return (uint32_t)_mm_movemask_epi8(
            lane_size == 1 ? mask : _mm_packs_epi16(mask, _mm_setzero_si128()));
    return (uint32_t)(lane_size == 4 ? _mm_movemask_ps((__m128)mask)
                                     : _mm_movemask_pd((__m128d)mask));
#elif defined(EDDY_FOR_NEON)
    if (lane_size == 1) {
        uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
        uint8x16_t bits = (uint8x16_t)lanes & weights;
        return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
    }
    if (lane_size == 2)
        return vaddvq_u16((uint16x8_t)lanes & (uint16x8_t){1, 2, 4, 8, 16, 32, 64, 128});
    if (lane_size == 4)
        return vaddvq_u32((uint32x4_t)lanes & (uint32x4_t){1, 2, 4, 8});
    return vaddvq_u64((uint64x2_t)lanes & (uint64x2_t){1, 2});
#else
    uint64_t bits = 0;
    for (size_t i = 0; i < EDDY_VECTOR_BYTES / lane_size; i++)
        bits |= (uint64_t)(lanes[i * lane_size] & 1) << i;
    return bits;
#endif
}
