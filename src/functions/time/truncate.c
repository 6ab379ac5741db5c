// date_trunc.
#include "functions/time/local.h"
#include "functions/time/parts.h"
#include "kernels/divide.h"

static eddy_time_part period_of(const eddy_array *node) {
    return (eddy_time_part)eddy_function_options(node);
}

// The length of a period of up to an hour in ticks, or 1 if a tick is no shorter.
static int64_t ticks_in(eddy_time_part period, eddy_time_unit unit) {
    int64_t tick = eddy_ticks_per_day(EDDY_NANOSECONDS) / eddy_ticks_per_day(unit);
    return EDDY_MAX(eddy_nanoseconds_in(period) / tick, 1);
}

static int64_t monday_of(int64_t day) {
    return day - (eddy_day_of_week(day) + 6) % 7;
}

// For a period of a day or more.
static int64_t first_day_of(eddy_time_part period, int64_t day) {
    if (period <= EDDY_TIME_WEEK)
        return period == EDDY_TIME_WEEK ? monday_of(day) : day;
    if (period == EDDY_TIME_ISO_YEAR) {
        int64_t year = eddy_civil_from_days(monday_of(day) + 3).year;
        return monday_of(eddy_days_from_civil((eddy_civil_date){year, 1, 4}));
    }
    eddy_civil_date date = eddy_civil_from_days(day);
    int64_t years_in;
    eddy_divide_down(date.year, eddy_years_in(period), &years_in);
    if (period != EDDY_TIME_MONTH)
        date.month = period == EDDY_TIME_QUARTER ? date.month - (date.month - 1) % 3 : 1;
    return eddy_days_from_civil((eddy_civil_date){date.year - years_in, date.month, 1});
}

// Which of its period's days a day is, from 1.
static eddy_civil_field place_in(eddy_time_part period) {
    switch (period) {
    case EDDY_TIME_WEEK:
        return EDDY_CIVIL_DAY_OF_ISO_WEEK;
    case EDDY_TIME_MONTH:
        return EDDY_CIVIL_DAY_OF_MONTH;
    case EDDY_TIME_QUARTER:
        return EDDY_CIVIL_DAY_OF_QUARTER;
    case EDDY_TIME_YEAR:
        return EDDY_CIVIL_DAY_OF_YEAR;
    default:
        return EDDY_CIVIL_DAY_OF_ISO_YEAR;
    }
}

static void truncate_days(int64_t *days, eddy_time_part period, const eddy_call *call) {
    if (eddy_years_in(period) > 1) {
        for (size_t row = 0; row < call->count; row++)
            days[row] = first_day_of(period, days[row]);
    } else if (period != EDDY_TIME_DAY) {
        eddy_vector all = eddy_vector_flat(EDDY_LANE_I64, days, call->count);
        const int32_t *places =
            eddy_civil_fields(&all, place_in(period), call->spare[0], call).data;
        for (size_t row = 0; row < call->count; row++)
            days[row] -= places[row] - 1;
    }
}

static void truncate_ticks(int64_t *ticks, int64_t length, const eddy_call *call) {
    int64_t *rests = eddy_spare_quarter(call->spare[0], 1);
    eddy_divide_kernels_for(call->isa)->down(call->spare[0], rests, ticks, call->count, length);
    for (size_t row = 0; row < call->count; row++)
        ticks[row] -= rests[row];
}

// A day starts at the first of two midnights, but each of two hours with one name has its own
// start.
static eddy_status truncate_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_time_part period = period_of(call->node);
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    if (period <= EDDY_TIME_HOUR) {
        truncate_ticks(times->ticks, ticks_in(period, call->node->dtype->unit), call);
    } else {
        memset(times->ticks, 0, call->count * sizeof times->ticks[0]);
        truncate_days(times->days, period, call);
    }
    eddy_clock_policies policies = {EDDY_CLOCK_EARLIEST, EDDY_CLOCK_LATEST,
                                    period <= EDDY_TIME_HOUR};
    *out = eddy_local_times_write(times, call, policies);
    return EDDY_OK;
}

static bool truncate_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    eddy_time_part period = period_of(node);
    eddy_time_unit unit = node->dtype->unit;
    int64_t length = period <= EDDY_TIME_HOUR ? ticks_in(period, unit) : eddy_ticks_per_day(unit);
    eddy_i128 count = eddy_wide_divide_down(value, length);
    *out = (period <= EDDY_TIME_HOUR ? count : first_day_of(period, (int64_t)count)) * length;
    return eddy_zone_is_utc(node->dtype->zone);
}

static void truncate_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, " %s", eddy_time_part_name(period_of(node)));
}

static const eddy_function TRUNCATE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.date_trunc",
    .null_class = EDDY_CLASS_STRICT,
    .run = truncate_run,
    .apply_in_order = truncate_in_order,
    .describe = truncate_describe,
};

eddy_status eddy_array_date_trunc(eddy_array **out, const eddy_array *array, eddy_time_part period,
                                  eddy_error *err) {
    *out = NULL;
    if ((unsigned)period > EDDY_TIME_EPOCH)
        return eddy_fail(err, EDDY_EINVAL, "unknown part of a time %d", (int)period);
    if (period > EDDY_TIME_ISO_YEAR)
        return eddy_fail(err, EDDY_EINVAL, "cannot truncate to %s, which is not a period",
                         eddy_time_part_name(period));
    EDDY_TRY(eddy_expect_temporal(array, EDDY_DATES | EDDY_TIMESTAMPS, "date_trunc",
                                  "a date or a timestamp", err));
    bool is_date = array->dtype->temporal == EDDY_TEMPORAL_DATE;
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {
        .function = &TRUNCATE,
        .dtype = array->dtype,
        .arguments = &argument,
        .argument_count = 1,
        .options = is_date ? EDDY_MAX(period, EDDY_TIME_DAY) : period,
        .can_fail = true, // The first period starts before the least value.
    };
    return eddy_function_node(out, &parts, err);
}
