// What the functions of time share: a block of instants as the days and times that clocks show.
#pragma once

#include "eddy/compute_time.h"
#include "functions/operands.h"
#include "kernels/civil.h"
#include "types/calendar.h"
#include "types/clock.h"

// It is a call's state. The times in rows that are not live are arbitrary.
typedef struct eddy_local_times {
    eddy_clock *from; // Of the first argument's zone, and of the result's. NULL for UTC or none.
    eddy_clock *to;
    int64_t days[EDDY_BLOCK];    // Since 1970.
    int64_t ticks[EDDY_BLOCK];   // Since midnight, in the argument's unit. A date has none.
    int32_t offsets[EDDY_BLOCK]; // Of `from`, if there is one.
} eddy_local_times;

// Splits the call's first argument, a date or a timestamp. It is done with that argument's spare
// room when it returns.
eddy_status eddy_local_times_read(eddy_local_times **out, eddy_call *call, eddy_error *err);

// How a clock's reading becomes an instant.
typedef struct eddy_clock_policies {
    eddy_clock_policy repeated;
    eddy_clock_policy skipped;
    bool keeps_offset; // A repeated time keeps the offset that its row had, if it can.
} eddy_clock_policies;

// The call's result, a date or timestamp in the argument's unit. Only a policy can add nulls.
eddy_vector eddy_local_times_write(eddy_local_times *times, eddy_call *call,
                                   eddy_clock_policies policies);

// A field of each of the call's days, in any integer lane. The result, of i32 or i64, lies in the
// last three quarters of `room`, a block in the widest lane.
eddy_vector eddy_civil_fields(const eddy_vector *days, eddy_civil_field field, void *room,
                              const eddy_call *call);

#define EDDY_TIME_OVERFLOW "overflow: a date or time does not fit its type"

static inline eddy_i128 eddy_wide_divide_down(eddy_i128 value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

// Fails with EDDY_ETYPE unless the array's kind is among `kinds`, a bit for each eddy_temporal.
// `name` and `wanted` go into the message. Also checks that its zone exists.
eddy_status eddy_expect_temporal(const eddy_array *array, unsigned kinds, const char *name,
                                 const char *wanted, eddy_error *err);

enum {
    EDDY_DATES = 1 << EDDY_TEMPORAL_DATE,
    EDDY_TIMES = 1 << EDDY_TEMPORAL_TIME,
    EDDY_TIMESTAMPS = 1 << EDDY_TEMPORAL_TIMESTAMP,
    EDDY_DURATIONS = 1 << EDDY_TEMPORAL_DURATION,
};
