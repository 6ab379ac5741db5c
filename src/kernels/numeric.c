#include "kernels/numeric.h"

#include "kernels/masks.h"
#include "kernels/unpack.h"

#define DEFINE_ADD(name, T)                                                                        \
    static void add_##name(void *out, const void *in, uint64_t addend, size_t count) {             \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = (T)(((const T *)in)[i] + (T)addend);                                   \
    }
EDDY_FOR_EACH_UINT(DEFINE_ADD)

#define DEFINE_UNZIGZAG(name, T)                                                                   \
    static void unzigzag_##name(void *out, const void *in, size_t count) {                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            T value = ((const T *)in)[i];                                                          \
            ((T *)out)[i] = (T)((value >> 1) ^ (0 - (value & 1U)));                                \
        }                                                                                          \
    }
EDDY_FOR_EACH_UINT(DEFINE_UNZIGZAG)

#define DEFINE_SEQUENCE(name, T)                                                                   \
    static void sequence_##name(void *out, uint64_t first, uint64_t step, size_t count) {          \
        size_t lanes = EDDY_VECTOR_BYTES / sizeof(T);                                              \
        eddy_vec_##name values;                                                                    \
        for (size_t i = 0; i < lanes; i++)                                                         \
            values[i] = (T)(first + i * step);                                                     \
        size_t registers = count / lanes;                                                          \
        for (size_t i = 0; i < registers; i++) {                                                   \
            ((eddy_vec_##name *)out)[i] = values;                                                  \
            values += (T)(lanes * step);                                                           \
        }                                                                                          \
        for (size_t i = registers * lanes; i < count; i++)                                         \
            ((T *)out)[i] = (T)(first + i * step);                                                 \
    }
EDDY_FOR_EACH_UINT(DEFINE_SEQUENCE)

static void scale(uint64_t *out, const uint64_t *in, uint64_t factor, uint64_t addend,
                  size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] * factor + addend;
}

static void accumulate(uint64_t *out, const uint64_t *in, uint64_t factor, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] += in[i] * factor;
}

// Each lane sums a run of consecutive rows, as many as its type has bits.
#define DEFINE_UNDELTA(name, T)                                                                    \
    static void undelta_##name(void *restrict out, const void *deltas, const void *bases) {        \
        T sums[EDDY_PACKED_ROW / sizeof(T)];                                                       \
        memcpy(sums, bases, sizeof sums);                                                          \
        for (unsigned step = 0; step < 8 * sizeof(T); step++) {                                    \
            const T *row = (const T *)deltas + eddy_packed_slot(step);                             \
            for (unsigned lane = 0; lane < EDDY_COUNT_OF(sums); lane++)                            \
                sums[lane] = (T)(sums[lane] + row[lane]);                                          \
            for (unsigned lane = 0; lane < EDDY_COUNT_OF(sums); lane++)                            \
                ((T *)out)[eddy_packed_transpose(lane) + step] = sums[lane];                       \
        }                                                                                          \
    }
EDDY_FOR_EACH_UINT(DEFINE_UNDELTA)

static void alp_f32(float *out, const int32_t *in, float up, float down, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = (float)in[i] * up * down;
}

enum {
    DOUBLES = EDDY_VECTOR_BYTES / sizeof(double)
};

// Before AVX-512, x86 cannot convert a register of 64-bit integers. Each half is made the low bits
// of a double's fraction instead, so that only their sum rounds.
EDDY_INLINE eddy_vec_f64 to_doubles(eddy_vec_i64 integers) {
#if defined(__x86_64__) && !defined(EDDY_FOR_AVX512)
    eddy_vec_u64 bits = (eddy_vec_u64)integers;
    eddy_vec_f64 high = (eddy_vec_f64)((bits >> 32) ^ 0x4530000080000000);
    eddy_vec_f64 low = (eddy_vec_f64)((bits & UINT32_MAX) | 0x4330000000000000);
    return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
#else
    return __builtin_convertvector(integers, eddy_vec_f64);
#endif
}

