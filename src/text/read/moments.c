#include "text/read/moments.h"

#include "base/ascii.h"
#include "text/read/words.h"
#include "types/dtype.h"
#include "types/i256.h"
#include "types/text_scanner.h"

enum {
    FIRST_SHORT_YEAR = 1969 // As in POSIX, 69 is 1969 and 68 is 2068.
};

// One of a date's three.
typedef struct part {
    int64_t value;
    size_t digits; // 0 for the name of a month.
} part;

static eddy_bytes take_letters(eddy_bytes *rest) {
    eddy_bytes letters = {rest->data, 0};
    for (; rest->size > 0 && eddy_is_letter(rest->data[0]); letters.size++)
        eddy_text_skip(rest, 1);
    return letters;
}

static bool take_month_name(int64_t *out, eddy_bytes *rest) {
    static const char *const NAMES[][2] = {
        {"jan", "january"},   {"feb", "february"}, {"mar", "march"},    {"apr", "april"},
        {"may", "may"},       {"jun", "june"},     {"jul", "july"},     {"aug", "august"},
        {"sep", "september"}, {"oct", "october"},  {"nov", "november"}, {"dec", "december"},
    };
    eddy_bytes name = take_letters(rest);
    for (*out = 1; *out <= 12; ++*out) {
        if (eddy_spells(name, NAMES[*out - 1][name.size > 3]))
            return true;
    }
    return false;
}

static bool take_part(part *out, eddy_bytes *rest) {
    size_t before = rest->size;
    out->digits = 0;
    if (!eddy_text_take_number(&out->value, rest, 1, 4))
        return take_month_name(&out->value, rest);
    out->digits = before - rest->size;
    return true;
}

static bool take_parts(part parts[3], char *separator, eddy_bytes *rest) {
    if (!take_part(&parts[0], rest) || rest->size == 0)
        return false;
    *separator = (char)rest->data[0];
    eddy_text_skip(rest, 1);
    if (!take_part(&parts[1], rest))
        return false;
    if (*separator == ' ') {
        eddy_text_take(rest, ',');
        if (parts[0].digits > 0 && parts[1].digits > 0)
            return false;
    } else if (*separator != '-' && *separator != '/' && *separator != '.') {
        return false;
    }
    return eddy_text_take(rest, *separator) && take_part(&parts[2], rest);
}

// The order that the text itself shows, or EDDY_DATE_ORDER_DETECT.
static eddy_date_order evident_order(const part parts[3], eddy_date_order order) {
    if (parts[0].digits == 4)
        return EDDY_DATE_ORDER_YMD;
    if (parts[0].digits == 0)
        return EDDY_DATE_ORDER_MDY;
    if (parts[1].digits == 0 && (order != EDDY_DATE_ORDER_YMD || parts[2].digits == 4))
        return EDDY_DATE_ORDER_DMY;
    return EDDY_DATE_ORDER_DETECT;
}

static bool is_usual(const part parts[3], char separator, eddy_date_order order) {
    if (separator == '/')
        return order != EDDY_DATE_ORDER_YMD;
    if (parts[2].digits < 4 && (parts[0].digits < 2 || parts[1].digits < 2))
        return false; // 1.2.10 is a version, 1-2-10 a code, and 24-Jan-05 starts with its day.
    return separator == '-' || order == EDDY_DATE_ORDER_DMY;
}

static bool take_date(eddy_written_moment *out, eddy_bytes *rest, eddy_date_order order) {
    part parts[3];
    char separator;
    if (!take_parts(parts, &separator, rest))
        return false;
    eddy_date_order evident = evident_order(parts, order);
    out->needs_order = evident == EDDY_DATE_ORDER_DETECT;
    out->is_usual = !out->needs_order || is_usual(parts, separator, order);
    order = out->needs_order ? order : evident;
    if (order == EDDY_DATE_ORDER_DETECT)
        return false;
    part year = parts[order == EDDY_DATE_ORDER_YMD ? 0 : 2];
    part month = parts[order == EDDY_DATE_ORDER_MDY ? 0 : 1];
    part day = parts[order == EDDY_DATE_ORDER_DMY ? 0 : 1 + (order == EDDY_DATE_ORDER_YMD)];
    if (year.digits == 2)
        year.value += year.value + 1900 >= FIRST_SHORT_YEAR ? 1900 : 2000;
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || month.value < 1 ||
        month.value > 12 || day.digits == 0 || day.digits > 2 || day.value < 1 ||
        day.value > eddy_days_in_month(year.value, (unsigned)month.value))
        return false;
    out->moment.days = eddy_days_from_civil(
        (eddy_civil_date){year.value, (unsigned)month.value, (unsigned)day.value});
    return true;
}

static bool take_half_of_day(int64_t *hours, eddy_bytes *rest) {
    eddy_bytes after = *rest;
    eddy_text_take(&after, ' ');
    eddy_bytes word = take_letters(&after);
    bool is_afternoon = eddy_spells(word, "pm");
    if (!is_afternoon && !eddy_spells(word, "am"))
        return true;
    *rest = after;
    bool exists = *hours >= 1 && *hours <= 12;
    *hours = *hours % 12 + (is_afternoon ? 12 : 0);
    return exists;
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
        if (eddy_text_take(rest, '.') || eddy_text_take(rest, ',')) {
            size_t before = rest->size;
            if (!eddy_text_take_number(&fraction, rest, 1, 9))
                return false;
            fraction *= (int64_t)EDDY_POWERS_OF_TEN[9 - (before - rest->size)];
        }
    }
    if (rest->size > 0 && !take_half_of_day(&hours, rest))
        return false;
    out->nanoseconds = ((hours * 60 + minutes) * 60 + seconds) * 1000000000 + fraction;
    for (int64_t tick = 1000000000; fraction != 0 && fraction % tick != 0; tick /= 1000)
        out->unit--;
    return hours < 24 && minutes < 60 && seconds < 60;
}

bool eddy_written_moment_parse(eddy_written_moment *out, eddy_bytes text, eddy_date_order order) {
    *out = (eddy_written_moment){.moment.unit = EDDY_SECONDS, .is_usual = true};
    if (text.size < 4)
        return false;
    if (text.data[1] == ':' || text.data[2] == ':') {
        out->has_time = true;
        return take_time(&out->moment, &text) && text.size == 0;
    }
    out->has_date = true;
    if (!take_date(out, &text, order))
        return false;
    if (text.size == 0)
        return true;
    out->has_time = true;
    eddy_text_take(&text, ',');
    if (!(eddy_text_take(&text, ' ') || eddy_text_take(&text, 'T')) ||
        !take_time(&out->moment, &text))
        return false;
    if (text.size == 0)
        return true;
    eddy_text_take(&text, ' ');
    out->moment.has_offset = true;
    return eddy_parse_utc_offset(&out->moment.offset, text) || eddy_bytes_are(text, "GMT");
}

bool eddy_written_moment_ticks(int64_t *out, const eddy_written_moment *written,
                               const eddy_dtype *dtype) {
    if (dtype->temporal == EDDY_TEMPORAL_DATE) {
        *out = written->moment.days * eddy_ticks_per_day(dtype->unit);
        return !written->has_time;
    }
    return written->has_date == (dtype->temporal == EDDY_TEMPORAL_TIMESTAMP) &&
           written->moment.has_offset == (dtype->zone.size > 0) &&
           written->moment.unit >= dtype->unit &&
           eddy_moment_to_ticks(out, &written->moment, dtype->unit);
}
