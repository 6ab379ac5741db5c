#include "kernels/wide.h"

#include "kernels/simd.h"

enum {
    ROWS_PER_REGISTER = EDDY_VECTOR_BYTES / sizeof(uint64_t), // Of low halves, or of high ones.
    PAIR_BYTES = 2 * EDDY_VECTOR_BYTES
};

#if EDDY_VECTOR_BYTES == 64
#define LOW_HALVES 0, 2, 4, 6, 8, 10, 12, 14
#define HIGH_HALVES 1, 3, 5, 7, 9, 11, 13, 15
#elif EDDY_VECTOR_BYTES == 32
// AVX2 is slow to move lanes between the halves of a register, so the middle rows trade places.
#define LOW_HALVES 0, 4, 2, 6
#define HIGH_HALVES 1, 5, 3, 7
#else
#define LOW_HALVES 0, 2
#define HIGH_HALVES 1, 3
#endif

typedef struct halves {
    eddy_vec_u64 low;
    eddy_vec_i64 high;
} halves;

EDDY_INLINE halves load_halves(const uint8_t *values) {
    eddy_vec_u64 first = *(const eddy_vec_u64 *)values;
    eddy_vec_u64 second = *(const eddy_vec_u64 *)(values + EDDY_VECTOR_BYTES);
    return (halves){__builtin_shufflevector(first, second, LOW_HALVES),
                    (eddy_vec_i64)__builtin_shufflevector(first, second, HIGH_HALVES)};
}

EDDY_INLINE uint64_t in_row_order(uint64_t bits) {
    if (EDDY_VECTOR_BYTES != 32)
        return bits;
    uint64_t differing = (bits ^ (bits >> 1)) & 0x2222222222222222;
    return bits ^ differing ^ (differing << 1);
}

// A stride is PAIR_BYTES, or else 0 for that many bytes of one value.
EDDY_INLINE uint64_t compare_word(const uint8_t *left, size_t left_stride, const uint8_t *right,
                                  size_t right_stride, bool is_less) {
    uint64_t word = 0;
#pragma GCC unroll 16
    for (size_t row = 0; row < 64; row += ROWS_PER_REGISTER) {
        halves a = load_halves(left), b = load_halves(right);
        eddy_vec_i64 passes = (eddy_vec_i64)(a.high == b.high);
        passes &= (eddy_vec_i64)(is_less ? a.low < b.low : a.low == b.low);
        if (is_less)
            passes |= (eddy_vec_i64)(a.high < b.high);
        word |= eddy_lanes_to_bits((eddy_vec_u8)passes, sizeof(uint64_t)) << row;
        left += left_stride;
        right += right_stride;
    }
    return in_row_order(word);
}

EDDY_INLINE void compare_rows(uint64_t *out, const uint8_t *left, size_t left_stride,
                              const uint8_t *right, size_t right_stride, size_t count,
                              bool is_less) {
    for (size_t i = 0; i < count / 64; i++) {
        out[i] = compare_word(left, left_stride, right, right_stride, is_less);
        left += 64 / ROWS_PER_REGISTER * left_stride;
        right += 64 / ROWS_PER_REGISTER * right_stride;
    }
    if (count % 64 == 0)
        return;
    uint64_t last = 0;
    for (size_t row = 0; row < count % 64; row++) {
        eddy_i128 a, b;
        memcpy(&a, left + (left_stride != 0 ? row * sizeof a : 0), sizeof a);
        memcpy(&b, right + (right_stride != 0 ? row * sizeof b : 0), sizeof b);
        last |= (uint64_t)(is_less ? a < b : a == b) << row;
    }
    out[count / 64] = last;
}

static void repeat(uint8_t out[PAIR_BYTES], const void *value) {
    for (size_t at = 0; at < PAIR_BYTES; at += sizeof(eddy_i128))
        memcpy(out + at, value, sizeof(eddy_i128));
}

EDDY_INLINE void compare(uint64_t *out, const eddy_operands *operands, bool is_less) {
    uint8_t constant[PAIR_BYTES];
    size_t count = operands->count;
    if (operands->is_right_constant) {
        repeat(constant, operands->right);
        compare_rows(out, operands->left, PAIR_BYTES, constant, 0, count, is_less);
    } else if (operands->is_left_constant) {
        repeat(constant, operands->left);
        compare_rows(out, constant, 0, operands->right, PAIR_BYTES, count, is_less);
    } else {
        compare_rows(out, operands->left, PAIR_BYTES, operands->right, PAIR_BYTES, count, is_less);
    }
}

static void equal(uint64_t *out, const eddy_operands *operands) {
    compare(out, operands, false);
}

static void less(uint64_t *out, const eddy_operands *operands) {
    compare(out, operands, true);
}

const eddy_wide_kernels EDDY_PER_ISA(eddy_wide_kernels) = {.equal = equal, .less = less};
