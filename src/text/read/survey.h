// Which ways of reading a column of CSV fit all of its cells.
#pragma once

#include "text/read/moments.h"
#include "text/read/numbers.h"

enum {
    EDDY_READ_BOOL = 1 << 0,
    EDDY_READ_POINT = 1 << 1, // Numbers, by their decimal mark.
    EDDY_READ_COMMA = 1 << 2,
    EDDY_READ_DMY = 1 << 3, // Dates and times, by the order that they need, if any.
    EDDY_READ_MDY = 1 << 4,
    EDDY_READ_YMD = 1 << 5,
    EDDY_READ_NUMBER = EDDY_READ_POINT | EDDY_READ_COMMA,
    EDDY_READ_MOMENT = EDDY_READ_DMY | EDDY_READ_MDY | EDDY_READ_YMD,
    EDDY_READ_ANY = EDDY_READ_BOOL | EDDY_READ_NUMBER | EDDY_READ_MOMENT
};

static inline unsigned eddy_reading_in_order(eddy_date_order order) {
    return (unsigned)EDDY_READ_DMY << (order - EDDY_DATE_ORDER_DMY);
}

// What some cell has shown.
enum {
    EDDY_SEEN_CELL = 1 << 0,  // Anything but an empty field.
    EDDY_SEEN_VALUE = 1 << 1, // Anything that could not be null.
    EDDY_SEEN_CODE = 1 << 2,  // A few capitals, as in a column where NA is a place.
    EDDY_SEEN_POINT = 1 << 3, // These two in a number.
    EDDY_SEEN_COMMA = 1 << 4,
    EDDY_SEEN_ORDER = 1 << 5, // A date that needs one.
    EDDY_SEEN_DATE = 1 << 6,
    EDDY_SEEN_TIME = 1 << 7,
    EDDY_SEEN_TIMESTAMP = 1 << 8,
    EDDY_SEEN_OFFSET = 1 << 9,
    EDDY_SEEN_NO_OFFSET = 1 << 10,
    EDDY_SEEN_NANOSECONDS = 1 << 11,
};

// The start of a cell, for a message.
typedef struct eddy_example {
    uint64_t line; // 0 if there is none.
    char text[40];
} eddy_example;

void eddy_example_set(eddy_example *out, eddy_bytes text, uint64_t line);

// Start one with `readings` and the three flags. What it says of the readings that still fit must
// not depend on the order of the cells, nor on how they were shared among merged surveys.
typedef struct eddy_survey {
    unsigned readings; // Those that still fit.
    bool is_given;     // As in eddy_column_form.
    bool has_given_order;
    bool knows_null_words;
    unsigned seen;
    unsigned distant; // The readings that put a cell too far from 1970 to count in nanoseconds.
    uint32_t null_words;
    uint32_t bool_words;
    eddy_number_survey with_point;
    eddy_number_survey with_comma;
    // To tell people of a column that a few values made text. Counting stops after those few.
    uint64_t fitting;
    uint64_t unfitting;
    eddy_example misfit; // The value that left no reading.
    // For each pair of date orders, the first cell on which they disagree. The two decimal marks
    // count as the first pair.
    eddy_example doubts[3];
} eddy_survey;

// `is_text` says that the cell was quoted in order to be text. It may read 16 bytes past `text`.
void eddy_survey_add(eddy_survey *survey, eddy_bytes text, bool is_text, uint64_t line);

// `later` is of later rows.
void eddy_survey_merge(eddy_survey *survey, const eddy_survey *later);

// The first cell that has different values in two of `readings`, which all still fit; or NULL.
const eddy_example *eddy_survey_doubt(const eddy_survey *survey, unsigned readings);

// Whether any reading, or the meaning of a null word, could differ between the two.
bool eddy_survey_differs(const eddy_survey *left, const eddy_survey *right);

// The readings that a cell has by itself. None for a spelling of null.
unsigned eddy_readings_of(eddy_bytes text);
