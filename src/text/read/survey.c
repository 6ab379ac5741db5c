#include "text/read/survey.h"

#include "base/utf8.h"
#include "text/read/digits.h"
#include "text/read/words.h"

enum {
    LONGEST_CODE = 5,
    SURE_DIGITS = 15,   // Both an i64 and a double hold so many.
    NEAR_DAYS = 100000, // So many from 1970 can be counted in nanoseconds.
    MOST_UNFITTING = 4
};

// Those of a survey's `doubts`.
static const eddy_date_order PAIRS[][2] = {{EDDY_DATE_ORDER_DMY, EDDY_DATE_ORDER_MDY},
                                           {EDDY_DATE_ORDER_DMY, EDDY_DATE_ORDER_YMD},
                                           {EDDY_DATE_ORDER_MDY, EDDY_DATE_ORDER_YMD}};

void eddy_example_set(eddy_example *out, eddy_bytes text, uint64_t line) {
    size_t size = EDDY_MIN(text.size, sizeof out->text - sizeof "...");
    while (size < text.size && size > 0 && eddy_utf8_is_continuation(text.data[size]))
        size--;
    *out = (eddy_example){.line = line};
    for (size_t i = 0; i < size; i++)
        out->text[i] = (char)(text.data[i] < ' ' || text.data[i] == 0x7f ? '?' : text.data[i]);
    if (size < text.size)
        memcpy(out->text + size, "...", sizeof "...");
}

static bool is_code(eddy_bytes text) {
    bool are_capitals = text.size >= 2 && text.size <= LONGEST_CODE;
    for (size_t i = 0; i < text.size && are_capitals; i++)
        are_capitals = text.data[i] >= 'A' && text.data[i] <= 'Z';
    return are_capitals && eddy_null_word(text) == 0;
}

static void add_bool(eddy_survey *survey, eddy_bytes text) {
    uint32_t word = eddy_bool_word(text) & ~(uint32_t)EDDY_ONE_AND_ZERO;
    survey->bool_words |= word;
    if (word == 0 || eddy_bool_pair(survey->bool_words) == 0)
        survey->readings &= ~(unsigned)EDDY_READ_BOOL;
}

static void note_doubt(eddy_survey *survey, size_t pair, eddy_bytes text, uint64_t line) {
    if (survey->doubts[pair].line == 0)
        eddy_example_set(&survey->doubts[pair], text, line);
}

static void add_number(eddy_survey *survey, eddy_bytes text, uint64_t line) {
    unsigned marks = 0;
    for (size_t i = 0; i < text.size; i++)
        marks |= (text.data[i] == '.' ? EDDY_SEEN_POINT : 0) |
                 (text.data[i] == ',' ? EDDY_SEEN_COMMA : 0);
    eddy_numeral numeral;
    bool has_read = false;
    bool fits = false;
    for (unsigned reading = EDDY_READ_POINT; reading <= EDDY_READ_COMMA; reading <<= 1) {
        if ((survey->readings & reading) == 0)
            continue;
        bool is_point = reading == EDDY_READ_POINT;
        if (!has_read || marks != 0)
            fits = eddy_numeral_parse(&numeral, text, is_point ? '.' : ',') &&
                   (!numeral.is_code || survey->is_given);
        has_read = true;
        if (fits)
            eddy_number_survey_add(is_point ? &survey->with_point : &survey->with_comma, &numeral);
        else
            survey->readings &= ~reading;
    }
    survey->seen |= (survey->readings & EDDY_READ_NUMBER) != 0 ? marks : 0;
    if (marks != 0 && (survey->readings & EDDY_READ_NUMBER) == EDDY_READ_NUMBER)
        note_doubt(survey, 0, text, line);
}

static unsigned shown_by(const eddy_written_moment *written) {
    unsigned seen = written->has_time ? EDDY_SEEN_TIMESTAMP : EDDY_SEEN_DATE;
    seen = written->has_date ? seen : EDDY_SEEN_TIME;
    seen |= written->moment.has_offset ? EDDY_SEEN_OFFSET : EDDY_SEEN_NO_OFFSET;
    seen |= written->needs_order ? EDDY_SEEN_ORDER : 0;
    return seen | (written->moment.unit == EDDY_NANOSECONDS ? EDDY_SEEN_NANOSECONDS : 0);
}

static bool are_one_type(unsigned seen) {
    const unsigned offsets = EDDY_SEEN_OFFSET | EDDY_SEEN_NO_OFFSET;
    bool has_dates = (seen & (EDDY_SEEN_DATE | EDDY_SEEN_TIMESTAMP)) != 0;
    return (seen & offsets) != offsets && !(has_dates && (seen & EDDY_SEEN_TIME) != 0);
}

static unsigned readings_in_pair(size_t pair) {
    return eddy_reading_in_order(PAIRS[pair][0]) | eddy_reading_in_order(PAIRS[pair][1]);
}

static void add_moment(eddy_survey *survey, eddy_bytes text, uint64_t line) {
    int64_t days[EDDY_DATE_ORDER_YMD + 1] = {0};
    // From the last, since a date that needs no order in one needs none in those before it.
    for (eddy_date_order order = EDDY_DATE_ORDER_YMD; order >= EDDY_DATE_ORDER_DMY; order--) {
        unsigned reading = eddy_reading_in_order(order);
        eddy_written_moment written;
        if ((survey->readings & reading) == 0)
            continue;
        if (!eddy_written_moment_parse(&written, text, order) ||
            !(written.is_usual || survey->has_given_order)) {
            survey->readings &= ~reading;
            continue;
        }
        survey->seen |= shown_by(&written);
        int64_t ticks;
        if (!eddy_moment_to_ticks(&ticks, &written.moment, EDDY_NANOSECONDS))
            survey->distant |= written.needs_order ? reading : EDDY_READ_MOMENT;
        if (!written.needs_order)
            return;
        days[order] = written.moment.days;
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(PAIRS); i++) {
        if ((readings_in_pair(i) & ~survey->readings) == 0 &&
            days[PAIRS[i][0]] != days[PAIRS[i][1]])
            note_doubt(survey, i, text, line);
    }
}

