// Numbers to and from text, whatever the C locale.
#pragma once

#include "types/i256.h"

enum {
    EDDY_NUMBER_TEXT_SIZE = 48,  // Room for printing a 64-bit integer or a float.
    EDDY_DECIMAL_TEXT_SIZE = 256 // Room for printing any decimal.
};

// `exponent` is 0 to 27.
static inline uint64_t eddy_power_of_five(int exponent) {
    unsigned first = EDDY_MIN((unsigned)exponent, 19);
    unsigned second = EDDY_MIN((unsigned)exponent - first, 19);
    return (EDDY_POWERS_OF_TEN[first] >> first) * (EDDY_POWERS_OF_TEN[second] >> second);
}

// Each returns the length of its text, writes no NUL, and may use all of its room as scratch.

size_t eddy_format_u64(char *out, uint64_t value);
size_t eddy_format_i64(char *out, int64_t value);

// With zeros in front, up to `width` digits. It writes nothing past the text.
size_t eddy_format_padded(char *out, uint64_t value, size_t width);

// Never with an exponent: "-0.050" at scale 3, "1200" at scale -2. `scale` is -128 to 127.
size_t eddy_format_decimal(char *out, eddy_i256 unscaled, int scale);
size_t eddy_format_decimal64(char *out, int64_t unscaled, int scale);

// The fewest digits that read back as the same value of that width, and of those the nearest, laid
// out as Python does: "1.0", "0.0001", "1e-05", "1.5e+16", "-0.0", "nan", "inf", "-inf".
size_t eddy_format_f64(char *out, double value);
size_t eddy_format_f32(char *out, float value);
size_t eddy_format_f16(char *out, uint16_t bits);

typedef struct eddy_decimal_literal {
    eddy_i256 unscaled;
    int precision; // The least that holds the value at its scale; at least 1, and at least `scale`.
    int scale;     // The digits after the point, less the exponent; never negative.
} eddy_decimal_literal;

// Each takes the whole text, of the form [+-]digits[.digits][e[+-]digits], where the digits on one
// side of the point may be missing. It returns false for anything else.

// Also false if the value needs more than EDDY_MAX_PRECISION digits.
bool eddy_parse_decimal(eddy_decimal_literal *out, eddy_bytes text);

// The nearest double, which may be infinite. Also takes "inf", "infinity" and "nan" in any case.
bool eddy_parse_f64(double *out, eddy_bytes text);
