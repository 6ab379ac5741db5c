// A zone's yearly rule, written as for the POSIX TZ variable: "CET-1CEST,M3.5.0,M10.5.0/3".
#pragma once

#include "base/basics.h"

// When in each year the clocks change.
typedef struct eddy_zone_change {
    char form; // 'M' for a weekday of a month, 'J' for a day that skips February 29, else 0.
    int64_t month;
    int64_t week; // 5 is the last.
    int64_t day;
    int32_t time; // Seconds after midnight, by the clocks before the change.
} eddy_zone_change;

typedef struct eddy_zone_rule {
    int32_t standard_offset; // Seconds east of UTC.
    int32_t summer_offset;   // The same as the standard one if the clocks never change.
    eddy_zone_change start;
    eddy_zone_change end;
} eddy_zone_rule;

bool eddy_zone_rule_parse(eddy_zone_rule *out, eddy_bytes text);
int32_t eddy_zone_rule_offset(const eddy_zone_rule *rule, int64_t instant);

// An instant after `instant` before which the offset stays the same, or INT64_MAX.
int64_t eddy_zone_rule_next_change(const eddy_zone_rule *rule, int64_t instant);
