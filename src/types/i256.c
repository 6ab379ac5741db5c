#include "types/i256.h"

#include <math.h>

// In this file a "magnitude" is an eddy_i256 read as unsigned, so that of the least value fits.
static eddy_i256 magnitude_of(eddy_i256 value) {
    return eddy_i256_is_negative(value) ? eddy_i256_negate(value) : value;
}

static int limbs_used(eddy_i256 magnitude) {
    int count = 4;
    while (count > 0 && magnitude.limbs[count - 1] == 0)
        count--;
    return count;
}

static int bits_used(eddy_i256 magnitude) {
    int count = limbs_used(magnitude);
    return count == 0 ? 0 : 64 * count - __builtin_clzll(magnitude.limbs[count - 1]);
}

// `bits` is less than 256.
static eddy_i256 shift_left(eddy_i256 value, int bits) {
    eddy_i256 out = {{0}};
    int whole = bits / 64;
    int part = bits % 64;
    for (int i = whole; i < 4; i++) {
        out.limbs[i] = value.limbs[i - whole] << part;
        if (part > 0 && i > whole)
            out.limbs[i] |= value.limbs[i - whole - 1] >> (64 - part);
    }
    return out;
}

// Returns whether it borrowed, which is whether `left` was the lesser magnitude.
static bool subtract_magnitudes(eddy_i256 *out, eddy_i256 left, eddy_i256 right) {
    uint64_t borrow = 0;
    for (int i = 0; i < 4; i++) {
        eddy_u128 difference = (eddy_u128)left.limbs[i] - right.limbs[i] - borrow;
        out->limbs[i] = (uint64_t)difference;
        borrow = (uint64_t)(difference >> 127);
    }
    return borrow != 0;
}

eddy_i256 eddy_i256_load(const void *values, eddy_lane lane, size_t index) {
    const uint8_t *from = (const uint8_t *)values + (index << eddy_lane_log2(lane));
    switch (lane) {
    case EDDY_LANE_U8:
        return eddy_i256_of(*from);
    case EDDY_LANE_U16:
        return eddy_i256_of(eddy_load_u16(from));
    case EDDY_LANE_U32:
        return eddy_i256_of(eddy_load_u32(from));
    case EDDY_LANE_U64:
        return eddy_i256_of(eddy_load_u64(from));
    case EDDY_LANE_I8:
        return eddy_i256_of((int8_t)*from);
    case EDDY_LANE_I16:
        return eddy_i256_of((int16_t)eddy_load_u16(from));
    case EDDY_LANE_I32:
        return eddy_i256_of((int32_t)eddy_load_u32(from));
    case EDDY_LANE_I64:
        return eddy_i256_of((int64_t)eddy_load_u64(from));
    case EDDY_LANE_I128:
        return eddy_i256_from_bytes((eddy_bytes){from, 16});
    default:
        return eddy_i256_from_bytes((eddy_bytes){from, 32});
    }
}

