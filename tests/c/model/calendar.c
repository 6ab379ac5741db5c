#include "model/calendar.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// The calendar repeats every 400 years, and such a cycle starts with the year 2000.
enum {
    CYCLE_DAYS = 146097,
    FIRST_DAY_OF_2000 = 10957
};

nanos divide_down(nanos number, nanos divisor) {
    return number / divisor - (number % divisor < 0);
}

int month_length(int64_t year, int month) {
    static const int LENGTHS[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return LENGTHS[month - 1] + (month == 2 && is_leap);
}

static int64_t days_before_year(int64_t year_of_cycle) {
    static int64_t totals[401];
    for (int year = 0; totals[400] == 0; year++)
        totals[year + 1] = totals[year] + 337 + month_length(year, 2);
    return totals[year_of_cycle];
}

date date_of_day(int64_t day) {
    int64_t cycle = (int64_t)divide_down(day - FIRST_DAY_OF_2000, CYCLE_DAYS);
    day -= FIRST_DAY_OF_2000 + cycle * CYCLE_DAYS;
    int64_t year = day / 366;
    while (days_before_year(year + 1) <= day)
        year++;
    day -= days_before_year(year);
    int month = 1;
    while (day >= month_length(year, month))
        day -= month_length(year, month++);
    return (date){2000 + 400 * cycle + year, month, (int)day + 1};
}

int64_t day_of_date(date when) {
    int64_t cycle = (int64_t)divide_down(when.year - 2000, 400);
    int64_t day = FIRST_DAY_OF_2000 + cycle * CYCLE_DAYS + when.day - 1;
    for (int month = 1; month < when.month; month++)
        day += month_length(when.year, month);
    return day + days_before_year(when.year - 2000 - 400 * cycle);
}

int weekday_of(int64_t day) {
    return (int)((day % 7 + 10) % 7); // 1970 began on a Thursday.
}

bool has_rules(const char *zone) {
    return strchr(zone, '/') != NULL;
}

bool is_offset_known(const char *zone, nanos instant) {
    nanos reach = DAY * 365 * 1000000;
    return !has_rules(zone) || (instant > -reach && instant < reach);
}

nanos offset_at(const char *zone, nanos instant) {
    static char current[64];
    if (zone[0] == '+')
        return (strtol(zone + 1, NULL, 10) * 60 + strtol(zone + 4, NULL, 10)) * 60 * SECOND;
    if (!has_rules(zone))
        return 0;
    if (strcmp(current, zone) != 0) {
        snprintf(current, sizeof current, "%s", zone);
        setenv("TZ", zone, true);
        tzset();
    }
    struct tm parts = {0};
    localtime_r(&(time_t){(time_t)divide_down(instant, SECOND)}, &parts);
    return parts.tm_gmtoff * SECOND;
}

instants instants_of(const char *zone, nanos reading) {
    nanos before = reading - offset_at(zone, reading - DAY);
    nanos later = reading - offset_at(zone, reading + DAY);
    bool before_shows_it = before + offset_at(zone, before) == reading;
    bool later_shows_it = later + offset_at(zone, later) == reading;
    if (!before_shows_it && !later_shows_it)
        return (instants){later, before, true};
    return (instants){before_shows_it ? before : later, later_shows_it ? later : before, false};
}
