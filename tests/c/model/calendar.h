// A calendar that counts its way through years and months, and time zones from the C library.
#pragma once

#include "model/types.h"

// Nanoseconds since 1970, which hold a count in any unit.
typedef __int128 nanos;

#define SECOND ((nanos)1000000000)
#define DAY (86400 * SECOND)

typedef struct date {
    int64_t year;
    int month;
    int day;
} date;

nanos divide_down(nanos number, nanos divisor);

int month_length(int64_t year, int month);
date date_of_day(int64_t day);
int64_t day_of_date(date when);
// From 0 for Monday.
int weekday_of(int64_t day);

// Whether a zone's offset ever changes.
bool has_rules(const char *zone);
// Whether the C library can be trusted with an instant in a zone, which may be "" for none.
bool is_offset_known(const char *zone, nanos instant);
// What the zone's clocks are ahead of UTC.
nanos offset_at(const char *zone, nanos instant);

// The instants at which a zone's clocks show a reading. If they skip it, these are the reading
// moved back and forward by the length of the gap.
typedef struct instants {
    nanos earliest;
    nanos latest;
    bool is_skipped;
} instants;

instants instants_of(const char *zone, nanos reading);
