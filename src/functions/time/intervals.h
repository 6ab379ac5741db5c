// Making SQL's intervals (types/interval.h), and taking them apart.
#pragma once

#include "array/array.h"

typedef enum eddy_interval_part {
    EDDY_INTERVAL_MONTHS,
    EDDY_INTERVAL_DAYS,
    EDDY_INTERVAL_NANOSECONDS,
    EDDY_INTERVAL_PART_COUNT
} eddy_interval_part;

// From an array of i64 for each part. Computing fails on a part that an interval cannot hold.
eddy_status eddy_array_interval(eddy_array **out, eddy_array *const *parts, eddy_error *err);

// As i64. It is a constant if the intervals are.
eddy_status eddy_array_interval_part(eddy_array **out, const eddy_array *intervals,
                                     eddy_interval_part part, eddy_error *err);

// Whether a part is known to be zero in every row that is not null.
bool eddy_interval_lacks(const eddy_array *intervals, eddy_interval_part part);

// An interval with a duration's elapsed time.
eddy_status eddy_array_duration_to_interval(eddy_array **out, const eddy_array *durations,
                                            eddy_error *err);

// A duration in microseconds, where a month has 30 days and a day 24 hours. SQL compares intervals
// by this.
eddy_status eddy_array_interval_length(eddy_array **out, const eddy_array *intervals,
                                       eddy_error *err);
