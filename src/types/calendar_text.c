// Parsing and printing ISO 8601 dates and times.
#include "types/calendar.h"

#include "types/number_text.h"
#include "types/text_scanner.h"

static bool take_date(eddy_moment *out, eddy_bytes *rest) {
    bool is_negative = eddy_text_take_sign(rest);
    int64_t year;
    int64_t month;
    int64_t day;
    if (!eddy_text_take_number(&year, rest, 4, 12) || !eddy_text_take(rest, '-') ||
        !eddy_text_take_number(&month, rest, 1, 2) || !eddy_text_take(rest, '-') ||
        !eddy_text_take_number(&day, rest, 1, 2))
        return false;
    eddy_civil_date date = {is_negative ? -year : year, (unsigned)month, (unsigned)day};
    if (month < 1 || month > 12 || day < 1 || day > eddy_days_in_month(date.year, date.month))
        return false;
    out->days = eddy_days_from_civil(date);
    return true;
}

static bool take_fraction(int64_t *nanoseconds, eddy_bytes *rest) {
    size_t before = rest->size;
    if (!eddy_text_take_number(nanoseconds, rest, 1, 9))
        return false;
    *nanoseconds *= (int64_t)EDDY_POWERS_OF_TEN[9 - (before - rest->size)];
    while (eddy_text_at_digit(*rest))
        eddy_text_skip(rest, 1);
    return true;
}

static bool take_time(eddy_moment *out, eddy_bytes *rest) {
    int64_t hours;
    int64_t minutes;
    int64_t seconds = 0;
    int64_t fraction = 0;
    if (!eddy_text_take_number(&hours, rest, 1, 2) || !eddy_text_take(rest, ':') ||
        !eddy_text_take_number(&minutes, rest, 2, 2))
        return false;
    if (eddy_text_take(rest, ':')) {
        if (!eddy_text_take_number(&seconds, rest, 2, 2))
            return false;
        if (eddy_text_take(rest, '.') && !take_fraction(&fraction, rest))
            return false;
    }
    out->nanoseconds = ((hours * 60 + minutes) * 60 + seconds) * 1000000000 + fraction;
    for (int64_t tick = 1000000000; fraction % tick != 0; tick /= 1000)
        out->unit--;
    return minutes < 60 && seconds < 60 && out->nanoseconds <= eddy_ticks_per_day(EDDY_NANOSECONDS);
}

bool eddy_parse_utc_offset(int32_t *out, eddy_bytes text) {
    *out = 0;
    if (eddy_bytes_are(text, "Z") || eddy_bytes_are(text, "z") || eddy_bytes_are(text, "UTC"))
        return true;
    bool is_negative = eddy_text_take(&text, '-');
    int64_t hours;
    int64_t minutes = 0;
    int64_t seconds = 0;
    if ((!is_negative && !eddy_text_take(&text, '+')) ||
        !eddy_text_take_number(&hours, &text, 2, 2))
        return false;
    if ((eddy_text_take(&text, ':') || text.size > 0) &&
        !eddy_text_take_number(&minutes, &text, 2, 2))
        return false;
    if (eddy_text_take(&text, ':') && !eddy_text_take_number(&seconds, &text, 2, 2))
        return false;
    *out = (int32_t)((hours * 60 + minutes) * 60 + seconds) * (is_negative ? -1 : 1);
    return text.size == 0 && hours < 24 && minutes < 60 && seconds < 60;
}

bool eddy_parse_date(eddy_moment *out, eddy_bytes text) {
    *out = (eddy_moment){.unit = EDDY_SECONDS};
    return take_date(out, &text) && text.size == 0;
}

bool eddy_parse_time(eddy_moment *out, eddy_bytes text) {
    *out = (eddy_moment){.unit = EDDY_SECONDS};
    return take_time(out, &text) && text.size == 0;
}

bool eddy_parse_timestamp(eddy_moment *out, eddy_bytes text) {
    *out = (eddy_moment){.unit = EDDY_SECONDS};
    if (!take_date(out, &text))
        return false;
    if (text.size == 0)
        return true;
    bool has_separator =
        eddy_text_take(&text, 'T') || eddy_text_take(&text, 't') || eddy_text_take(&text, ' ');
    if (!has_separator || !take_time(out, &text))
        return false;
    if (text.size == 0)
        return true;
    eddy_text_take(&text, ' ');
    out->has_offset = true;
    return eddy_parse_utc_offset(&out->offset, text);
}

