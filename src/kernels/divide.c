// For magnitudes n <= 2^w and a divisor d with 2^(l-1) < d <= 2^l, n / d is n * m >> (w + l), where
// m is 2^(w+l) / d rounded up: m is then too large by less than 1, which adds less than 1 / d.
#include "kernels/divide.h"

#include "kernels/simd.h"

typedef struct reciprocal {
    uint64_t multiplier;
    unsigned bits; // The l above.
} reciprocal;

// `divisor` is at least 2.
static reciprocal reciprocal_of(uint64_t divisor, unsigned width) {
    unsigned bits = 64 - (unsigned)__builtin_clzll(divisor - 1);
    eddy_u128 power = (eddy_u128)1 << (width + bits);
    return (reciprocal){(uint64_t)((power - 1) / divisor) + 1, bits};
}

EDDY_INLINE uint32_t scale_u32(uint32_t magnitude, reciprocal by) {
    return (uint32_t)((uint64_t)magnitude * (uint32_t)by.multiplier >> 32) >> (by.bits - 1);
}

EDDY_INLINE uint64_t scale_u64(uint64_t magnitude, reciprocal by) {
    return (uint64_t)((eddy_u128)magnitude * by.multiplier >> 64) >> (by.bits - 1);
}

// Doubles hold these operands so well that truncating is exact, and they divide in vectors.
EDDY_INLINE int32_t quotient_u32(int32_t dividend, int32_t divisor) {
    return (int32_t)((double)dividend / (double)divisor);
}

EDDY_INLINE int64_t quotient_u64(int64_t dividend, int64_t divisor) {
    return dividend / divisor;
}

// Signs are masks of all ones or none, and the arithmetic is unsigned so that it may wrap.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define DEFINE_DIVISION(lane, U, S)                                                                \
    EDDY_INLINE void by_constant_##lane(U *restrict out, const U *restrict in, size_t count,       \
                                        U divisor, bool is_remainder) {                            \
        U divisor_sign = (S)divisor < 0 ? (U)-1 : 0;                                               \
        U magnitude = (divisor ^ divisor_sign) - divisor_sign;                                     \
        if (magnitude <= 1) {                                                                      \
            for (size_t i = 0; i < count; i++)                                                     \
                out[i] = is_remainder ? 0 : (in[i] ^ divisor_sign) - divisor_sign;                 \
            return;                                                                                \
        }                                                                                          \
        reciprocal by = reciprocal_of(magnitude, 8 * sizeof(U) - 1);                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            U sign = (S)in[i] < 0 ? (U)-1 : 0;                                                     \
            U quotient = scale_##lane((in[i] ^ sign) - sign, by);                                  \
            sign ^= divisor_sign;                                                                  \
            quotient = (quotient ^ sign) - sign;                                                   \
            out[i] = is_remainder ? in[i] - quotient * divisor : quotient;                         \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    EDDY_INLINE bool by_column_##lane(U *restrict out, const U *restrict left,                     \
                                      const U *restrict right, size_t count,                       \
                                      bool is_left_constant, bool is_remainder) {                  \
        U any_special = 0;                                                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            U dividend = left[is_left_constant ? 0 : i];                                           \
            U special = right[i] + 1 <= 1 ? (U)-1 : 0;                                             \
            U divisor = (right[i] & ~special) - special;                                           \
            U quotient = (U)quotient_##lane((S)dividend, (S)divisor);                              \
            out[i] =                                                                               \
                is_remainder ? dividend - quotient * divisor : (quotient ^ special) - special;     \
            any_special |= special;                                                                \
        }                                                                                          \
        return any_special != 0;                                                                   \
    }                                                                                              \
                                                                                                   \
    EDDY_INLINE bool apply_##lane(void *out, const eddy_operands *in, bool is_remainder) {         \
        if (in->is_right_constant) {                                                               \
            U divisor = *(const U *)in->right;                                                     \
            by_constant_##lane(out, in->left, in->count, divisor, is_remainder);                   \
            return divisor + 1 <= 1;                                                               \
        }                                                                                          \
        if (in->is_left_constant)                                                                  \
            return by_column_##lane(out, in->left, in->right, in->count, true, is_remainder);      \
        return by_column_##lane(out, in->left, in->right, in->count, false, is_remainder);         \
    }                                                                                              \
                                                                                                   \
    static bool divide_##lane(void *out, const eddy_operands *operands) {                          \
        return apply_##lane(out, operands, false);                                                 \
    }                                                                                              \
                                                                                                   \
    static bool remainder_##lane(void *out, const eddy_operands *operands) {                       \
        return apply_##lane(out, operands, true);                                                  \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_DIVISION(u32, uint32_t, int32_t)
DEFINE_DIVISION(u64, uint64_t, int64_t)

// Added to this double, an integer from -2^51 up to 2^51 is added to its bits, and leaves the
// exponent alone. That converts either way without the instructions that only AVX-512 has.
static const double PIVOT = 0x1.8p52;
static const uint64_t PIVOT_BITS = 0x4338000000000000;

