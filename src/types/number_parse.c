// Parsing decimals and doubles.
#include "types/number_text.h"

#include <math.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "types/text_scanner.h"

enum {
    MAX_EXPONENT = 1000000000, // Written exponents stop growing here.
    DECIDING_DIGITS = 768      // No midpoint between two doubles has more.
};

// The value is the digits of `whole` and `fraction` together, times 10^exponent.
typedef struct numeral {
    bool is_negative;
    eddy_bytes whole;    // Without leading zeros.
    eddy_bytes fraction; // Likewise, if `whole` is empty.
    size_t count;        // Of the digits in both.
    int64_t exponent;
} numeral;

static eddy_bytes take_digits(eddy_bytes *rest) {
    eddy_bytes digits = {rest->data, 0};
    for (; eddy_text_at_digit(*rest); digits.size++)
        eddy_text_skip(rest, 1);
    return digits;
}

static bool split_numeral(numeral *out, eddy_bytes text) {
    *out = (numeral){0};
    out->is_negative = eddy_text_take_sign(&text);
    out->whole = take_digits(&text);
    if (eddy_text_take(&text, '.'))
        out->fraction = take_digits(&text);
    if (out->whole.size + out->fraction.size == 0)
        return false;
    if (eddy_text_take(&text, 'e') || eddy_text_take(&text, 'E')) {
        bool is_negative = eddy_text_take_sign(&text);
        eddy_bytes digits = take_digits(&text);
        if (digits.size == 0)
            return false;
        for (size_t i = 0; i < digits.size && out->exponent < MAX_EXPONENT; i++)
            out->exponent = 10 * out->exponent + (digits.data[i] - '0');
        out->exponent = is_negative ? -out->exponent : out->exponent;
    }
    out->exponent -= (int64_t)out->fraction.size;
    while (eddy_text_take(&out->whole, '0') ||
           (out->whole.size == 0 && eddy_text_take(&out->fraction, '0')))
        continue;
    out->count = out->whole.size + out->fraction.size;
    return text.size == 0;
}

static unsigned digit_at(const numeral *number, size_t index) {
    size_t whole = number->whole.size;
    return (index < whole ? number->whole.data[index] : number->fraction.data[index - whole]) - '0';
}

// At most 19 digits.
static uint64_t digits_between(const numeral *number, size_t start, size_t stop) {
    uint64_t value = 0;
    for (size_t i = start; i < stop; i++)
        value = 10 * value + digit_at(number, i);
    return value;
}

bool eddy_parse_decimal(eddy_decimal_literal *out, eddy_bytes text) {
    numeral number;
    if (!split_numeral(&number, text))
        return false;
    int64_t scale = EDDY_MAX(-number.exponent, 0);
    int64_t zeros = number.count > 0 ? EDDY_MAX(number.exponent, 0) : 0;
    int64_t precision = EDDY_MAX((int64_t)number.count + zeros, scale);
    if (precision > EDDY_MAX_PRECISION)
        return false;
    eddy_i256 value = eddy_i256_of(0);
    for (size_t start = 0; start < number.count; start += 19) {
        size_t stop = EDDY_MIN(start + 19, number.count);
        eddy_i256_multiply(&value, value, eddy_i256_of(EDDY_POWERS_OF_TEN[stop - start]));
        eddy_i256_add(&value, value, eddy_i256_of(digits_between(&number, start, stop)));
    }
    if (zeros > 0)
        eddy_i256_multiply(&value, value, eddy_i256_power_of_ten((unsigned)zeros));
    out->unscaled = number.is_negative ? eddy_i256_negate(value) : value;
    out->precision = (int)EDDY_MAX(precision, 1);
    out->scale = (int)scale;
    return true;
}

// digits * 10^exponent, for an exponent within 27 of zero. Every path rounds only once.
static double convert_short(uint64_t digits, int exponent) {
    if (digits <= (uint64_t)1 << 53 && exponent <= 0 && exponent >= -19)
        return (double)digits / (double)EDDY_POWERS_OF_TEN[-exponent];
    if (exponent >= 0)
        return ldexp((double)((eddy_u128)digits * eddy_power_of_five(exponent)), exponent);
    int shift = 64 + __builtin_clzll(digits);
    eddy_u128 dividend = (eddy_u128)digits << shift;
    uint64_t divisor = eddy_power_of_five(-exponent);
    eddy_u128 quotient = dividend / divisor;
    return ldexp((double)(quotient | (quotient * divisor != dividend)), exponent - shift);
}

// strtod() takes only the decimal point from the locale, so it is given text without one.
__attribute__((noinline)) static double convert_long(const numeral *number) {
    char text[DECIDING_DIGITS + EDDY_NUMBER_TEXT_SIZE + 3];
    size_t length = EDDY_MIN(number->count, DECIDING_DIGITS);
    for (size_t i = 0; i < length; i++)
        text[i] = (char)('0' + digit_at(number, i));
    bool has_more = false;
    for (size_t i = length; i < number->count; i++)
        has_more |= digit_at(number, i) != 0;
    text[length++] = has_more ? '1' : '0';
    int64_t exponent = number->exponent + (int64_t)number->count - (int64_t)length;
    text[length++] = 'e';
    length += eddy_format_i64(text + length, exponent);
    text[length] = '\0';
    return strtod(text, NULL);
}

static bool parse_word(double *out, eddy_bytes text) {
    bool is_negative = eddy_text_take_sign(&text);
    if (eddy_spells(text, "nan"))
        *out = NAN;
    else if (eddy_spells(text, "inf") || eddy_spells(text, "infinity"))
        *out = is_negative ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

bool eddy_parse_f64(double *out, eddy_bytes text) {
    numeral number;
    if (!split_numeral(&number, text))
        return parse_word(out, text);
    double magnitude = 0;
    if (number.count > 19 || number.exponent < -27 || number.exponent > 27)
        magnitude = convert_long(&number);
    else if (number.count > 0)
        magnitude = convert_short(digits_between(&number, 0, number.count), (int)number.exponent);
    *out = number.is_negative ? -magnitude : magnitude;
    return true;
}
