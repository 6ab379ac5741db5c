#include "kernels/pco_join.h"

#include "kernels/simd.h"
#include "types/half.h"

// Each of these gives the bits of `whole * base`, where `whole` counts the floats with an integer
// value: one by one as far as every integer is a float, and from there through all floats.
EDDY_INLINE uint16_t multiply_u16(uint16_t whole, uint16_t sign, uint16_t base) {
    const uint16_t exact = 1 << 11;
    uint16_t bits =
        whole < exact ? eddy_half_from_double(whole) : (uint16_t)(0x6800 + whole - exact);
    return eddy_half_from_double(eddy_half_to_float(bits ^ sign) * eddy_half_to_float(base));
}

EDDY_INLINE uint32_t multiply_u32(uint32_t whole, uint32_t sign, uint32_t base) {
    const uint32_t exact = 1 << 24;
    union {
        float value;
        uint32_t bits;
    } factor = {.bits = base}, number = {.value = (float)(int32_t)whole};
    uint32_t is_exact = 0 - (uint32_t)(whole < exact);
    number.bits = ((number.bits & is_exact) | ((0x4b800000 + whole - exact) & ~is_exact)) ^ sign;
    number.value *= factor.value;
    return number.bits;
}

// Exact below 2^53. AVX2 has no vector instruction for this, so each half is put in
// the mantissa of a power of two, and the powers are then taken away.
EDDY_INLINE double to_double(uint64_t whole) {
#ifndef EDDY_FOR_AVX2
    return (double)(int64_t)whole;
#else
    union {
        uint64_t bits;
        double value;
    } high = {0x4530000000000000 | whole >> 32}, low = {0x4330000000000000 | (whole & UINT32_MAX)};
    return (high.value - (0x1p84 + 0x1p52)) + low.value;
#endif
}

EDDY_INLINE uint64_t multiply_u64(uint64_t whole, uint64_t sign, uint64_t base) {
    const uint64_t exact = (uint64_t)1 << 53;
    union {
        double value;
        uint64_t bits;
    } factor = {.bits = base}, number = {.value = to_double(whole)};
    uint64_t is_exact = 0 - (uint64_t)(whole < exact);
    uint64_t large = 0x4340000000000000 + whole - exact;
    number.bits = ((number.bits & is_exact) | (large & ~is_exact)) ^ sign;
    number.value *= factor.value;
    return number.bits;
}

// A macro, because these loops vectorise well only in the numbers' own type `T`. `H` holds latents.
#define DEFINE_JOIN(name, T, H)                                                                    \
    /* The bits that differ between a float and its latent, given the float's sign. */             \
    EDDY_INLINE T float_flips_##name(T sign) {                                                     \
        const unsigned shift = 8 * sizeof(T) - 1;                                                  \
        return (T)((0 - (sign >> shift)) | (T)1 << shift);                                         \
    }                                                                                              \
                                                                                                   \
    EDDY_INLINE T float_of_##name(H latent) {                                                      \
        return (T)latent ^ float_flips_##name((T)~latent);                                         \
    }                                                                                              \
                                                                                                   \
    static void join_##name(T out[restrict], const eddy_pco_join *join, const H *primary,          \
                            const H *secondary, size_t count) {                                    \
        const T top = (T)1 << (8 * sizeof(T) - 1);                                                 \
        T sign = eddy_lane_is_unsigned(join->lane) ? 0 : top;                                      \
        T parameter = (T)join->parameter;                                                          \
        if (join->mode == EDDY_PCO_CLASSIC && eddy_lane_is_float(join->lane)) {                    \
            for (size_t i = 0; i < count; i++)                                                     \
                out[i] = float_of_##name(primary[i]);                                              \
        } else if (join->mode == EDDY_PCO_CLASSIC) {                                               \
            for (size_t i = 0; i < count; i++)                                                     \
                out[i] = (T)primary[i] ^ sign;                                                     \
        } else if (join->mode == EDDY_PCO_INT_MULT) {                                              \
            for (size_t i = 0; i < count; i++)                                                     \
                out[i] = (T)(primary[i] * parameter + secondary[i]) ^ sign;                        \
        } else if (join->mode == EDDY_PCO_FLOAT_QUANT) {                                           \
            H low_bits = ((H)1 << parameter) - 1;                                                  \
            for (size_t i = 0; i < count; i++) {                                                   \
                bool is_positive = (T)primary[i] >= top >> parameter;                              \
                H low = is_positive ? secondary[i] : low_bits - secondary[i];                      \
                out[i] = float_of_##name((primary[i] << parameter) + low);                         \
            }                                                                                      \
        } else {                                                                                   \
            for (size_t i = 0; i < count; i++) {                                                   \
                T signed_whole = float_of_##name(primary[i]);                                      \
                T product =                                                                        \
                    multiply_##name(signed_whole & (top - 1), signed_whole & top, parameter);      \
                H latent = product ^ float_flips_##name(product);                                  \
                out[i] = float_of_##name(latent + secondary[i] + top);                             \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_JOIN(u16, uint16_t, uint32_t)
DEFINE_JOIN(u32, uint32_t, uint32_t)
DEFINE_JOIN(u64, uint64_t, uint64_t)

static void join_any(void *out, const eddy_pco_join *join, const void *primary,
                     const void *secondary, size_t count) {
    size_t size = eddy_lane_size(join->lane);
    if (size == 2)
        join_u16(out, join, primary, secondary, count);
    else if (size == 4)
        join_u32(out, join, primary, secondary, count);
    else
        join_u64(out, join, primary, secondary, count);
}

const eddy_pco_join_kernels EDDY_PER_ISA(eddy_pco_join_kernels) = {.join = join_any};