EDDY_INLINE eddy_vec_f64 to_doubles(eddy_vec_u64 integers, eddy_vec_u64 *changed) {
    eddy_vec_u64 shifted = integers + PIVOT_BITS;
    *changed |= shifted ^ PIVOT_BITS;
    return (eddy_vec_f64)shifted - PIVOT;
}

// For magnitudes up to 2^51.
EDDY_INLINE eddy_vec_f64 toward_zero(eddy_vec_f64 values) {
#ifdef EDDY_FOR_AVX2
    return (eddy_vec_f64)_mm256_round_pd((__m256d)values, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
#else
    eddy_vec_u64 signs = (eddy_vec_u64)values >> 63 << 63;
    eddy_vec_f64 magnitudes = (eddy_vec_f64)((eddy_vec_u64)values ^ signs);
    eddy_vec_f64 nearest = magnitudes + 0x1p52 - 0x1p52;
    eddy_vec_u64 ones = (eddy_vec_u64)((eddy_vec_f64){0} + 1.0);
    nearest -= (eddy_vec_f64)((eddy_vec_u64)(nearest > magnitudes) & ones);
    return (eddy_vec_f64)((eddy_vec_u64)nearest | signs);
#endif
}

typedef struct findings {
    eddy_vec_u64 changed; // The bits of PIVOT that some operand has changed.
    eddy_vec_u64 zeros;
} findings;

// A quotient that is not whole lies over 2^-52 of itself from one that is, so truncating is exact.
EDDY_INLINE eddy_vec_u64 divide_register(findings *found, const void *left, const void *right,
                                         bool is_remainder) {
    eddy_vec_f64 dividends = to_doubles(*(const eddy_vec_u64 *)left, &found->changed);
    eddy_vec_f64 divisors = to_doubles(*(const eddy_vec_u64 *)right, &found->changed);
    found->zeros |= (eddy_vec_u64)(divisors == 0);
    eddy_vec_f64 results = toward_zero(dividends / divisors);
    if (is_remainder)
        results = dividends - results * divisors;
    return (eddy_vec_u64)(results + PIVOT) - PIVOT_BITS;
}

// A register that starts with `count` values, and then repeats the first.
EDDY_INLINE eddy_vec_u64 padded(const uint64_t *values, size_t count) {
    eddy_vec_u64 lanes = (eddy_vec_u64){0} + values[0];
    memcpy(&lanes, values, count * sizeof *values);
    return lanes;
}

EDDY_INLINE bool moderate(uint64_t *out, bool *has_zero, const eddy_operands *in,
                          bool is_remainder) {
    const size_t step = EDDY_VECTOR_BYTES / sizeof *out;
    eddy_vec_u64 firsts[2] = {padded(in->left, 1), padded(in->right, 1)};
    findings found = {0};
    divide_register(&found, &firsts[0], &firsts[1], is_remainder);
    // The first row tells whether the rest are worth a try.
    size_t rest = found.changed[0] >> 52 == 0 ? in->count : 0;
    const uint64_t *left = in->is_left_constant ? (const void *)&firsts[0] : in->left;
    const uint64_t *right = in->is_right_constant ? (const void *)&firsts[1] : in->right;
    size_t left_step = in->is_left_constant ? 0 : step;
    size_t right_step = in->is_right_constant ? 0 : step;
    for (; rest >= step; rest -= step, out += step, left += left_step, right += right_step)
        *(eddy_vec_u64 *)out = divide_register(&found, left, right, is_remainder);
    if (rest > 0) {
        eddy_vec_u64 lasts[2] = {padded(left, rest), padded(right, rest)};
        eddy_vec_u64 results = divide_register(&found, &lasts[0], &lasts[1], is_remainder);
        memcpy(out, &results, rest * sizeof *out);
    }
    *has_zero = eddy_lanes_to_bits((eddy_vec_u8)found.zeros, 1) != 0;
    return eddy_lanes_to_bits((eddy_vec_u8)(found.changed >> 52 != 0), 1) == 0;
}

static bool divide_moderate(void *out, bool *has_zero, const eddy_operands *operands) {
    return moderate(out, has_zero, operands, false);
}

static bool remainder_moderate(void *out, bool *has_zero, const eddy_operands *operands) {
    return moderate(out, has_zero, operands, true);
}

// For a negative n, rounding down gives the complement of ~n / d.
static void down(int64_t *restrict quotients, int64_t *restrict rests,
                 const int64_t *restrict values, size_t count, int64_t divisor) {
    if (divisor == 1) {
        memcpy(quotients, values, count * sizeof *values);
        memset(rests, 0, count * sizeof *rests);
        return;
    }
    reciprocal by = reciprocal_of((uint64_t)divisor, 63);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)values[i];
        uint64_t sign = 0 - (value >> 63);
        uint64_t quotient = scale_u64(value ^ sign, by) ^ sign;
        quotients[i] = (int64_t)quotient;
        rests[i] = (int64_t)(value - quotient * (uint64_t)divisor);
    }
}

const eddy_divide_kernels EDDY_PER_ISA(eddy_divide_kernels) = {
    .truncating = {{divide_u32, divide_u64}, {remainder_u32, remainder_u64}},
    .moderate = {divide_moderate, remainder_moderate},
    .down = down,
};