eddy_i256 eddy_i256_from_bytes(eddy_bytes bytes) {
    eddy_i256 value;
    memset(&value, bytes.data[bytes.size - 1] & 0x80 ? 0xff : 0, sizeof value);
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

bool eddy_i256_add(eddy_i256 *out, eddy_i256 left, eddy_i256 right) {
    eddy_u128 carry = 0;
    for (int i = 0; i < 4; i++) {
        carry += (eddy_u128)left.limbs[i] + right.limbs[i];
        out->limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
    return ((out->limbs[3] ^ left.limbs[3]) & (out->limbs[3] ^ right.limbs[3])) >> 63;
}

bool eddy_i256_subtract(eddy_i256 *out, eddy_i256 left, eddy_i256 right) {
    subtract_magnitudes(out, left, right);
    return ((left.limbs[3] ^ right.limbs[3]) & (out->limbs[3] ^ left.limbs[3])) >> 63;
}

bool eddy_i256_multiply(eddy_i256 *out, eddy_i256 left, eddy_i256 right) {
    bool is_negative = eddy_i256_is_negative(left) != eddy_i256_is_negative(right);
    left = magnitude_of(left);
    right = magnitude_of(right);
    uint64_t product[8] = {0};
    for (int i = 0, count = limbs_used(right); i < count; i++) {
        eddy_u128 carry = 0;
        for (int j = 0; j < 4; j++) {
            carry += (eddy_u128)right.limbs[i] * left.limbs[j] + product[i + j];
            product[i + j] = (uint64_t)carry;
            carry >>= 64;
        }
        product[i + 4] = (uint64_t)carry;
    }
    eddy_i256 low = {{product[0], product[1], product[2], product[3]}};
    *out = is_negative ? eddy_i256_negate(low) : low;
    if ((product[4] | product[5] | product[6] | product[7]) != 0)
        return true;
    return limbs_used(low) > 0 && eddy_i256_is_negative(*out) != is_negative;
}

eddy_i256 eddy_i256_negate(eddy_i256 value) {
    eddy_i256 out;
    subtract_magnitudes(&out, eddy_i256_of(0), value);
    return out;
}

// Both of these leave the remainder in `*rest`, which holds the dividend.
static eddy_i256 divide_by_limb(eddy_i256 *rest, uint64_t divisor) {
    eddy_i256 quotient = {{0}};
    uint64_t carry = 0;
    for (int i = limbs_used(*rest) - 1; i >= 0; i--) {
        eddy_u128 part = (eddy_u128)carry << 64 | rest->limbs[i];
        quotient.limbs[i] = (uint64_t)(part / divisor);
        carry = (uint64_t)part - quotient.limbs[i] * divisor;
    }
    *rest = eddy_i256_of(carry);
    return quotient;
}

static eddy_i256 divide_by_bits(eddy_i256 *rest, eddy_i256 divisor) {
    eddy_i256 quotient = {{0}};
    for (int bit = bits_used(*rest) - bits_used(divisor); bit >= 0; bit--) {
        eddy_i256 reduced;
        if (!subtract_magnitudes(&reduced, *rest, shift_left(divisor, bit))) {
            *rest = reduced;
            quotient.limbs[bit / 64] |= (uint64_t)1 << (bit % 64);
        }
    }
    return quotient;
}

eddy_i256 eddy_i256_divide(eddy_i256 dividend, eddy_i256 divisor, eddy_i256 *remainder) {
    eddy_i256 rest = magnitude_of(dividend);
    eddy_i256 by = magnitude_of(divisor);
    eddy_i256 quotient =
        limbs_used(by) == 1 ? divide_by_limb(&rest, by.limbs[0]) : divide_by_bits(&rest, by);
    if (remainder != NULL)
        *remainder = eddy_i256_is_negative(dividend) ? eddy_i256_negate(rest) : rest;
    bool is_negative = eddy_i256_is_negative(dividend) != eddy_i256_is_negative(divisor);
    return is_negative ? eddy_i256_negate(quotient) : quotient;
}

const uint64_t EDDY_POWERS_OF_TEN[20] = {1u,
                                         10u,
                                         100u,
                                         1000u,
                                         10000u,
                                         100000u,
                                         1000000u,
                                         10000000u,
                                         100000000u,
                                         1000000000u,
                                         10000000000u,
                                         100000000000u,
                                         1000000000000u,
                                         10000000000000u,
                                         100000000000000u,
                                         1000000000000000u,
                                         10000000000000000u,
                                         100000000000000000u,
                                         1000000000000000000u,
                                         10000000000000000000u};

eddy_i256 eddy_i256_power_of_ten(unsigned exponent) {
    eddy_i256 power = eddy_i256_of(EDDY_POWERS_OF_TEN[exponent % 19]);
    for (; exponent >= 19; exponent -= 19) {
        eddy_u128 carry = 0;
        for (int i = 0; i < 4; i++) {
            carry += (eddy_u128)power.limbs[i] * EDDY_POWERS_OF_TEN[19];
            power.limbs[i] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return power;
}

bool eddy_i256_fits_precision(eddy_i256 value, unsigned precision) {
    eddy_i256 magnitude = magnitude_of(value);
    if (bits_used(magnitude) <= 3 * (int)precision)
        return true; // Below 8^precision.
    eddy_i256 difference;
    return subtract_magnitudes(&difference, magnitude, eddy_i256_power_of_ten(precision));
}

bool eddy_i256_fits_lane(eddy_i256 value, eddy_lane lane) {
    if (lane == EDDY_LANE_I256)
        return true;
    if (!eddy_i256_fits_i128(value))
        return false;
    eddy_i128 low = eddy_i256_low(value);
    return lane == EDDY_LANE_I128 || (low >= eddy_lane_min(lane) && low <= eddy_lane_max(lane));
}

double eddy_i256_to_double(eddy_i256 value) {
    if (eddy_i256_fits_i128(value))
        return (double)eddy_i256_low(value);
    eddy_i256 magnitude = magnitude_of(value);
    int bits = bits_used(magnitude);
    eddy_i256 top = shift_left(magnitude, 256 - bits);
    // The lowest bit stands for all that are dropped, so that there is only one rounding.
    uint64_t is_inexact = (top.limbs[0] | top.limbs[1] | top.limbs[2]) != 0;
    double result = ldexp((double)(top.limbs[3] | is_inexact), bits - 64);
    return eddy_i256_is_negative(value) ? -result : result;
}
