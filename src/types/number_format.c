// Printing integers and decimals.
#include "types/number_text.h"

static const char DIGIT_PAIRS[] = "00010203040506070809101112131415161718192021222324"
                                  "25262728293031323334353637383940414243444546474849"
                                  "50515253545556575859606162636465666768697071727374"
                                  "75767778798081828384858687888990919293949596979899";

static size_t digit_count(uint64_t value) {
    value |= 1;
    size_t estimate = (size_t)(64 - __builtin_clzll(value)) * 1233 >> 12; // 1233/4096 is log10(2).
    return estimate + (value >= EDDY_POWERS_OF_TEN[estimate]);
}

// Writes the last `count` digits of `value`, and returns what is left of it.
static inline uint64_t put_digits(char *out, uint64_t value, size_t count) {
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(out + count - 2, DIGIT_PAIRS + 2 * (value % 100), 2);
    if (count == 0)
        return value;
    out[0] = (char)('0' + value % 10);
    return value / 10;
}

static uint64_t magnitude_of(int64_t value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

size_t eddy_format_padded(char *out, uint64_t value, size_t width) {
    size_t count = EDDY_MAX(digit_count(value), width);
    put_digits(out, value, count);
    return count;
}

size_t eddy_format_u64(char *out, uint64_t value) {
    return eddy_format_padded(out, value, 0);
}

size_t eddy_format_i64(char *out, int64_t value) {
    size_t sign = value < 0;
    out[0] = '-';
    return sign + eddy_format_u64(out + sign, magnitude_of(value));
}

// Applies a scale to the `count` digits at `out`, which are not zero.
static size_t place_point(char *out, size_t count, int scale) {
    if (scale <= 0) {
        memset(out + count, '0', (size_t)-scale);
        return count + (size_t)-scale;
    }
    size_t fraction = (size_t)scale;
    if (count <= fraction) {
        size_t zeros = fraction + 1 - count;
        memmove(out + zeros, out, count);
        memset(out, '0', zeros);
        count += zeros;
    }
    char *point = out + count - fraction;
    memmove(point + 1, point, fraction);
    *point = '.';
    return count + 1;
}

size_t eddy_format_decimal64(char *out, int64_t unscaled, int scale) {
    size_t sign = unscaled < 0;
    out[0] = '-';
    out += sign;
    uint64_t magnitude = magnitude_of(unscaled);
    if (scale <= 0) {
        size_t count = eddy_format_u64(out, magnitude);
        return sign + (magnitude == 0 ? count : place_point(out, count, scale));
    }
    size_t fraction = (size_t)scale;
    size_t whole = EDDY_MAX(digit_count(magnitude), fraction + 1) - fraction;
    put_digits(out, put_digits(out + whole + 1, magnitude, fraction), whole);
    out[whole] = '.';
    return sign + whole + 1 + fraction;
}

size_t eddy_format_decimal(char *out, eddy_i256 unscaled, int scale) {
    if (eddy_i256_fits_lane(unscaled, EDDY_LANE_I64))
        return eddy_format_decimal64(out, (int64_t)unscaled.limbs[0], scale);
    size_t sign = eddy_i256_is_negative(unscaled);
    out[0] = '-';
    out += sign;

    uint64_t groups[5]; // Of 18 digits, least significant first.
    size_t group_count = 0;
    while (eddy_i256_compare(unscaled, eddy_i256_of(0)) != 0) {
        eddy_i256 rest;
        unscaled = eddy_i256_divide(unscaled, eddy_i256_of(EDDY_POWERS_OF_TEN[18]), &rest);
        groups[group_count++] = magnitude_of((int64_t)rest.limbs[0]);
    }
    size_t count = 0;
    while (group_count > 0)
        count += eddy_format_padded(out + count, groups[--group_count], count > 0 ? 18 : 0);
    return sign + place_point(out, count, scale);
}
