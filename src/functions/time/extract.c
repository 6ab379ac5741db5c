// The parts of dates, times, timestamps and durations.
#include "functions/time/local.h"
#include "functions/time/parts.h"
#include "kernels/divide.h"
#include "kernels/floats.h"

const char *eddy_time_part_name(eddy_time_part part) {
    static const char *const NAMES[] = {
        "nanosecond", "microsecond", "millisecond", "second",    "minute", "hour",
        "day",        "week",        "month",       "quarter",   "year",   "decade",
        "century",    "millennium",  "isoyear",     "dayofweek", "isodow", "dayofyear",
        "yearweek",   "era",         "timezone",    "epoch"};
    return NAMES[part];
}

static eddy_time_part part_of(const eddy_array *node) {
    return (eddy_time_part)eddy_function_options(node);
}

static eddy_vector zeros(const eddy_call *call) {
    memset(call->storage, 0, call->count * sizeof(int64_t));
    return eddy_vector_flat(EDDY_LANE_I64, call->storage, call->count);
}

static int64_t *divide_all(int64_t *out, const int64_t *values, int64_t divisor, bool is_remainder,
                           const eddy_call *call) {
    eddy_operands operands = {values, &divisor, false, true, call->count};
    eddy_divide_kernels_for(call->isa)->truncating[is_remainder][true](out, &operands);
    return out;
}

// A part up to an hour, of ticks that lie outside the last two quarters of the spare room.
static eddy_vector clock_part(const int64_t *ticks, eddy_time_unit unit, const eddy_call *call) {
    eddy_time_part part = part_of(call->node);
    int64_t tick = 1000000000 / eddy_ticks_per_second(unit), length = eddy_nanoseconds_in(part);
    if (part != EDDY_TIME_HOUR) {
        eddy_time_part whole = part == EDDY_TIME_MINUTE ? EDDY_TIME_HOUR : EDDY_TIME_MINUTE;
        ticks = divide_all(eddy_spare_quarter(call->spare[0], 2), ticks,
                           eddy_nanoseconds_in(whole) / tick, true, call);
    }
    int64_t *out = call->storage, factor = tick / length;
    if (factor == 0) {
        divide_all(out, ticks, length / tick, false, call);
    } else {
        for (size_t row = 0; row < call->count; row++)
            out[row] = ticks[row] * factor;
    }
    return eddy_vector_flat(EDDY_LANE_I64, out, call->count);
}

// Centuries and millennia count from 1 and from -1, and decades from 0.
static int64_t from_year(int64_t year, eddy_time_part part) {
    if (part == EDDY_TIME_ERA)
        return year > 0;
    int64_t length = eddy_years_in(part);
    if (part == EDDY_TIME_DECADE || length == 1)
        return year / length;
    return year > 0 ? (year - 1) / length + 1 : year / length - 1;
}

static eddy_civil_field field_of(eddy_time_part part) {
    switch (part) {
    case EDDY_TIME_DAY:
        return EDDY_CIVIL_DAY_OF_MONTH;
    case EDDY_TIME_WEEK:
        return EDDY_CIVIL_ISO_WEEK;
    case EDDY_TIME_MONTH:
        return EDDY_CIVIL_MONTH;
    case EDDY_TIME_QUARTER:
        return EDDY_CIVIL_QUARTER;
    case EDDY_TIME_ISO_YEAR:
    case EDDY_TIME_YEAR_WEEK:
        return EDDY_CIVIL_ISO_YEAR;
    case EDDY_TIME_DAY_OF_WEEK:
        return EDDY_CIVIL_DAY_OF_WEEK;
    case EDDY_TIME_ISO_DAY_OF_WEEK:
        return EDDY_CIVIL_DAY_OF_ISO_WEEK;
    case EDDY_TIME_DAY_OF_YEAR:
        return EDDY_CIVIL_DAY_OF_YEAR;
    default:
        return EDDY_CIVIL_YEAR;
    }
}

static eddy_vector calendar_part(const eddy_vector *days, const eddy_call *call) {
    eddy_time_part part = part_of(call->node);
    eddy_vector fields = eddy_civil_fields(days, field_of(part), call->spare[0], call);
    if (part != EDDY_TIME_YEAR_WEEK && part != EDDY_TIME_ERA && eddy_years_in(part) == 1)
        return eddy_call_store(call, fields.data, fields.lane);

    int64_t *out = call->storage;
    eddy_vector_write(out, EDDY_LANE_I64, &fields, call->isa);
    if (part == EDDY_TIME_YEAR_WEEK) {
        const int32_t *weeks =
            eddy_civil_fields(days, EDDY_CIVIL_ISO_WEEK, call->spare[0], call).data;
        for (size_t row = 0; row < call->count; row++)
            out[row] = 100 * out[row] + (out[row] > 0 ? weeks[row] : -weeks[row]);
    } else {
        for (size_t row = 0; row < call->count; row++)
            out[row] = from_year(out[row], part);
    }
    return eddy_vector_flat(EDDY_LANE_I64, out, call->count);
}

