#include "kernels/arithmetic.h"

#include "kernels/simd.h"

// Computes one register of results, and sets bits in `*trouble` for the rows that went wrong.
typedef eddy_vec_u8 step(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 *trouble);

EDDY_INLINE eddy_vec_u8 broadcast(const void *value, size_t size) {
    if (size == 1)
        return (eddy_vec_u8){0} + *(const uint8_t *)value;
    if (size == 2)
        return (eddy_vec_u8)((eddy_vec_u16){0} + eddy_load_u16(value));
    if (size == 4)
        return (eddy_vec_u8)((eddy_vec_u32){0} + eddy_load_u32(value));
    return (eddy_vec_u8)((eddy_vec_u64){0} + eddy_load_u64(value));
}

// The rest of the register repeats the first value, so that it adds no trouble of its own.
EDDY_INLINE eddy_vec_u8 load_tail(const uint8_t *values, size_t bytes, size_t size) {
    eddy_vec_u8 lanes = broadcast(values, size);
    memcpy(&lanes, values, bytes);
    return lanes;
}

// A constant is read from a register's worth of copies with a stride of zero, so that one loop
// serves every shape. Returns whether there was trouble in the bits that `trouble_mask` has.
EDDY_INLINE bool apply(void *out, const eddy_operands *operands, size_t size, step *compute,
                       uint64_t trouble_mask) {
    if (operands->count == 0)
        return false;
    eddy_vec_u8 first_left = broadcast(operands->left, size);
    eddy_vec_u8 first_right = broadcast(operands->right, size);
    const uint8_t *left = operands->is_left_constant ? (const void *)&first_left : operands->left;
    const uint8_t *right =
        operands->is_right_constant ? (const void *)&first_right : operands->right;
    size_t left_stride = operands->is_left_constant ? 0 : EDDY_VECTOR_BYTES;
    size_t right_stride = operands->is_right_constant ? 0 : EDDY_VECTOR_BYTES;

    eddy_vec_u8 *results = out;
    eddy_vec_u8 trouble = {0};
    size_t registers = operands->count * size / EDDY_VECTOR_BYTES;
    size_t rest = operands->count * size % EDDY_VECTOR_BYTES;
#pragma GCC unroll 2
    for (size_t i = 0; i < registers; i++) {
        results[i] = compute(*(const eddy_vec_u8 *)left, *(const eddy_vec_u8 *)right, &trouble);
        left += left_stride;
        right += right_stride;
    }
    if (rest > 0) {
        eddy_vec_u8 last =
            compute(load_tail(left, rest, size), load_tail(right, rest, size), &trouble);
        memcpy(results + registers, &last, rest);
    }
    trouble &= broadcast(&trouble_mask, size);
    return trouble_mask != 0 && eddy_lanes_to_bits((eddy_vec_u8)(trouble != 0), 1) != 0;
}

