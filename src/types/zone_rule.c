#include "types/zone_rule.h"

#include "base/ascii.h"
#include "types/calendar.h"
#include "types/text_scanner.h"

static bool skip_name(eddy_bytes *rest) {
    size_t before = rest->size;
    if (eddy_text_take(rest, '<')) {
        while (rest->size > 0 && rest->data[0] != '>')
            eddy_text_skip(rest, 1);
        return eddy_text_take(rest, '>');
    }
    while (rest->size > 0 && eddy_is_letter(rest->data[0]))
        eddy_text_skip(rest, 1);
    return rest->size < before;
}

// [+-]h[:mm[:ss]]
static bool take_seconds(int32_t *out, eddy_bytes *rest, int64_t max_hours) {
    bool is_negative = eddy_text_take_sign(rest);
    int64_t parts[3] = {0};
    if (!eddy_text_take_number(&parts[0], rest, 1, 3))
        return false;
    for (size_t i = 1; i < 3 && eddy_text_take(rest, ':'); i++) {
        if (!eddy_text_take_number(&parts[i], rest, 1, 2) || parts[i] > 59)
            return false;
    }
    *out = (int32_t)((parts[0] * 60 + parts[1]) * 60 + parts[2]) * (is_negative ? -1 : 1);
    return parts[0] <= max_hours;
}

// POSIX counts offsets westward.
static bool take_offset(int32_t *out, eddy_bytes *rest) {
    int32_t west = 0;
    bool is_valid = take_seconds(&west, rest, 24);
    *out = -west;
    return is_valid;
}

static bool take_in_range(int64_t *out, eddy_bytes *rest, int64_t least, int64_t most) {
    return eddy_text_take_number(out, rest, 1, 3) && *out >= least && *out <= most;
}

static bool take_day(eddy_zone_change *out, eddy_bytes *rest) {
    if (eddy_text_take(rest, 'M')) {
        out->form = 'M';
        return take_in_range(&out->month, rest, 1, 12) && eddy_text_take(rest, '.') &&
               take_in_range(&out->week, rest, 1, 5) && eddy_text_take(rest, '.') &&
               take_in_range(&out->day, rest, 0, 6);
    }
    out->form = eddy_text_take(rest, 'J') ? 'J' : 0;
    return take_in_range(&out->day, rest, out->form == 'J', 365);
}

static bool take_change(eddy_zone_change *out, eddy_bytes *rest) {
    out->time = 2 * 3600;
    return eddy_text_take(rest, ',') && take_day(out, rest) &&
           (!eddy_text_take(rest, '/') || take_seconds(&out->time, rest, 167));
}

bool eddy_zone_rule_parse(eddy_zone_rule *out, eddy_bytes text) {
    *out = (eddy_zone_rule){0};
    if (!skip_name(&text) || !take_offset(&out->standard_offset, &text))
        return false;
    out->summer_offset = out->standard_offset;
    if (text.size == 0)
        return true;
    out->summer_offset += 3600;
    if (!skip_name(&text) || text.size == 0 ||
        (text.data[0] != ',' && !take_offset(&out->summer_offset, &text)))
        return false;
    return take_change(&out->start, &text) && take_change(&out->end, &text) && text.size == 0;
}

static int64_t day_of_change(const eddy_zone_change *change, int64_t year) {
    if (change->form != 'M') {
        int64_t day = eddy_days_from_civil((eddy_civil_date){year, 1, 1}) + change->day;
        bool is_after_leap_day = change->day >= 60 && eddy_days_in_month(year, 2) == 29;
        return change->form == 'J' && !is_after_leap_day ? day - 1 : day;
    }
    unsigned month = (unsigned)change->month;
    int64_t first = eddy_days_from_civil((eddy_civil_date){year, month, 1});
    int64_t into = (change->day + 7 - eddy_day_of_week(first)) % 7 + 7 * (change->week - 1);
    return first + (into < eddy_days_in_month(year, month) ? into : into - 7);
}

static int64_t instant_of_change(const eddy_zone_change *change, int64_t year, int32_t offset) {
    return day_of_change(change, year) * EDDY_SECONDS_PER_DAY + change->time - offset;
}

// Dates and weekdays repeat every 400 years, and the smaller numbers cannot overflow.
static int64_t within_era(int64_t instant) {
    return instant % ((int64_t)146097 * EDDY_SECONDS_PER_DAY);
}

static int64_t year_of(const eddy_zone_rule *rule, int64_t instant) {
    int64_t dropped;
    int64_t day = eddy_divide_down(instant + rule->standard_offset, EDDY_SECONDS_PER_DAY, &dropped);
    return eddy_civil_from_days(day).year;
}

int32_t eddy_zone_rule_offset(const eddy_zone_rule *rule, int64_t instant) {
    if (rule->summer_offset == rule->standard_offset)
        return rule->standard_offset;
    instant = within_era(instant);
    int64_t year = year_of(rule, instant);
    int64_t start = instant_of_change(&rule->start, year, rule->standard_offset);
    int64_t end = instant_of_change(&rule->end, year, rule->summer_offset);
    bool is_summer =
        start <= end ? instant >= start && instant < end : instant >= start || instant < end;
    return is_summer ? rule->summer_offset : rule->standard_offset;
}

int64_t eddy_zone_rule_next_change(const eddy_zone_rule *rule, int64_t instant) {
    if (rule->summer_offset == rule->standard_offset)
        return INT64_MAX;
    int64_t near = within_era(instant);
    int64_t year = year_of(rule, near);
    int64_t changes[] = {instant_of_change(&rule->start, year, rule->standard_offset),
                         instant_of_change(&rule->end, year, rule->summer_offset)};
    int64_t next = eddy_days_from_civil((eddy_civil_date){year + 1, 1, 1}) * EDDY_SECONDS_PER_DAY -
                   rule->standard_offset;
    for (size_t i = 0; i < EDDY_COUNT_OF(changes); i++) {
        if (changes[i] > near)
            next = EDDY_MIN(next, changes[i]);
    }
    return __builtin_add_overflow(instant, next - near, &next) ? INT64_MAX : next;
}
