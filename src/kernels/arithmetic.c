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
#pragma GCC unroll 4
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

// The low half of each lane of `2 * size` bytes, extended to fill it. With `is_high`, the high
// half.
EDDY_INLINE eddy_vec_u8 extend_half(eddy_vec_u8 lanes, size_t size, bool is_high, bool is_signed) {
    int bits = 8 * (int)size;
    if (size == 1) {
        eddy_vec_u16 top = (eddy_vec_u16)lanes << (is_high ? 0 : bits);
        return is_signed ? (eddy_vec_u8)((eddy_vec_i16)top >> bits) : (eddy_vec_u8)(top >> bits);
    }
    if (size == 2) {
        eddy_vec_u32 top = (eddy_vec_u32)lanes << (is_high ? 0 : bits);
        return is_signed ? (eddy_vec_u8)((eddy_vec_i32)top >> bits) : (eddy_vec_u8)(top >> bits);
    }
    eddy_vec_u64 top = (eddy_vec_u64)lanes << (is_high ? 0 : bits);
    return is_signed ? (eddy_vec_u8)((eddy_vec_i64)top >> bits) : (eddy_vec_u8)(top >> bits);
}

// The 64-bit products of the low halves of lanes: one instruction, where a full product takes three
// or more.
EDDY_INLINE eddy_vec_u8 multiply_halves(eddy_vec_u8 left, eddy_vec_u8 right, bool is_signed) {
#if defined(EDDY_FOR_AVX512)
    return (eddy_vec_u8)(is_signed ? _mm512_mul_epi32((__m512i)left, (__m512i)right)
                                   : _mm512_mul_epu32((__m512i)left, (__m512i)right));
#elif defined(EDDY_FOR_AVX2)
    return (eddy_vec_u8)(is_signed ? _mm256_mul_epi32((__m256i)left, (__m256i)right)
                                   : _mm256_mul_epu32((__m256i)left, (__m256i)right));
#elif defined(EDDY_FOR_NEON)
    if (is_signed)
        return (eddy_vec_u8)vmull_s32(vmovn_s64((int64x2_t)left), vmovn_s64((int64x2_t)right));
    return (eddy_vec_u8)vmull_u32(vmovn_u64((uint64x2_t)left), vmovn_u64((uint64x2_t)right));
#else
    return multiply_step_u64(extend_half(left, 4, false, is_signed),
                             extend_half(right, 4, false, is_signed), NULL);
#endif
}

// Adds what makes the upper half of a lane of `2 * size` bytes zero if its value fits the lower.
EDDY_INLINE eddy_vec_u8 biased(eddy_vec_u8 lanes, size_t size, bool is_signed) {
    uint64_t bias = (uint64_t)is_signed << (8 * size - 1);
    if (size == 4)
        return add_step_u64(lanes, broadcast(&bias, 8), NULL);
    return (size == 1 ? add_step_u16 : add_step_u32)(lanes, broadcast(&bias, 2 * size), NULL);
}

// The exact products of the even or the odd lanes of `size` bytes.
EDDY_INLINE eddy_vec_u8 wide_products(eddy_vec_u8 left, eddy_vec_u8 right, size_t size, bool is_odd,
                                      bool is_signed) {
    if (size == 4)
        return multiply_halves(is_odd ? extend_half(left, 4, true, false) : left,
                               is_odd ? extend_half(right, 4, true, false) : right, is_signed);
    return (size == 1 ? multiply_step_u16
                      : multiply_step_u32)(extend_half(left, size, is_odd, is_signed),
                                           extend_half(right, size, is_odd, is_signed), NULL);
}

// Leaves bits set in any lane of a pair that overflowed.
EDDY_INLINE eddy_vec_u8 multiply_narrow(eddy_vec_u8 left, eddy_vec_u8 right, eddy_vec_u8 *trouble,
                                        size_t size, bool is_signed) {
    eddy_vec_u8 even = wide_products(left, right, size, false, is_signed);
    eddy_vec_u8 odd = wide_products(left, right, size, true, is_signed);
    uint64_t low_half = eddy_low_bits(8 * size);
    eddy_vec_u8 lows = broadcast(&low_half, 2 * size);
    *trouble |= (biased(even, size, is_signed) | biased(odd, size, is_signed)) & ~lows;
    return (even & lows) | (eddy_vec_u8)((eddy_vec_u64)(odd & lows) << (8 * size));
}

