// The names and lengths of the parts of a date or time.
#pragma once

#include "eddy/compute_time.h"

// As SQL spells it. The part must be known.
const char *eddy_time_part_name(eddy_time_part part);

// For parts up to an hour.
static inline int64_t eddy_nanoseconds_in(eddy_time_part part) {
    static const int64_t LENGTHS[] = {1, 1000, 1000000, 1000000000, 60000000000, 3600000000000};
    return LENGTHS[part];
}

// The years that a decade, century or millennium has, or 1 for any other part.
static inline int64_t eddy_years_in(eddy_time_part part) {
    if (part == EDDY_TIME_MILLENNIUM)
        return 1000;
    if (part == EDDY_TIME_CENTURY)
        return 100;
    return part == EDDY_TIME_DECADE ? 10 : 1;
}
