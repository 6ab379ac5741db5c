#include "text/read/numbers.h"

#include <math.h>
#include <stdio.h>

#include "types/dtype.h"
#include "types/number_text.h"
#include "types/text_scanner.h"

enum {
    WORD_DIGITS = 19,
    SAFE_DIGITS = 15,   // Any number of so many comes back from a double.
    DOUBLE_DIGITS = 17, // Any double comes back from so many.
    MOST_DIGITS = 800,  // More than can decide which double is nearest.
    PHONE_DIGITS = 7,
    MONEY_SCALE = 4,
    MOST_QUICK_SCALE = 27,
    MOST_EXPONENT = 100000000
};

static const char MINUS_SIGN[] = "\xe2\x88\x92"; // U+2212.

static size_t take_digits(eddy_numeral *out, eddy_bytes *rest) {
    size_t taken = 0;
    for (; eddy_text_at_digit(*rest); taken++) {
        unsigned digit = rest->data[0] - '0';
        eddy_text_skip(rest, 1);
        if (out->count == 0 && digit == 0)
            continue;
        if (out->count++ < WORD_DIGITS)
            out->digits = 10 * out->digits + digit;
        out->zeros = digit == 0 ? out->zeros + 1 : 0;
    }
    return taken;
}

static bool take_text(eddy_bytes *rest, const char *text) {
    size_t size = strlen(text);
    if (rest->size < size || memcmp(rest->data, text, size) != 0)
        return false;
    eddy_text_skip(rest, size);
    return true;
}

