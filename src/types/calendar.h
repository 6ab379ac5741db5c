// The proleptic Gregorian calendar, and ISO 8601 text for dates and times.
#pragma once

#include "base/basics.h"

enum {
    EDDY_SECONDS_PER_DAY = 86400,
    EDDY_TEMPORAL_TEXT_SIZE = 64 // Room for anything that is printed here.
};

// The year before 1 is 0.
typedef struct eddy_civil_date {
    int64_t year;
    unsigned month; // From 1.
    unsigned day;   // From 1.
} eddy_civil_date;

// Rounds down, and leaves a remainder from 0 up to `divisor`, which is positive.
static inline int64_t eddy_divide_down(int64_t value, int64_t divisor, int64_t *remainder) {
    int64_t rest = value % divisor;
    *remainder = rest < 0 ? rest + divisor : rest;
    return value / divisor - (rest < 0);
}

// 1 for EDDY_DAYS.
static inline int64_t eddy_ticks_per_day(eddy_time_unit unit) {
    static const int64_t TICKS[] = {86400000000000, 86400000000, 86400000, 86400, 1};
    return TICKS[unit];
}

// Not for EDDY_DAYS.
static inline int64_t eddy_ticks_per_second(eddy_time_unit unit) {
    static const int64_t TICKS[] = {1000000000, 1000000, 1000, 1};
    return TICKS[unit];
}

// "ns", "us", "ms", "s" or "days".
const char *eddy_time_unit_name(eddy_time_unit unit);

unsigned eddy_days_in_month(int64_t year, unsigned month);

// Days count from 1970-01-01. The date must exist, and its year lie within 10^15 of zero.
int64_t eddy_days_from_civil(eddy_civil_date date);

// For counts within 2^62 of zero.
eddy_civil_date eddy_civil_from_days(int64_t days);

// From 0 for Sunday to 6 for Saturday.
unsigned eddy_day_of_week(int64_t days);

// A date, a time of day, or both, as text gave them.
typedef struct eddy_moment {
    int64_t days;        // 0 for a time alone.
    int64_t nanoseconds; // Since midnight; 0 for a date alone.
    int32_t offset;      // Seconds east of UTC; 0 without `has_offset`.
    bool has_offset;
    eddy_time_unit unit; // The coarsest, from seconds on, that holds the value exactly.
} eddy_moment;

// Each takes the whole text, and returns false unless it is a date or time that exists.
//
// A date is [+-]Y-M-D, with a year of 4 to 12 digits. A time is H:MM[:SS[.F]], up to 24:00:00, and
// digits after the ninth of a fraction are dropped. A timestamp is a date, then optionally "T" or a
// space and a time, which an offset may follow, with or without a space.
bool eddy_parse_date(eddy_moment *out, eddy_bytes text);
bool eddy_parse_time(eddy_moment *out, eddy_bytes text);
bool eddy_parse_timestamp(eddy_moment *out, eddy_bytes text);

// "Z", "UTC", or a sign and HH, HHMM, HH:MM or HH:MM:SS, of less than a day. Gives seconds.
bool eddy_parse_utc_offset(int32_t *out, eddy_bytes text);

// The moment, less its offset, as a count of `unit`, rounded down. False if that passes 64 bits.
bool eddy_moment_to_ticks(int64_t *out, const eddy_moment *moment, eddy_time_unit unit);

// Each takes any value, writes no NUL, and returns the length. A fraction of a second has 3, 6 or
// 9 digits, as few as hold it, and is left out if it is zero.

// "2024-02-29". A year has at least four digits, and a sign if it is negative.
size_t eddy_format_date(char *out, int64_t ticks, eddy_time_unit unit);

// "13:05:00.250". A value outside a day shows as a sign or as more hours.
size_t eddy_format_time(char *out, int64_t ticks, eddy_time_unit unit);

// A date, `separator` and a time. With an `offset`, the local time there and then "+01:00".
size_t eddy_format_timestamp(char *out, int64_t ticks, eddy_time_unit unit, char separator,
                             const int32_t *offset);

// Seconds in ISO's form: "PT90.500S", "-PT1S".
size_t eddy_format_duration(char *out, int64_t ticks, eddy_time_unit unit);