#define DEFINE_PLAIN(name, lane, T, sign)                                                          \
    EDDY_INLINE eddy_vec_u8 name##_step_##lane(eddy_vec_u8 left, eddy_vec_u8 right,                \
                                               eddy_vec_u8 *trouble) {                             \
        (void)trouble;                                                                             \
        return (eddy_vec_u8)((eddy_vec_##lane)left sign(eddy_vec_##lane) right);                   \
    }                                                                                              \
    static void name##_##lane(void *out, const eddy_operands *operands) {                          \
        apply(out, operands, sizeof(T), name##_step_##lane, 0);                                    \
    }

#define DEFINE_RING(lane, T)                                                                       \
    DEFINE_PLAIN(add, lane, T, +)                                                                  \
    DEFINE_PLAIN(subtract, lane, T, -)                                                             \
    DEFINE_PLAIN(multiply, lane, T, *)

EDDY_FOR_EACH_UINT(DEFINE_RING)
DEFINE_RING(f32, float)
DEFINE_RING(f64, double)
DEFINE_PLAIN(divide, f32, float, /)
DEFINE_PLAIN(divide, f64, double, /)

// Each of these leaves the top bit of a lane set where it overflowed, whatever the lane's width.

EDDY_INLINE eddy_vec_u8 add_unsigned(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 sum) {
    return (left & right) | ((left | right) & ~sum);
}

EDDY_INLINE eddy_vec_u8 add_signed(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 sum) {
    return (left ^ sum) & (right ^ sum);
}

EDDY_INLINE eddy_vec_u8 subtract_unsigned(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 rest) {
    return (~left & right) | ((~left | right) & rest);
}

EDDY_INLINE eddy_vec_u8 subtract_signed(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 rest) {
    return (left ^ right) & (left ^ rest);
}

#define DEFINE_CHECKED(name, kind, lane, T)                                                        \
    EDDY_INLINE eddy_vec_u8 name##_##kind##_step_##lane(eddy_vec_u8 left, eddy_vec_u8 right,       \
                                                        eddy_vec_u8 *trouble) {                    \
        eddy_vec_u8 result = name##_step_##lane(left, right, trouble);                             \
        *trouble |= name##_##kind(left, right, result);                                            \
        return result;                                                                             \
    }                                                                                              \
    static bool name##_##kind##_##lane(void *out, const eddy_operands *operands) {                 \
        uint64_t top_bit = (uint64_t)1 << (8 * sizeof(T) - 1);                                     \
        return apply(out, operands, sizeof(T), name##_##kind##_step_##lane, top_bit);              \
    }

#define DEFINE_ALL_CHECKED(lane, T)                                                                \
    DEFINE_CHECKED(add, unsigned, lane, T)                                                         \
    DEFINE_CHECKED(add, signed, lane, T)                                                           \
    DEFINE_CHECKED(subtract, unsigned, lane, T)                                                    \
    DEFINE_CHECKED(subtract, signed, lane, T)

EDDY_FOR_EACH_UINT(DEFINE_ALL_CHECKED)

// For lanes that fit 32 signed bits: one instruction, where a full product takes three or more.
EDDY_INLINE eddy_vec_u8 multiply_halves(eddy_vec_u8 left, eddy_vec_u8 right) {
#if defined(EDDY_FOR_AVX512)
    return (eddy_vec_u8)_mm512_mul_epi32((__m512i)left, (__m512i)right);
#elif defined(EDDY_FOR_AVX2)
    return (eddy_vec_u8)_mm256_mul_epi32((__m256i)left, (__m256i)right);
#elif defined(EDDY_FOR_NEON)
    return (eddy_vec_u8)vmull_s32(vmovn_s64((int64x2_t)left), vmovn_s64((int64x2_t)right));
#else
    return multiply_step_u64(left, right, NULL);
#endif
}

EDDY_INLINE eddy_vec_u8 small_unsigned_step(eddy_vec_u8 left, eddy_vec_u8 right,
                                            eddy_vec_u8 *trouble) {
    *trouble |= left | right;
    return multiply_halves(left, right);
}

EDDY_INLINE eddy_vec_u8 small_signed_step(eddy_vec_u8 left, eddy_vec_u8 right,
                                          eddy_vec_u8 *trouble) {
    uint64_t bias = (uint64_t)1 << 31;
    *trouble |= (eddy_vec_u8)(((eddy_vec_u64)left + bias) | ((eddy_vec_u64)right + bias));
    return multiply_halves(left, right);
}

static bool multiply_small_unsigned(void *out, const eddy_operands *operands) {
    return apply(out, operands, 8, small_unsigned_step, ~eddy_low_bits(31));
}

static bool multiply_small_signed(void *out, const eddy_operands *operands) {
    return apply(out, operands, 8, small_signed_step, ~eddy_low_bits(32));
}

static unsigned bit_length(uint64_t value) {
    return value == 0 ? 0 : 64 - (unsigned)__builtin_clzll(value);
}

// A signed value's magnitude ends at the highest bit that differs from the one above it.
#define DEFINE_MAGNITUDE(lane, T)                                                                  \
    static unsigned magnitude_##lane(const T *values, size_t count, bool is_signed) {              \
        T seen = 0;                                                                                \
        if (is_signed) {                                                                           \
            for (size_t i = 0; i < count; i++)                                                     \
                seen |= (T)(values[i] ^ (T)(values[i] + values[i]));                               \
            return bit_length(seen >> 1);                                                          \
        }                                                                                          \
        for (size_t i = 0; i < count; i++)                                                         \
            seen |= values[i];                                                                     \
        return bit_length(seen);                                                                   \
    }
EDDY_FOR_EACH_UINT(DEFINE_MAGNITUDE)

EDDY_INLINE unsigned magnitude_wide(const uint64_t *limbs, size_t count, unsigned width) {
    uint64_t seen[4] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t sign = 0 - (limbs[i * width + width - 1] >> 63);
        for (unsigned k = 0; k < width; k++)
            seen[k] |= limbs[i * width + k] ^ sign;
    }
    unsigned top = width - 1;
    while (top > 0 && seen[top] == 0)
        top--;
    return 64 * top + bit_length(seen[top]);
}

static unsigned magnitude(const void *values, eddy_lane lane, size_t count) {
    bool is_signed = !eddy_lane_is_unsigned(lane);
    switch (eddy_lane_size(lane)) {
    case 1:
        return magnitude_u8(values, count, is_signed);
    case 2:
        return magnitude_u16(values, count, is_signed);
    case 4:
        return magnitude_u32(values, count, is_signed);
    case 8:
        return magnitude_u64(values, count, is_signed);
    case 16:
        return magnitude_wide(values, count, 2);
    default:
        return magnitude_wide(values, count, 4);
    }
}

#define EACH_WIDTH(name) name##_u8, name##_u16, name##_u32, name##_u64

const eddy_arithmetic_kernels EDDY_PER_ISA(eddy_arithmetic_kernels) = {
    .wrapping = {{EACH_WIDTH(add)}, {EACH_WIDTH(subtract)}, {EACH_WIDTH(multiply)}},
    .checked = {{EACH_WIDTH(add_unsigned), EACH_WIDTH(add_signed)},
                {EACH_WIDTH(subtract_unsigned), EACH_WIDTH(subtract_signed)}},
    .multiply_small = {multiply_small_unsigned, multiply_small_signed},
    .floating = {{add_f32, add_f64},
                 {subtract_f32, subtract_f64},
                 {multiply_f32, multiply_f64},
                 {divide_f32, divide_f64}},
    .magnitude = magnitude,
};
