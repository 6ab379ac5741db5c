// Day counts and civil dates. Both directions count from a March, which puts leap days last.
#include "types/calendar.h"

enum {
    DAYS_PER_ERA = 146097, // The calendar repeats every 400 years.
    EPOCH_DAY = 719468     // From 0000-03-01 to 1970-01-01.
};

const char *eddy_time_unit_name(eddy_time_unit unit) {
    static const char *const NAMES[] = {"ns", "us", "ms", "s", "days"};
    return NAMES[unit];
}

unsigned eddy_days_in_month(int64_t year, unsigned month) {
    static const uint8_t DAYS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return DAYS[month - 1] + (unsigned)(month == 2 && is_leap);
}

// From March on, every five months have 153 days.
static unsigned days_before_month(unsigned months_since_march) {
    return (153 * months_since_march + 2) / 5;
}

int64_t eddy_days_from_civil(eddy_civil_date date) {
    int64_t year;
    int64_t era = eddy_divide_down(date.year - (date.month <= 2), 400, &year);
    int64_t day_of_year = days_before_month((date.month + 9) % 12) + date.day - 1;
    return era * DAYS_PER_ERA + year * 365 + year / 4 - year / 100 + day_of_year - EPOCH_DAY;
}

eddy_civil_date eddy_civil_from_days(int64_t days) {
    int64_t day_of_era;
    int64_t era = eddy_divide_down(days + EPOCH_DAY, DAYS_PER_ERA, &day_of_era);
    // In quarter days, a century and a year both have a whole length.
    unsigned quarters = 4 * (unsigned)day_of_era + 3;
    unsigned century = quarters / DAYS_PER_ERA;
    quarters = quarters % DAYS_PER_ERA | 3;
    unsigned year = 100 * century + quarters / 1461;
    unsigned day_of_year = quarters % 1461 / 4;
    unsigned month = (5 * day_of_year + 2) / 153;
    return (eddy_civil_date){era * 400 + year + (month >= 10), (month + 2) % 12 + 1,
                             day_of_year - days_before_month(month) + 1};
}

unsigned eddy_day_of_week(int64_t days) {
    return (unsigned)(days % 7 + 11) % 7; // Day 0 was a Thursday.
}

bool eddy_moment_to_ticks(int64_t *out, const eddy_moment *moment, eddy_time_unit unit) {
    int64_t tick = eddy_ticks_per_day(EDDY_NANOSECONDS) / eddy_ticks_per_day(unit);
    int64_t nanoseconds = moment->nanoseconds - moment->offset * (int64_t)1000000000;
    int64_t dropped;
    eddy_i128 ticks = (eddy_i128)moment->days * eddy_ticks_per_day(unit) +
                      eddy_divide_down(nanoseconds, tick, &dropped);
    *out = (int64_t)ticks;
    return ticks == *out;
}
