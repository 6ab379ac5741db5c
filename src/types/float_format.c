// Printing floats in the fewest digits.
//
// The choice of digits is Giulietti's Schubfach: scale the interval that rounds to the float by a
// power of ten that leaves it one to ten wide, so that only four candidates remain. The scaling
// here is exact and needs no large table: one multiplication from about 1e-11 to 1e17, long
// arithmetic outside that.
#include "types/number_text.h"

enum {
    MAX_FIVES = 27, // The greatest power of five in 64 bits.
    MAX_LIMBS = 16  // Room for 5^324, or for 2^680, times 64 bits.
};

typedef struct long_integer {
    uint64_t limbs[MAX_LIMBS];
    int count;
} long_integer;

typedef struct decimal_float {
    uint64_t digits;
    int exponent;
} decimal_float;

static void multiply(long_integer *value, uint64_t factor) {
    eddy_u128 carry = 0;
    for (int i = 0; i < value->count; i++) {
        carry += (eddy_u128)value->limbs[i] * factor;
        value->limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
    if (carry != 0)
        value->limbs[value->count++] = (uint64_t)carry;
}

// Returns whether there was a remainder.
static bool divide(long_integer *value, uint64_t divisor) {
    uint64_t rest = 0;
    for (int i = value->count - 1; i >= 0; i--) {
        eddy_u128 part = (eddy_u128)rest << 64 | value->limbs[i];
        value->limbs[i] = (uint64_t)(part / divisor);
        rest = (uint64_t)part - value->limbs[i] * divisor;
    }
    if (value->count > 1 && value->limbs[value->count - 1] == 0)
        value->count--;
    return rest != 0;
}

static uint64_t scale_slowly(uint64_t value, int twos, int fives) {
    long_integer result = {{value}, 1};
    bool is_inexact = false;
    for (int left = fives; left > 0; left -= MAX_FIVES)
        multiply(&result, eddy_power_of_five(EDDY_MIN(left, MAX_FIVES)));
    for (int left = twos; left > 0; left -= 63)
        multiply(&result, (uint64_t)1 << EDDY_MIN(left, 63));
    for (int left = -fives; left > 0; left -= MAX_FIVES)
        is_inexact |= divide(&result, eddy_power_of_five(EDDY_MIN(left, MAX_FIVES)));
    for (int left = -twos; left > 0; left -= 63)
        is_inexact |= divide(&result, (uint64_t)1 << EDDY_MIN(left, 63));
    return result.limbs[0] | is_inexact;
}

// value * 2^twos * 5^fives, rounded to odd, which keeps its order against every even number.
static inline uint64_t scale(uint64_t value, int twos, int fives) {
    if (fives < 0 || fives > MAX_FIVES || twos < -63)
        return scale_slowly(value, twos, fives);
    eddy_u128 product = (eddy_u128)value * eddy_power_of_five(fives);
    if (twos >= 0)
        return (uint64_t)product << twos;
    return (uint64_t)(product >> -twos) | ((uint64_t)product << (64 + twos) != 0);
}

// For the float significand * 2^exponent. At a power of two, the float below is half as far away.
static decimal_float choose_digits(uint64_t significand, int exponent, bool is_lopsided) {
    // floor(log10(the width of the interval)), in fixed point.
    int power = (exponent * 1262611 - (is_lopsided ? 524031 : 0)) >> 22;
    uint64_t is_open = significand & 1; // Ties read back as the even neighbour.
    // These three are in quarters.
    uint64_t low = scale(4 * significand - 2 + is_lopsided, exponent - power, -power) + is_open;
    uint64_t middle = scale(4 * significand, exponent - power, -power);
    uint64_t high = scale(4 * significand + 2, exponent - power, -power) - is_open;

    uint64_t below = middle / 4;
    uint64_t tens = below / 10;
    bool below_fits = low <= 40 * tens;
    bool above_fits = 40 * (tens + 1) <= high;
    if (tens > 0 && below_fits != above_fits)
        return (decimal_float){tens + above_fits, power + 1};
    below_fits = low <= 4 * below;
    above_fits = 4 * (below + 1) <= high;
    if (below_fits != above_fits)
        return (decimal_float){below + above_fits, power};
    bool rounds_up = middle % 4 + below % 2 > 2;
    return (decimal_float){below + rounds_up, power};
}

static inline bool drop_zeros(decimal_float *value, uint64_t power, int count) {
    if (value->digits % power != 0)
        return false;
    value->digits /= power;
    value->exponent += count;
    return true;
}

static size_t lay_out(char *out, decimal_float value) {
    while (drop_zeros(&value, 100000000, 8))
        continue;
    drop_zeros(&value, 10000, 4);
    drop_zeros(&value, 100, 2);
    drop_zeros(&value, 10, 1);

    if (value.exponent >= 0 && value.exponent < 16 &&
        value.digits < EDDY_POWERS_OF_TEN[16 - value.exponent])
        return eddy_format_decimal64(
            out, (int64_t)(value.digits * EDDY_POWERS_OF_TEN[value.exponent + 1]), 1);
    // From 0.0001 on, the digits start at most four places after the point.
    int least_power = EDDY_MAX(-value.exponent - 4, 0);
    if (value.exponent < 0 && least_power < 18 && value.digits >= EDDY_POWERS_OF_TEN[least_power])
        return eddy_format_decimal64(out, (int64_t)value.digits, -value.exponent);

    size_t count = eddy_format_u64(out + 1, value.digits);
    int exponent = value.exponent + (int)count - 1;
    out[0] = out[1];
    out[1] = '.';
    size_t length = count > 1 ? count + 1 : 1;
    out[length++] = 'e';
    out[length++] = exponent < 0 ? '-' : '+';
    return length +
           eddy_format_padded(out + length, (uint64_t)(exponent < 0 ? -exponent : exponent), 2);
}

static size_t put_word(char *out, const char *word) {
    memcpy(out, word, 3);
    return 3;
}

static inline size_t format_float(char *out, uint64_t bits, int fraction_bits, int exponent_bits) {
    uint64_t leading_bit = (uint64_t)1 << fraction_bits;
    uint64_t fraction = bits & (leading_bit - 1);
    int top = (1 << exponent_bits) - 1;
    int biased = (int)(bits >> fraction_bits) & top;
    if (biased == top && fraction != 0)
        return put_word(out, "nan");
    size_t sign = bits >> (fraction_bits + exponent_bits);
    out[0] = '-';
    out += sign;
    if (biased == top)
        return sign + put_word(out, "inf");
    if (biased == 0 && fraction == 0)
        return sign + put_word(out, "0.0");
    uint64_t significand = biased > 0 ? leading_bit | fraction : fraction;
    int exponent = EDDY_MAX(biased, 1) - top / 2 - fraction_bits;
    return sign + lay_out(out, choose_digits(significand, exponent, fraction == 0 && biased > 1));
}

size_t eddy_format_f64(char *out, double value) {
    return format_float(out, eddy_load_u64(&value), 52, 11);
}

size_t eddy_format_f32(char *out, float value) {
    return format_float(out, eddy_load_u32(&value), 23, 8);
}

size_t eddy_format_f16(char *out, uint16_t bits) {
    return format_float(out, bits, 10, 5);
}
