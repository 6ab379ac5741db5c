#include "kernels/compare.h"

#include "kernels/masks.h"

// Compares one register of each side, giving lanes of all ones or all zeros.
typedef eddy_vec_u8 test(const void *left, const void *right);

EDDY_INLINE uint64_t compare_word(const uint8_t *left, const uint8_t *right, size_t size,
                                  test *passes) {
    uint64_t word = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < 64; row += EDDY_VECTOR_BYTES) {
        eddy_vec_u8 masks[8] = {{0}};
#pragma GCC unroll 8
        for (size_t i = 0; i < size; i++) {
            size_t at = row * size + i * EDDY_VECTOR_BYTES;
            masks[i] = passes(left + at, right + at);
        }
        word |= eddy_masks_to_bits(masks, size) << row;
    }
    return word;
}

EDDY_INLINE void compare(uint64_t *out, const uint8_t *left, const uint8_t *right, size_t count,
                         size_t size, test *passes) {
    size_t words = count / 64;
    for (size_t i = 0; i < words; i++)
        out[i] = compare_word(left + 64 * i * size, right + 64 * i * size, size, passes);
    if (count % 64 == 0)
        return;
    uint64_t last_left[64], last_right[64];
    memset(last_left, 0, 64 * size);
    memset(last_right, 0, 64 * size);
    memcpy(last_left, left + 64 * words * size, count % 64 * size);
    memcpy(last_right, right + 64 * words * size, count % 64 * size);
    out[words] = compare_word((uint8_t *)last_left, (uint8_t *)last_right, size, passes);
}

// `outcome` is an expression of the registers `a` and `b`.
#define DEFINE_COMPARE(name, lane, outcome)                                                        \
    EDDY_INLINE eddy_vec_u8 test_##name##_##lane(const void *left, const void *right) {            \
        eddy_vec_##lane a = *(const eddy_vec_##lane *)left;                                        \
        eddy_vec_##lane b = *(const eddy_vec_##lane *)right;                                       \
        return (eddy_vec_u8)(outcome);                                                             \
    }                                                                                              \
    static void name##_##lane(uint64_t *out, const void *left, const void *right, size_t count) {  \
        compare(out, left, right, count, sizeof((eddy_vec_##lane){0}[0]), test_##name##_##lane);   \
    }

#define DEFINE_INTEGERS(bits)                                                                      \
    DEFINE_COMPARE(equal, u##bits, a == b)                                                         \
    DEFINE_COMPARE(less, u##bits, a < b)                                                           \
    DEFINE_COMPARE(less, i##bits, a < b)

// Only a NaN differs from itself.
#define DEFINE_FLOATS(lane)                                                                        \
    DEFINE_COMPARE(equal, lane, (a == b) | ((a != a) & (b != b)))                                  \
    DEFINE_COMPARE(less, lane, ~(a >= b) & (a == a))

DEFINE_INTEGERS(8)
DEFINE_INTEGERS(16)
DEFINE_INTEGERS(32)
DEFINE_INTEGERS(64)
DEFINE_FLOATS(f32) // NOLINT(misc-redundant-expression)
DEFINE_FLOATS(f64) // NOLINT(misc-redundant-expression)

const eddy_compare_kernels EDDY_PER_ISA(eddy_compare_kernels) = {
    .equal = {equal_u8, equal_u16, equal_u32, equal_u64, equal_u8, equal_u16, equal_u32, equal_u64,
              NULL, equal_f32, equal_f64},
    .less = {less_u8, less_u16, less_u32, less_u64, less_i8, less_i16, less_i32, less_i64, NULL,
             less_f32, less_f64},
};
