// SQL's intervals: months, days and elapsed time, none of which is a fixed number of another.
#pragma once

#include "types/dtype.h"
#include "types/i256.h"

// These are the sixteen bytes of Arrow's interval. The dtype stores them as a decimal(38,0), so
// they travel in the engine as any number does, but their order as numbers means nothing.
typedef struct eddy_interval {
    int32_t months;
    int32_t days;
    int64_t nanoseconds;
} eddy_interval;

// The most nanoseconds that keep the stored number within its digits: some 171 years.
#define EDDY_MAX_INTERVAL_NANOSECONDS INT64_C(5400000000000000000)

#define EDDY_INTERVAL_ID "eddy.interval"

static inline bool eddy_dtype_is_interval(const eddy_dtype *dtype) {
    return eddy_bytes_are(dtype->id, EDDY_INTERVAL_ID);
}

static inline eddy_interval eddy_interval_of(eddy_i256 stored) {
    return (eddy_interval){(int32_t)(uint32_t)stored.limbs[0],
                           (int32_t)(uint32_t)(stored.limbs[0] >> 32), (int64_t)stored.limbs[1]};
}

// Not nullable.
eddy_status eddy_interval_dtype(const eddy_dtype **out, eddy_context *context, eddy_error *err);

// As DuckDB writes them: "1 year 2 months -3 days 04:05:06.5". A duration has no months. Each
// writes no NUL, and returns the length.
size_t eddy_format_interval(char *out, eddy_interval interval);
size_t eddy_format_duration_as_interval(char *out, int64_t ticks, eddy_time_unit unit);