static void alp_f64(double *out, const int64_t *in, double up, double down, size_t count) {
    size_t whole = count / DOUBLES * DOUBLES;
#pragma GCC unroll 4
    for (size_t i = 0; i < whole; i += DOUBLES)
        *(eddy_vec_f64 *)(out + i) = to_doubles(*(const eddy_vec_i64 *)(in + i)) * up * down;
    for (size_t i = whole; i < count; i++)
        out[i] = (double)in[i] * up * down;
}

static void alp_f64_narrow(double *out, const int32_t *in, double up, double down, size_t count) {
    size_t done = 0;
#ifdef EDDY_FOR_AVX2
    // Compilers load a whole register, and then take it apart.
    size_t whole = count / DOUBLES * DOUBLES;
#pragma GCC unroll 4
    for (; done < whole; done += DOUBLES) {
        __m256d four = _mm256_cvtepi32_pd(_mm_loadu_si128((const void *)(in + done)));
        *(eddy_vec_f64 *)(out + done) = (eddy_vec_f64)four * up * down;
    }
#endif
    for (; done < count; done++)
        out[done] = (double)in[done] * up * down;
}

// The entries of a register of codes, or 0 for those that are too large.
EDDY_INLINE eddy_vec_u16 look_up_left(eddy_vec_u16 codes, eddy_vec_u16 entries) {
#ifdef EDDY_FOR_BASELINE
    eddy_vec_u16 left = {0};
    for (unsigned code = 0; code < EDDY_ALPRD_CODES; code++)
        left |= (eddy_vec_u16)(codes == (uint16_t)code) & entries[code];
    return left;
#else
    eddy_vec_u16 known = codes % EDDY_ALPRD_CODES;
    eddy_vec_u8 left = eddy_shuffle((eddy_vec_u8)entries, (eddy_vec_u8)(known * 0x0202 + 0x0100));
    return (eddy_vec_u16)left & (eddy_vec_u16)(known == codes);
#endif
}

static void alprd_left(uint16_t *out, const uint16_t *codes,
                       const uint16_t dictionary[EDDY_ALPRD_CODES], size_t count) {
    enum {
        LANES = EDDY_VECTOR_BYTES / 2
    };
    eddy_vec_u16 entries;
    for (size_t i = 0; i < LANES; i++)
        entries[i] = dictionary[i % EDDY_ALPRD_CODES];
    size_t whole = count / LANES * LANES;
#pragma GCC unroll 4
    for (size_t i = 0; i < whole; i += LANES)
        *(eddy_vec_u16 *)(out + i) = look_up_left(*(const eddy_vec_u16 *)(codes + i), entries);
    for (size_t i = whole; i < count; i++)
        out[i] = codes[i] < EDDY_ALPRD_CODES ? dictionary[codes[i]] : 0;
}

#define DEFINE_ALPRD_JOIN(name, T)                                                                 \
    static void alprd_join_##name(void *out, const uint16_t *left, const void *right,              \
                                  unsigned shift, size_t count) {                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            ((T *)out)[i] = (T)left[i] << shift | ((const T *)right)[i];                           \
    }
DEFINE_ALPRD_JOIN(u32, uint32_t)
DEFINE_ALPRD_JOIN(u64, uint64_t)

const eddy_numeric_kernels EDDY_PER_ISA(eddy_numeric_kernels) = {
    .add = {add_u8, add_u16, add_u32, add_u64},
    .unzigzag = {unzigzag_u8, unzigzag_u16, unzigzag_u32, unzigzag_u64},
    .sequence = {sequence_u8, sequence_u16, sequence_u32, sequence_u64},
    .scale = scale,
    .accumulate = accumulate,
    .undelta = {undelta_u8, undelta_u16, undelta_u32, undelta_u64},
    .alp_f32 = alp_f32,
    .alp_f64 = alp_f64,
    .alp_f64_narrow = alp_f64_narrow,
    .alprd_left = alprd_left,
    .alprd_join = {[2] = alprd_join_u32, [3] = alprd_join_u64},
};
