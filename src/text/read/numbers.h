// Numbers as people write them, and which type holds them all without loss.
#pragma once

#include "types/i256.h"

typedef struct eddy_numeral {
    eddy_bytes text;
    char mark;        // The decimal mark that it was read with.
    uint64_t digits;  // The first 19 significant ones.
    size_t count;     // Of significant digits, trailing zeros included.
    size_t zeros;     // How many of those are trailing zeros.
    int64_t exponent; // The value is all `count` digits times ten to this.
    bool is_negative;
    bool has_mark;
    bool has_exponent;
    bool is_grouped;
    bool is_special; // NaN or an infinity.
    bool is_code;    // As 08001, 12E3 and +4930123456 are: a number would lose its text.
} eddy_numeral;

// Takes the whole text. Thousands may be grouped by the other mark, spaces or apostrophes.
bool eddy_numeral_parse(eddy_numeral *out, eddy_bytes text, char mark);

// False unless it is written as an integer, and fits.
bool eddy_numeral_to_i64(int64_t *out, const eddy_numeral *numeral);

// Gives the nearest double, and returns whether that still tells every digit.
bool eddy_numeral_to_f64(double *out, const eddy_numeral *numeral);

// False unless the type holds it exactly.
bool eddy_numeral_to_decimal(eddy_i256 *out, const eddy_numeral *numeral, int precision, int scale);

// What some numbers need of a type. Start it zeroed.
typedef struct eddy_number_survey {
    uint8_t whole_digits; // These two stop growing above EDDY_MAX_PRECISION.
    uint8_t scale;
    bool is_not_i64;
    bool is_not_f64;
    bool has_special;
    bool has_fraction; // Some number is not written as an integer.
} eddy_number_survey;

void eddy_number_survey_add(eddy_number_survey *survey, const eddy_numeral *numeral);
void eddy_number_survey_merge(eddy_number_survey *survey, const eddy_number_survey *other);

// Whether they are integers past i64 that one fraction among them would turn into doubles. Only
// then can a number fit the type of those before it, and yet change that.
static inline bool eddy_number_survey_awaits_fraction(const eddy_number_survey *survey) {
    return survey->is_not_i64 && !survey->has_fraction && !survey->is_not_f64;
}

// The first of i64, f64, a decimal of 18, 38 or 76 digits, and text that loses nothing. Integers
// alone are never f64. It is nullable, and the caller releases it.
eddy_status eddy_number_survey_dtype(const eddy_dtype **out, eddy_context *context,
                                     const eddy_number_survey *survey, eddy_error *err);