// Takes any groups of three digits, all after the same separator.
static bool take_groups(eddy_numeral *out, eddy_bytes *rest) {
    // Then a no-break space, a narrow one, and a typographic apostrophe.
    const char *const separators[] = {
        out->mark == '.' ? "," : ".", "'", " ", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"};
    for (size_t i = 0; i < EDDY_COUNT_OF(separators) && !out->is_grouped; i++) {
        while (take_text(rest, separators[i])) {
            out->is_grouped = true;
            if (take_digits(out, rest) != 3)
                return false;
        }
        // Digits with plain spaces between them are as likely to be a telephone number.
        if (out->is_grouped && separators[i][0] == ' ')
            return rest->size > 0 && rest->data[0] == (uint8_t)out->mark;
    }
    return true;
}

static bool take_exponent(eddy_numeral *out, eddy_bytes *rest) {
    out->has_exponent = eddy_text_take(rest, 'e') || eddy_text_take(rest, 'E');
    if (!out->has_exponent)
        return true;
    out->is_code |= !out->has_mark && out->count > 1 && eddy_text_at_digit(*rest);
    bool is_negative = eddy_text_take_sign(rest);
    int64_t exponent;
    if (!eddy_text_take_number(&exponent, rest, 1, 18))
        return false;
    exponent = EDDY_MIN(exponent, MOST_EXPONENT);
    out->exponent += is_negative ? -exponent : exponent;
    return true;
}

bool eddy_numeral_parse(eddy_numeral *out, eddy_bytes text, char mark) {
    *out = (eddy_numeral){.text = text, .mark = mark};
    bool has_plus = eddy_text_take(&text, '+');
    out->is_negative = !has_plus && (eddy_text_take(&text, '-') || take_text(&text, MINUS_SIGN));
    if (text.size > 0 && text.data[0] >= 'A') {
        double special;
        out->is_special = eddy_parse_f64(&special, out->text);
        return out->is_special;
    }
    size_t whole = take_digits(out, &text);
    bool has_leading_zero = out->count < whole;
    if (whole >= 1 && whole <= 3 && !has_leading_zero && text.size >= 4 &&
        text.data[0] != (uint8_t)mark && !take_groups(out, &text))
        return false;
    out->has_mark = eddy_text_take(&text, mark);
    size_t fraction = out->has_mark ? take_digits(out, &text) : 0;
    out->exponent = -(int64_t)fraction;
    out->is_code =
        (has_leading_zero && whole > 1) || (has_plus && whole >= PHONE_DIGITS && !out->has_mark);
    return whole + fraction > 0 && take_exponent(out, &text) && text.size == 0;
}

bool eddy_numeral_to_i64(int64_t *out, const eddy_numeral *numeral) {
    *out = (int64_t)(numeral->is_negative ? 0 - numeral->digits : numeral->digits);
    return !numeral->has_mark && !numeral->has_exponent && !numeral->is_special &&
           numeral->count <= WORD_DIGITS &&
           numeral->digits <= (uint64_t)INT64_MAX + numeral->is_negative;
}

// Copies up to `most` significant digits of a number, whatever stands between them.
static size_t copy_digits(char *out, eddy_bytes text, size_t most) {
    size_t count = 0;
    for (size_t i = 0; i < text.size && count < most && (text.data[i] | 0x20) != 'e'; i++) {
        if (text.data[i] >= (count == 0 ? '1' : '0') && text.data[i] <= '9')
            out[count++] = (char)text.data[i];
    }
    return count;
}

static double nearest_magnitude(const eddy_numeral *numeral) {
    int64_t exponent = numeral->exponent;
    if (numeral->count <= SAFE_DIGITS && exponent <= 0 && exponent >= -WORD_DIGITS)
        return (double)numeral->digits / (double)EDDY_POWERS_OF_TEN[-exponent];
    double magnitude = 0;
    if (numeral->mark == '.' && eddy_parse_f64(&magnitude, numeral->text))
        return fabs(magnitude);
    char text[MOST_DIGITS + EDDY_NUMBER_TEXT_SIZE + 2];
    size_t size = copy_digits(text, numeral->text, MOST_DIGITS);
    if (size < numeral->count - numeral->zeros)
        text[size - 1] = '1'; // Stands for all the digits that are left out.
    exponent += (int64_t)(numeral->count - size);
    text[size++] = 'e';
    size += eddy_format_i64(text + size, exponent);
    eddy_parse_f64(&magnitude, (eddy_bytes){(const uint8_t *)text, size});
    return magnitude;
}

// Whether `printed` has the numeral's significant digits, of which there are at most WORD_DIGITS.
static bool has_same_digits(const eddy_numeral *numeral, const char *printed, size_t size) {
    char ours[WORD_DIGITS];
    char theirs[EDDY_NUMBER_TEXT_SIZE];
    size_t count = copy_digits(ours, numeral->text, numeral->count - numeral->zeros);
    size = copy_digits(theirs, (eddy_bytes){(const uint8_t *)printed, size}, sizeof theirs);
    while (size > 0 && theirs[size - 1] == '0')
        size--;
    return size == count && memcmp(ours, theirs, count) == 0;
}

// Whether the double, rounded at the numeral's last place, is the numeral. It is quicker than
// printing, but knows only fractions of up to MOST_QUICK_SCALE places, and is false for others.
static bool rounds_to(const eddy_numeral *numeral, double magnitude) {
    if (numeral->count > WORD_DIGITS || numeral->exponent >= -MONEY_SCALE ||
        numeral->exponent < -MOST_QUICK_SCALE)
        return false;
    int power;
    uint64_t mantissa = (uint64_t)(frexp(magnitude, &power) * 0x1p53);
    int shift = 53 - power + (int)numeral->exponent;
    eddy_u128 scaled = (eddy_u128)mantissa * eddy_power_of_five((int)-numeral->exponent);
    return shift > 0 && shift < 128 && ((scaled >> (shift - 1)) + 1) >> 1 == numeral->digits;
}

// Programs print a double in its shortest form, or rounded to 17 digits, or to 19 with an exponent.
// Other long numbers are exact quantities, and so is anything that looks like an amount of money.
static bool tells_every_digit(const eddy_numeral *numeral, double magnitude) {
    size_t count = numeral->count - numeral->zeros;
    if (count == 0 || (count <= SAFE_DIGITS && isnormal(magnitude)))
        return true;
    if (count > (numeral->has_exponent ? WORD_DIGITS : DOUBLE_DIGITS) || !isfinite(magnitude))
        return false;
    char printed[EDDY_NUMBER_TEXT_SIZE];
    if (rounds_to(numeral, magnitude) ||
        has_same_digits(numeral, printed, eddy_format_f64(printed, magnitude)))
        return true;
    if (!numeral->has_exponent && numeral->exponent >= -MONEY_SCALE)
        return false;
    int size = snprintf(printed, sizeof printed, "%.*e", (int)count - 1, magnitude);
    return has_same_digits(numeral, printed, (size_t)size);
}

bool eddy_numeral_to_f64(double *out, const eddy_numeral *numeral) {
    if (numeral->is_special)
        return eddy_parse_f64(out, numeral->text);
    double magnitude = nearest_magnitude(numeral);
    *out = numeral->is_negative ? -magnitude : magnitude;
    return tells_every_digit(numeral, magnitude);
}

static int64_t whole_digits_of(const eddy_numeral *numeral) {
    return numeral->count > 0 ? (int64_t)numeral->count + numeral->exponent : 0;
}

bool eddy_numeral_to_decimal(eddy_i256 *out, const eddy_numeral *numeral, int precision,
                             int scale) {
    *out = eddy_i256_of(0);
    if (numeral->count == 0)
        return !numeral->is_special;
    int64_t shift = numeral->exponent + (int64_t)numeral->zeros + scale;
    if (shift < 0 || whole_digits_of(numeral) + scale > precision)
        return false;
    char digits[EDDY_MAX_PRECISION];
    size_t count = copy_digits(digits, numeral->text, numeral->count - numeral->zeros);
    memset(digits + count, '0', (size_t)shift);
    eddy_decimal_literal literal;
    if (!eddy_parse_decimal(&literal, (eddy_bytes){(const uint8_t *)digits, count + (size_t)shift}))
        return false;
    *out = numeral->is_negative ? eddy_i256_negate(literal.unscaled) : literal.unscaled;
    return true;
}

static void raise_digits(uint8_t *digits, int64_t needed) {
    if (needed > *digits)
        *digits = (uint8_t)EDDY_MIN(needed, EDDY_MAX_PRECISION + 1);
}

void eddy_number_survey_add(eddy_number_survey *survey, const eddy_numeral *numeral) {
    int64_t integer;
    double nearest;
    raise_digits(&survey->whole_digits, whole_digits_of(numeral));
    // Trailing zeros do not count, so the scale is the least that holds the values.
    if (numeral->count > 0)
        raise_digits(&survey->scale, -numeral->exponent - (int64_t)numeral->zeros);
    survey->has_special |= numeral->is_special;
    survey->has_fraction |= numeral->has_mark || numeral->has_exponent || numeral->is_special;
    survey->is_not_i64 |= !eddy_numeral_to_i64(&integer, numeral);
    if (!survey->is_not_f64 && (numeral->count > SAFE_DIGITS || numeral->has_exponent ||
                                numeral->exponent < -EDDY_MAX_PRECISION))
        survey->is_not_f64 = !eddy_numeral_to_f64(&nearest, numeral);
}

void eddy_number_survey_merge(eddy_number_survey *survey, const eddy_number_survey *other) {
    raise_digits(&survey->whole_digits, other->whole_digits);
    raise_digits(&survey->scale, other->scale);
    survey->is_not_i64 |= other->is_not_i64;
    survey->is_not_f64 |= other->is_not_f64;
    survey->has_special |= other->has_special;
    survey->has_fraction |= other->has_fraction;
}

eddy_status eddy_number_survey_dtype(const eddy_dtype **out, eddy_context *context,
                                     const eddy_number_survey *survey, eddy_error *err) {
    static const int PRECISIONS[] = {18, 38, EDDY_MAX_PRECISION};
    *out = eddy_dtype_primitive(survey->is_not_i64 ? EDDY_F64 : EDDY_I64, true);
    if (!survey->is_not_i64 || (survey->has_fraction && !survey->is_not_f64))
        return EDDY_OK;
    for (size_t i = 0; i < EDDY_COUNT_OF(PRECISIONS) && !survey->has_special; i++) {
        if (survey->whole_digits + survey->scale <= PRECISIONS[i])
            return eddy_dtype_decimal(out, context, PRECISIONS[i], survey->scale, true, err);
    }
    *out = eddy_dtype_utf8(true);
    return EDDY_OK;
}