#define DEFINE_NARROW_PRODUCT(kind, lane, size, is_signed)                                         \
    EDDY_INLINE eddy_vec_u8 multiply_##kind##_step_##lane(eddy_vec_u8 left, eddy_vec_u8 right,     \
                                                          eddy_vec_u8 *trouble) {                  \
        return multiply_narrow(left, right, trouble, size, is_signed);                             \
    }                                                                                              \
    static bool multiply_##kind##_##lane(void *out, const eddy_operands *operands) {               \
        return apply(out, operands, size, multiply_##kind##_step_##lane, UINT64_MAX);              \
    }

DEFINE_NARROW_PRODUCT(unsigned, u8, 1, false)
DEFINE_NARROW_PRODUCT(unsigned, u16, 2, false)
DEFINE_NARROW_PRODUCT(unsigned, u32, 4, false)
DEFINE_NARROW_PRODUCT(signed, u8, 1, true)
DEFINE_NARROW_PRODUCT(signed, u16, 2, true)
DEFINE_NARROW_PRODUCT(signed, u32, 4, true)

EDDY_INLINE eddy_vec_u8 small_unsigned_step(eddy_vec_u8 left, eddy_vec_u8 right,
                                            eddy_vec_u8 *trouble) {
    *trouble |= left | right;
    return multiply_halves(left, right, false);
}

EDDY_INLINE eddy_vec_u8 small_signed_step(eddy_vec_u8 left, eddy_vec_u8 right,
                                          eddy_vec_u8 *trouble) {
    *trouble |= biased(left, 4, true) | biased(right, 4, true);
    return multiply_halves(left, right, true);
}

// No vector instruction checks a product of 64 bits. But most operands fit 32, and then it cannot
// overflow; the first row tells whether that is worth a try.
EDDY_INLINE bool multiply_64(uint64_t *out, const eddy_operands *operands, bool is_signed) {
    const uint64_t *left = operands->left;
    const uint64_t *right = operands->right;
    size_t count = operands->count;
    uint64_t bias = (uint64_t)is_signed << 31;
    if (count == 0 || (((*left + bias) | (*right + bias)) >> 32 == 0 &&
                       !apply(out, operands, 8, is_signed ? small_signed_step : small_unsigned_step,
                              ~eddy_low_bits(32))))
        return false;
    size_t left_stride = !operands->is_left_constant;
    size_t right_stride = !operands->is_right_constant;
    bool overflows = false;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, left += left_stride, right += right_stride) {
        if (is_signed)
            overflows |=
                __builtin_mul_overflow((int64_t)*left, (int64_t)*right, (int64_t *)&out[i]);
        else
            overflows |= __builtin_mul_overflow(*left, *right, &out[i]);
    }
    return overflows;
}

static bool multiply_unsigned_u64(void *out, const eddy_operands *operands) {
    return multiply_64(out, operands, false);
}

static bool multiply_signed_u64(void *out, const eddy_operands *operands) {
    return multiply_64(out, operands, true);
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

// The same across limbs. The lowest bit of a value is compared with the value before, and ignored.
EDDY_INLINE unsigned magnitude_wide(const uint64_t *limbs, size_t count, unsigned width) {
    enum {
        STRIDE = 8,
        PER_REGISTER = EDDY_VECTOR_BYTES / 8
    };
    eddy_vec_u64 lanes[STRIDE / PER_REGISTER] = {{0}};
    size_t total = count * width;
    size_t done = 1;
    for (; done + STRIDE <= total; done += STRIDE) {
#pragma GCC unroll 4
        for (size_t k = 0; k < STRIDE; k += PER_REGISTER) {
            eddy_vec_u64 own = *(const eddy_vec_u64 *)(limbs + done + k);
            eddy_vec_u64 below = *(const eddy_vec_u64 *)(limbs + done + k - 1);
            lanes[k / PER_REGISTER] |= own ^ ((own + own) | below >> 63);
        }
    }
    uint64_t seen[4] = {total > 0 ? limbs[0] ^ limbs[0] << 1 : 0};
    for (; done < total; done++)
        seen[done % width] |= limbs[done] ^ (limbs[done] << 1 | limbs[done - 1] >> 63);
    for (size_t k = 0; k < STRIDE; k++)
        seen[(k + 1) % width] |= lanes[k / PER_REGISTER][k % PER_REGISTER];
    seen[0] |= 1;
    unsigned top = width - 1;
    while (top > 0 && seen[top] == 0)
        top--;
    return 64 * top + bit_length(seen[top]) - 1;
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
                {EACH_WIDTH(subtract_unsigned), EACH_WIDTH(subtract_signed)},
                {EACH_WIDTH(multiply_unsigned), EACH_WIDTH(multiply_signed)}},
    .floating = {{add_f32, add_f64},
                 {subtract_f32, subtract_f64},
                 {multiply_f32, multiply_f64},
                 {divide_f32, divide_f64}},
    .magnitude = magnitude,
};
