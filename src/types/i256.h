// 256-bit integers, for the widest decimals.
#pragma once

#include "types/lane.h"

// Two's complement, least significant limb first. A value that fits a narrower lane can therefore
// be read from the same address as that lane.
typedef struct eddy_i256 {
    uint64_t limbs[4];
} eddy_i256;

enum {
    EDDY_MAX_PRECISION = 76
};

#define EDDY_I256_MIN ((eddy_i256){{0, 0, 0, (uint64_t)1 << 63}})
#define EDDY_I256_MAX ((eddy_i256){{UINT64_MAX, UINT64_MAX, UINT64_MAX, INT64_MAX}})

static inline eddy_i256 eddy_i256_of(eddy_i128 value) {
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return (eddy_i256){{(uint64_t)value, (uint64_t)((eddy_u128)value >> 64), sign, sign}};
}

static inline bool eddy_i256_is_negative(eddy_i256 value) {
    return value.limbs[3] >> 63;
}

// The low 128 bits.
static inline eddy_i128 eddy_i256_low(eddy_i256 value) {
    return (eddy_i128)((eddy_u128)value.limbs[1] << 64 | value.limbs[0]);
}

static inline bool eddy_i256_fits_i128(eddy_i256 value) {
    uint64_t sign = 0 - (value.limbs[1] >> 63);
    return value.limbs[2] == sign && value.limbs[3] == sign;
}

// Negative, zero or positive.
static inline int eddy_i256_compare(eddy_i256 left, eddy_i256 right) {
    if (left.limbs[3] != right.limbs[3])
        return (int64_t)left.limbs[3] < (int64_t)right.limbs[3] ? -1 : 1;
    for (int i = 2; i >= 0; i--) {
        if (left.limbs[i] != right.limbs[i])
            return left.limbs[i] < right.limbs[i] ? -1 : 1;
    }
    return 0;
}

// Item `index` of values in any integer lane.
eddy_i256 eddy_i256_load(const void *values, eddy_lane lane, size_t index);

// Sign-extends 1 to 32 little-endian bytes.
eddy_i256 eddy_i256_from_bytes(eddy_bytes bytes);

// Each returns true on overflow, and then leaves the wrapped result.
bool eddy_i256_add(eddy_i256 *out, eddy_i256 left, eddy_i256 right);
bool eddy_i256_subtract(eddy_i256 *out, eddy_i256 left, eddy_i256 right);
bool eddy_i256_multiply(eddy_i256 *out, eddy_i256 left, eddy_i256 right);

// Wraps at the least value.
eddy_i256 eddy_i256_negate(eddy_i256 value);

// Truncates toward zero. `divisor` is not 0; `remainder` may be NULL.
eddy_i256 eddy_i256_divide(eddy_i256 dividend, eddy_i256 divisor, eddy_i256 *remainder);

// Those that fit in 64 bits.
extern const uint64_t EDDY_POWERS_OF_TEN[20];

// `exponent` is at most EDDY_MAX_PRECISION.
eddy_i256 eddy_i256_power_of_ten(unsigned exponent);

// Whether the value has at most `precision` digits.
bool eddy_i256_fits_precision(eddy_i256 value, unsigned precision);

// Whether an integer lane holds the value.
bool eddy_i256_fits_lane(eddy_i256 value, eddy_lane lane);

// The nearest double.
double eddy_i256_to_double(eddy_i256 value);