// Writes a minus if there is one, and gives the magnitude.
static uint64_t put_sign(char **at, int64_t value) {
    if (value >= 0)
        return (uint64_t)value;
    *(*at)++ = '-';
    return 0 - (uint64_t)value;
}

static char *put_pair(char *at, char separator, unsigned value) {
    at[0] = separator;
    at[1] = (char)('0' + value / 10);
    at[2] = (char)('0' + value % 10);
    return at + 3;
}

static char *put_date(char *at, int64_t days) {
    // Whole eras of 400 years come off first, so that any count is in range.
    int64_t day_of_era;
    int64_t era = eddy_divide_down(days, 146097, &day_of_era);
    eddy_civil_date date = eddy_civil_from_days(day_of_era);
    uint64_t year = put_sign(&at, date.year + 400 * era);
    at += eddy_format_padded(at, year, 4);
    return put_pair(put_pair(at, '-', date.month), '-', date.day);
}

static char *put_fraction(char *at, uint64_t ticks, eddy_time_unit unit) {
    if (ticks == 0)
        return at;
    size_t digits = 3 * (size_t)(EDDY_SECONDS - unit);
    for (; ticks % 1000 == 0; ticks /= 1000)
        digits -= 3;
    *at++ = '.';
    return at + eddy_format_padded(at, ticks, digits);
}

static char *put_time(char *at, uint64_t seconds) {
    at += eddy_format_padded(at, seconds / 3600, 2);
    return put_pair(put_pair(at, ':', (unsigned)(seconds / 60 % 60)), ':',
                    (unsigned)(seconds % 60));
}

static char *put_offset(char *at, int32_t offset) {
    unsigned seconds = (unsigned)(offset < 0 ? -offset : offset);
    at = put_pair(put_pair(at, offset < 0 ? '-' : '+', seconds / 3600), ':', seconds / 60 % 60);
    return seconds % 60 != 0 ? put_pair(at, ':', seconds % 60) : at;
}

size_t eddy_format_date(char *out, int64_t ticks, eddy_time_unit unit) {
    int64_t dropped;
    if (unit != EDDY_DAYS)
        ticks = eddy_divide_down(ticks, eddy_ticks_per_day(unit), &dropped);
    return (size_t)(put_date(out, ticks) - out);
}

size_t eddy_format_time(char *out, int64_t ticks, eddy_time_unit unit) {
    char *at = out;
    uint64_t magnitude = put_sign(&at, ticks);
    uint64_t second = (uint64_t)eddy_ticks_per_second(unit);
    return (size_t)(put_fraction(put_time(at, magnitude / second), magnitude % second, unit) - out);
}

size_t eddy_format_timestamp(char *out, int64_t ticks, eddy_time_unit unit, char separator,
                             const int32_t *offset) {
    int64_t fraction;
    int64_t seconds = eddy_divide_down(ticks, eddy_ticks_per_second(unit), &fraction);
    int64_t days = eddy_divide_down(seconds, EDDY_SECONDS_PER_DAY, &seconds);
    if (offset != NULL)
        days += eddy_divide_down(seconds + *offset, EDDY_SECONDS_PER_DAY, &seconds);
    char *at = put_date(out, days);
    *at++ = separator;
    at = put_fraction(put_time(at, (uint64_t)seconds), (uint64_t)fraction, unit);
    return (size_t)((offset != NULL ? put_offset(at, *offset) : at) - out);
}

size_t eddy_format_duration(char *out, int64_t ticks, eddy_time_unit unit) {
    char *at = out;
    uint64_t magnitude = put_sign(&at, ticks);
    uint64_t second = (uint64_t)eddy_ticks_per_second(unit);
    *at++ = 'P';
    *at++ = 'T';
    at += eddy_format_u64(at, magnitude / second);
    at = put_fraction(at, magnitude % second, unit);
    *at++ = 'S';
    return (size_t)(at - out);
}
