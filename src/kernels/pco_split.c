#include "kernels/pco_split.h"

#include "kernels/simd.h"

enum {
    NEAR_BITS = 6,  // Latents that differ only in these are worth looking back to.
    REPEAT_BITS = 5 // The most that naming the same lookback again is taken to cost.
};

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

static void difference(uint64_t *out, const uint64_t *latents, size_t count, uint64_t centre,
                       uint64_t mask) {
    const size_t lanes = sizeof(eddy_vec_u64) / sizeof *latents;
    size_t i = 0;
    for (; i + lanes < count; i += lanes) {
        eddy_vec_u64 step =
            *(const eddy_vec_u64 *)(latents + i + 1) - *(const eddy_vec_u64 *)(latents + i);
        *(eddy_vec_u64 *)(out + i) = (step + centre) & mask;
    }
    for (; i + 1 < count; i++)
        out[i] = (latents[i + 1] - latents[i] + centre) & mask;
}

// Of a value below 2^63.
EDDY_INLINE uint64_t bit_length(uint64_t value) {
    return 63 - (unsigned)__builtin_clzll(2 * value + 1);
}

// A guess at the bits that a lookback would cost, with the lookback itself in the low 16 bits.
EDDY_INLINE uint64_t price(const uint64_t *latent, uint64_t lookback, uint64_t naming_bits) {
    uint64_t difference = *latent - *(latent - lookback);
    uint64_t distance = EDDY_MIN(difference, 0 - difference);
    return (bit_length(distance >> 1) + 2 * (distance != 0) + naming_bits) << 16 | lookback;
}

EDDY_INLINE uint64_t price_recent(uint16_t *places, uint64_t key, const uint64_t *latents,
                                  size_t index) {
    uint16_t *place = &places[key * 0x9e3779b97f4a7c15 >> (64 - EDDY_PCO_RECENT_LOG)];
    uint64_t lookback = index - *place;
    *place = (uint16_t)index;
    return price(latents + index, lookback, bit_length(lookback));
}

// The candidates are the neighbour, the last longer lookback used, and two from the hash tables.
static void find_lookbacks(uint64_t *restrict lookbacks, uint64_t *restrict differences,
                           eddy_pco_recent *restrict recent, const uint64_t *latents, size_t count,
                           unsigned width) {
    uint64_t centre = (uint64_t)1 << (width - 1);
    uint64_t mask = eddy_low_bits(width);
    uint64_t repeated = 1;
    for (size_t i = 1; i < count; i++) {
        uint64_t same = price_recent(recent->places[0], latents[i], latents, i);
        uint64_t near = price_recent(recent->places[1], latents[i] >> NEAR_BITS, latents, i);
        uint64_t neighbour = price(latents + i, 1, 0);
        uint64_t again = price(latents + i, repeated, EDDY_MIN(bit_length(repeated), REPEAT_BITS));
        uint64_t best = EDDY_MIN(same, near);
        best = EDDY_MIN(best, neighbour);
        uint64_t lookback = (uint16_t)EDDY_MIN(best, again);
        repeated = lookback > 1 ? lookback : repeated;
        lookbacks[i - 1] = lookback;
        differences[i - 1] = (latents[i] - latents[i - lookback] + centre) & mask;
    }
}

const eddy_pco_split_kernels EDDY_PER_ISA(eddy_pco_split_kernels) = {
    .split = split,
    .difference = difference,
    .find_lookbacks = find_lookbacks,
};