static eddy_vector epoch_seconds(eddy_time_unit unit, const eddy_call *call) {
    double *ticks = eddy_spare_quarter(call->spare[0], 1);
    eddy_float_kernels_for(call->isa)->from[EDDY_LANE_I64][true](ticks, eddy_call_i64(call, 0),
                                                                 call->count);
    double factor = unit == EDDY_DAYS ? EDDY_SECONDS_PER_DAY : (double)eddy_ticks_per_second(unit);
    eddy_operands operands = {ticks, &factor, false, true, call->count};
    eddy_arithmetic_kernels_for(call->isa)
        ->floating[unit == EDDY_DAYS ? EDDY_MULTIPLY : EDDY_DIVIDE][true](call->storage, &operands);
    return eddy_vector_flat(EDDY_LANE_F64, call->storage, call->count);
}

// Every part of a negative duration is negative or zero.
static eddy_vector duration_part(eddy_time_unit unit, const eddy_call *call) {
    bool is_day = part_of(call->node) == EDDY_TIME_DAY;
    int64_t *out = is_day ? call->storage : eddy_spare_quarter(call->spare[0], 1);
    divide_all(out, eddy_call_i64(call, 0), eddy_ticks_per_day(unit), !is_day, call);
    return is_day ? eddy_vector_flat(EDDY_LANE_I64, out, call->count) : clock_part(out, unit, call);
}

static eddy_status extract_local(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_time_part part = part_of(call->node);
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    eddy_vector days = eddy_vector_flat(EDDY_LANE_I64, times->days, call->count);
    if (part <= EDDY_TIME_HOUR)
        *out = clock_part(times->ticks, call->node->children[0]->dtype->unit, call);
    else if (part != EDDY_TIME_UTC_OFFSET)
        *out = calendar_part(&days, call);
    else if (times->from != NULL)
        *out = eddy_call_store(call, times->offsets, EDDY_LANE_I32);
    else
        *out = zeros(call);
    return EDDY_OK;
}

static eddy_status extract_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    const eddy_dtype *input = call->node->children[0]->dtype;
    eddy_time_part part = part_of(call->node);
    bool is_date = input->temporal == EDDY_TEMPORAL_DATE;
    if (part == EDDY_TIME_EPOCH)
        *out = epoch_seconds(input->unit, call);
    else if (input->temporal == EDDY_TEMPORAL_TIME)
        *out = clock_part(eddy_call_i64(call, 0), input->unit, call);
    else if (input->temporal == EDDY_TEMPORAL_DURATION)
        *out = duration_part(input->unit, call);
    else if (is_date && (part <= EDDY_TIME_HOUR || part == EDDY_TIME_UTC_OFFSET))
        *out = zeros(call);
    else if (input->unit == EDDY_DAYS)
        *out = calendar_part(&call->arguments[0], call);
    else
        return extract_local(out, call, err);
    return EDDY_OK;
}

// Not so in a zone, whose clocks may go back over a new year.
static bool extract_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    const eddy_dtype *input = node->children[0]->dtype;
    eddy_time_part part = part_of(node);
    if (part < EDDY_TIME_YEAR || part > EDDY_TIME_MILLENNIUM || !eddy_zone_is_utc(input->zone))
        return false;
    int64_t days = (int64_t)eddy_wide_divide_down(value, eddy_ticks_per_day(input->unit));
    *out = from_year(eddy_civil_from_days(days).year, part);
    return true;
}

static void extract_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, " %s", eddy_time_part_name(part_of(node)));
}

static const eddy_function EXTRACT = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.extract",
    .null_class = EDDY_CLASS_STRICT,
    .run = extract_run,
    .apply_in_order = extract_in_order,
    .describe = extract_describe,
};

eddy_status eddy_array_date_part(eddy_array **out, const eddy_array *array, eddy_time_part part,
                                 eddy_error *err) {
    *out = NULL;
    if ((unsigned)part > EDDY_TIME_EPOCH)
        return eddy_fail(err, EDDY_EINVAL, "unknown part of a time %d", (int)part);
    unsigned kinds = EDDY_DATES | EDDY_TIMESTAMPS;
    const char *wanted = "a date or a timestamp";
    if (part <= EDDY_TIME_HOUR || part == EDDY_TIME_EPOCH) {
        kinds |= EDDY_TIMES | EDDY_DURATIONS;
        wanted = "a date, a time, a timestamp or a duration";
    } else if (part == EDDY_TIME_DAY) {
        kinds |= EDDY_DURATIONS;
        wanted = "a date, a timestamp or a duration";
    }
    EDDY_TRY(eddy_expect_temporal(array, kinds, eddy_time_part_name(part), wanted, err));
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {
        .function = &EXTRACT,
        .dtype = eddy_dtype_primitive(part == EDDY_TIME_EPOCH ? EDDY_F64 : EDDY_I64, false),
        .arguments = &argument,
        .argument_count = 1,
        .options = part,
    };
    return eddy_function_node(out, &parts, err);
}
