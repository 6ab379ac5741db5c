// Dates and times as people write them.
#pragma once

#include "eddy/text_reader.h"
#include "types/calendar.h"

typedef struct eddy_written_moment {
    eddy_moment moment;
    bool has_date;
    bool has_time;
    // Whether the order was needed to read it, and whether people write such a date in that order.
    bool needs_order;
    bool is_usual;
} eddy_written_moment;

// A date, a time of day, or both. With EDDY_DATE_ORDER_DETECT it takes only dates that need no
// order. It refuses what it cannot keep, such as a tenth digit in a fraction of a second.
// 24-Jan-05 needs an order only to be read year first.
bool eddy_written_moment_parse(eddy_written_moment *out, eddy_bytes text, eddy_date_order order);

// The value in a date, time or timestamp dtype. False unless that holds it exactly.
bool eddy_written_moment_ticks(int64_t *out, const eddy_written_moment *written,
                               const eddy_dtype *dtype);
