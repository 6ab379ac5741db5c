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
    .down = down,
};