static void rule_out_mixtures(eddy_survey *survey) {
    if (!survey->is_given && !are_one_type(survey->seen))
        survey->readings &= ~(unsigned)EDDY_READ_MOMENT;
    if (!survey->is_given && (survey->seen & EDDY_SEEN_NANOSECONDS))
        survey->readings &= ~survey->distant;
    if (eddy_bool_pair(survey->bool_words) == 0)
        survey->readings &= ~(unsigned)EDDY_READ_BOOL;
}

static void add_value(eddy_survey *survey, eddy_bytes text, uint64_t line) {
    if (survey->readings & EDDY_READ_BOOL)
        add_bool(survey, text);
    if (survey->readings & EDDY_READ_NUMBER)
        add_number(survey, text, line);
    if (survey->readings & EDDY_READ_MOMENT) {
        add_moment(survey, text, line);
        rule_out_mixtures(survey);
    }
}

// Most cells of a long column are like those before them, and then show nothing new.
static bool is_more_of_the_same(const eddy_survey *survey, eddy_bytes text) {
    int64_t integer;
    int32_t days = 0;
    if (survey->readings == EDDY_READ_NUMBER)
        return text.size <=
                   EDDY_MIN(survey->with_point.whole_digits, survey->with_comma.whole_digits) &&
               text.size <= SURE_DIGITS && eddy_quick_integer(&integer, text);
    return survey->readings == EDDY_READ_MOMENT && (survey->seen & EDDY_SEEN_DATE) != 0 &&
           eddy_quick_date(&days, text) && days > -NEAR_DAYS && days < NEAR_DAYS;
}

void eddy_survey_add(eddy_survey *survey, eddy_bytes text, bool is_text, uint64_t line) {
    if (text.size > 0 && !is_text && is_more_of_the_same(survey, text)) {
        survey->fitting++;
        return;
    }
    survey->seen |= text.size > 0 ? EDDY_SEEN_CELL : 0;
    text = eddy_without_spaces(text);
    survey->seen |= is_code(text) ? EDDY_SEEN_CODE : 0;
    if (survey->readings == 0 && text.size > 0 && survey->misfit.line != 0 &&
        survey->unfitting < MOST_UNFITTING) {
        bool fits = (eddy_readings_of(text) & (EDDY_READ_NUMBER | EDDY_READ_MOMENT)) != 0;
        survey->fitting += fits;
        survey->unfitting += !fits;
    }
    if (survey->readings == 0 || text.size == 0)
        return;
    is_text &= !survey->is_given;
    uint32_t word = survey->knows_null_words && !is_text ? eddy_null_word(text) : 0;
    survey->null_words |= word;
    if (word != 0)
        return;
    survey->seen |= EDDY_SEEN_VALUE;
    unsigned before = survey->readings;
    survey->readings = is_text ? 0 : before;
    add_value(survey, text, line);
    // Converting will refuse this cell, and must still be able to read those before it.
    if (survey->readings == 0 && survey->is_given)
        survey->readings = before;
    if (survey->readings != 0)
        survey->fitting += survey->readings != EDDY_READ_BOOL;
    else
        eddy_example_set(&survey->misfit, text, line);
}

void eddy_survey_merge(eddy_survey *survey, const eddy_survey *later) {
    survey->fitting += later->fitting;
    survey->unfitting += later->unfitting;
    if (survey->misfit.line == 0)
        survey->misfit = later->misfit;
    for (size_t i = 0; i < EDDY_COUNT_OF(PAIRS); i++) {
        if (survey->doubts[i].line == 0)
            survey->doubts[i] = later->doubts[i];
    }
    survey->readings &= later->readings;
    survey->seen |= later->seen;
    survey->distant |= later->distant;
    survey->null_words |= later->null_words;
    survey->bool_words |= later->bool_words;
    eddy_number_survey_merge(&survey->with_point, &later->with_point);
    eddy_number_survey_merge(&survey->with_comma, &later->with_comma);
    rule_out_mixtures(survey);
}

const eddy_example *eddy_survey_doubt(const eddy_survey *survey, unsigned readings) {
    const eddy_example *first = NULL;
    for (size_t i = 0; i < EDDY_COUNT_OF(PAIRS); i++) {
        const eddy_example *doubt = &survey->doubts[i];
        bool is_open = readings == EDDY_READ_NUMBER || (readings_in_pair(i) & ~readings) == 0;
        if (is_open && doubt->line != 0 && (first == NULL || doubt->line < first->line))
            first = doubt;
    }
    return first;
}

bool eddy_survey_differs(const eddy_survey *left, const eddy_survey *right) {
    for (size_t i = 0; i < EDDY_COUNT_OF(PAIRS); i++) {
        if (left->doubts[i].line != right->doubts[i].line)
            return true;
    }
    return left->readings != right->readings || left->seen != right->seen ||
           left->bool_words != right->bool_words || left->null_words != right->null_words ||
           left->with_point.has_fraction != right->with_point.has_fraction ||
           left->with_comma.has_fraction != right->with_comma.has_fraction;
}

unsigned eddy_readings_of(eddy_bytes text) {
    eddy_survey survey = {.readings = EDDY_READ_ANY};
    text = eddy_without_spaces(text);
    add_value(&survey, text, 0);
    return survey.readings;
}
