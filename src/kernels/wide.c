#include "kernels/wide.h"

#include "kernels/simd.h"

enum {
    ROWS_PER_REGISTER = EDDY_VECTOR_BYTES / sizeof(uint64_t), // Of low halves, or of high ones.
    PAIR_BYTES = 2 * EDDY_VECTOR_BYTES
};

#if EDDY_VECTOR_BYTES == 64
#define LOW_HALVES 0, 2, 4, 6, 8, 10, 12, 14
#define HIGH_HALVES 1, 3, 5, 7, 9, 11, 13, 15
#define FIRST_ROWS 0, 8, 1, 9, 2, 10, 3, 11
#define LAST_ROWS 4, 12, 5, 13, 6, 14, 7, 15
#elif EDDY_VECTOR_BYTES == 32
// AVX2 is slow to move lanes between the halves of a register, so the middle rows trade places.
#define LOW_HALVES 0, 4, 2, 6
#define HIGH_HALVES 1, 5, 3, 7
#define FIRST_ROWS LOW_HALVES
#define LAST_ROWS HIGH_HALVES
#else
#define LOW_HALVES 0, 2
#define HIGH_HALVES 1, 3
#define FIRST_ROWS LOW_HALVES
#define LAST_ROWS HIGH_HALVES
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

EDDY_INLINE void store_halves(uint8_t *out, eddy_vec_u64 low, eddy_vec_u64 high) {
    *(eddy_vec_u64 *)out = __builtin_shufflevector(low, high, FIRST_ROWS);
    *(eddy_vec_u64 *)(out + EDDY_VECTOR_BYTES) = __builtin_shufflevector(low, high, LAST_ROWS);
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

// What the results so far have in them: their bits that differ from their sign, and in the top bit
// of `wrapped`, overflow.
typedef struct sum_survey {
    eddy_vec_u64 low;
    eddy_vec_u64 high;
    eddy_vec_u64 wrapped;
} sum_survey;

EDDY_INLINE void sum_pair(uint8_t *out, sum_survey *seen, const uint8_t *left, const uint8_t *right,
                          bool is_difference) {
    halves a = load_halves(left), b = load_halves(right);
    eddy_vec_u64 a_high = (eddy_vec_u64)a.high, b_high = (eddy_vec_u64)b.high;
    eddy_vec_u64 low = is_difference ? a.low - b.low : a.low + b.low;
    // A comparison gives -1 for each carry.
    eddy_vec_u64 high = is_difference ? a_high - b_high + (eddy_vec_u64)(a.low < b.low)
                                      : a_high + b_high - (eddy_vec_u64)(low < a.low);
    eddy_vec_u64 sign = (eddy_vec_u64)((eddy_vec_i64)high < 0);
    seen->low |= low ^ sign;
    seen->high |= high ^ sign;
    seen->wrapped |= (a_high ^ high) & (b_high ^ (is_difference ? a_high : high));
    store_halves(out, low, high);
}

static unsigned bits_seen(const sum_survey *seen) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < ROWS_PER_REGISTER; i++) {
        low |= seen->low[i];
        high |= seen->high[i] | (seen->wrapped[i] >> 63 << 63);
    }
    if (high != 0)
        return 128 - (unsigned)__builtin_clzll(high);
    return low != 0 ? 64 - (unsigned)__builtin_clzll(low) : 0;
}

// The rest of the pair repeats the first value, so that it adds nothing to the survey.
static const uint8_t *pad(uint8_t out[PAIR_BYTES], const uint8_t *values, size_t bytes) {
    repeat(out, values);
    return memcpy(out, values, bytes);
}

EDDY_INLINE unsigned sum(uint8_t *out, const eddy_operands *operands, bool is_difference) {
    uint8_t copies[2][PAIR_BYTES];
    const uint8_t *left = operands->left, *right = operands->right;
    if (operands->is_left_constant)
        left = pad(copies[0], left, 0);
    if (operands->is_right_constant)
        right = pad(copies[1], right, 0);
    size_t left_stride = operands->is_left_constant ? 0 : PAIR_BYTES;
    size_t right_stride = operands->is_right_constant ? 0 : PAIR_BYTES;
    sum_survey seen = {0};
    size_t rest = operands->count * sizeof(eddy_i128);
    for (; rest >= PAIR_BYTES; rest -= PAIR_BYTES, out += PAIR_BYTES) {
        sum_pair(out, &seen, left, right, is_difference);
        left += left_stride;
        right += right_stride;
    }
    if (rest > 0) {
        uint8_t last[3][PAIR_BYTES];
        sum_pair(last[2], &seen, pad(last[0], left, rest), pad(last[1], right, rest),
                 is_difference);
        memcpy(out, last[2], rest);
    }
    return bits_seen(&seen);
}

static unsigned add(void *out, const eddy_operands *operands) {
    return sum(out, operands, false);
}

static unsigned subtract(void *out, const eddy_operands *operands) {
    return sum(out, operands, true);
}

const eddy_wide_kernels EDDY_PER_ISA(eddy_wide_kernels) = {
    .equal = equal,
    .less = less,
    .sum = {add, subtract},
};
