#include "kernels/pco_split.h"

#include "kernels/simd.h"

EDDY_INLINE uint64_t number_at(const void *numbers, size_t i, unsigned width) {
    if (width == 16)
        return ((const uint16_t *)numbers)[i];
    return width == 32 ? ((const uint32_t *)numbers)[i] : ((const uint64_t *)numbers)[i];
}

EDDY_INLINE uint64_t latent_of_float(uint64_t bits, unsigned width) {
    uint64_t top = (uint64_t)1 << (width - 1);
    return bits ^ (((0 - (bits >> (width - 1))) & (top - 1)) | top);
}

// The integer nearest to `magnitude / base`, and the bits of its product with the base. Adding a
// power of two rounds it and leaves it in the mantissa. What is too large for that, or not a
// number, counts as zero, so that the product never depends on how a CPU treats NaN.
EDDY_INLINE uint64_t nearest_multiple_f64(uint64_t *product, uint64_t magnitude, uint64_t base) {
    const uint64_t power = 0x4330000000000000;
    union {
        uint64_t bits;
        double value;
    } number = {magnitude}, factor = {base};
    number.value = number.value * (1 / factor.value) + 0x1p52;
    uint64_t whole = number.bits - power;
    whole = whole >> 52 == 0 ? whole : 0;
    number.bits = power + whole;
    number.value = (number.value - 0x1p52) * factor.value;
    *product = number.bits;
    return whole;
}

EDDY_INLINE uint64_t nearest_multiple_f32(uint64_t *product, uint32_t magnitude, uint32_t base) {
    const uint32_t power = 0x4b000000;
    union {
        uint32_t bits;
        float value;
    } number = {magnitude}, factor = {base};
    number.value = number.value * (1 / factor.value) + 0x1p23f;
    uint32_t whole = number.bits - power;
    whole = whole >> 23 == 0 ? whole : 0;
    number.bits = power + whole;
    number.value = (number.value - 0x1p23f) * factor.value;
    *product = number.bits;
    return whole;
}

EDDY_INLINE void split_float_multiples(uint64_t *restrict primary, uint64_t *restrict secondary,
                                       uint64_t base, const void *numbers, size_t count,
                                       unsigned width) {
    const uint64_t top = (uint64_t)1 << (width - 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = number_at(numbers, i, width);
        uint64_t magnitude = number & (top - 1);
        uint64_t product;
        uint64_t whole = width == 64
                             ? nearest_multiple_f64(&product, magnitude, base)
                             : nearest_multiple_f32(&product, (uint32_t)magnitude, (uint32_t)base);
        uint64_t sign = number & top;
        uint64_t error = latent_of_float(number, width) - latent_of_float(product | sign, width);
        primary[i] = latent_of_float(whole | sign, width);
        secondary[i] = (error + top) & eddy_low_bits(width);
    }
}

EDDY_INLINE void split_integer_multiples(uint64_t *restrict primary, uint64_t *restrict secondary,
                                         uint64_t base, uint64_t sign, const void *numbers,
                                         size_t count, unsigned width) {
    // Multiplying by this gives the quotient, or one less.
    uint64_t inverse = eddy_low_bits(width) / base;
    for (size_t i = 0; i < count; i++) {
        uint64_t latent = number_at(numbers, i, width) ^ sign;
        uint64_t quotient =
            width == 64 ? (uint64_t)((eddy_u128)latent * inverse >> 64) : latent * inverse >> width;
        uint64_t remainder = latent - quotient * base;
        uint64_t is_short = remainder >= base;
        primary[i] = quotient + is_short;
        secondary[i] = remainder - (base & (0 - is_short));
    }
}

EDDY_INLINE void split_width(uint64_t *restrict primary, uint64_t *restrict secondary,
                             const eddy_pco_join *join, const void *numbers, size_t count,
                             unsigned width) {
    uint64_t sign = eddy_lane_is_unsigned(join->lane) ? 0 : (uint64_t)1 << (width - 1);
    uint64_t parameter = join->parameter;
    if (join->mode == EDDY_PCO_CLASSIC && eddy_lane_is_float(join->lane)) {
        for (size_t i = 0; i < count; i++)
            primary[i] = latent_of_float(number_at(numbers, i, width), width);
    } else if (join->mode == EDDY_PCO_CLASSIC) {
        for (size_t i = 0; i < count; i++)
            primary[i] = number_at(numbers, i, width) ^ sign;
    } else if (join->mode == EDDY_PCO_INT_MULT) {
        split_integer_multiples(primary, secondary, parameter, sign, numbers, count, width);
    } else if (join->mode == EDDY_PCO_FLOAT_QUANT) {
        uint64_t low_bits = eddy_low_bits(parameter);
        for (size_t i = 0; i < count; i++) {
            uint64_t number = number_at(numbers, i, width);
            primary[i] = latent_of_float(number, width) >> parameter;
            secondary[i] = number & low_bits;
        }
    } else if (width > 16) {
        split_float_multiples(primary, secondary, parameter, numbers, count, width);
    }
}

static void split(uint64_t *primary, uint64_t *secondary, const eddy_pco_join *join,
                  const void *numbers, size_t count) {
    size_t size = eddy_lane_size(join->lane);
    if (size == 2)
        split_width(primary, secondary, join, numbers, count, 16);
    else if (size == 4)
        split_width(primary, secondary, join, numbers, count, 32);
    else
        split_width(primary, secondary, join, numbers, count, 64);
}

static void difference(uint64_t *latents, size_t count, uint64_t centre, uint64_t mask) {
    for (size_t i = 0; i + 1 < count; i++)
        latents[i] = (latents[i + 1] - latents[i] + centre) & mask;
}

const eddy_pco_split_kernels EDDY_PER_ISA(eddy_pco_split_kernels) = {
    .split = split,
    .difference = difference,
};
