#include "functions/time/intervals.h"

#include "array/constant.h"
#include "functions/cast.h"
#include "functions/time/local.h"
#include "types/interval.h"

static eddy_status make_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const int64_t *months = eddy_call_i64(call, EDDY_INTERVAL_MONTHS);
    const int64_t *days = eddy_call_i64(call, EDDY_INTERVAL_DAYS);
    const int64_t *nanoseconds = eddy_call_i64(call, EDDY_INTERVAL_NANOSECONDS);
    eddy_interval *intervals = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        eddy_interval made = {(int32_t)months[row], (int32_t)days[row], nanoseconds[row]};
        if (made.months != months[row] || made.days != days[row] ||
            made.nanoseconds > EDDY_MAX_INTERVAL_NANOSECONDS ||
            made.nanoseconds < -EDDY_MAX_INTERVAL_NANOSECONDS)
            eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow: an interval is too long");
        intervals[row] = made;
    }
    *out = eddy_vector_flat(EDDY_LANE_I128, intervals, call->count);
    return EDDY_OK;
}

static const eddy_function MAKE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.interval",
    .null_class = EDDY_CLASS_STRICT,
    .run = make_run,
};

// The node's option is a part, or one past them for the whole length.
enum {
    LENGTH = EDDY_INTERVAL_PART_COUNT
};

static eddy_i128 measure(eddy_i256 stored, uint64_t which) {
    eddy_interval interval = eddy_interval_of(stored);
    if (which == EDDY_INTERVAL_MONTHS)
        return interval.months;
    if (which != LENGTH)
        return which == EDDY_INTERVAL_DAYS ? interval.days : interval.nanoseconds;
    eddy_i128 days = (eddy_i128)interval.months * 30 + interval.days;
    return days * eddy_ticks_per_day(EDDY_MICROSECONDS) + interval.nanoseconds / 1000;
}

static eddy_status measure_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const eddy_vector *input = &call->arguments[0];
    uint64_t which = eddy_function_options(call->node);
    for (size_t row = 0; row < call->count; row++) {
        eddy_i128 value = measure(eddy_i256_load(input->data, input->lane, row), which);
        if (value != (int64_t)value)
            eddy_call_fail(call, row, EDDY_EOVERFLOW, EDDY_TIME_OVERFLOW);
        ((int64_t *)call->storage)[row] = (int64_t)value;
    }
    *out = eddy_vector_flat(EDDY_LANE_I64, call->storage, call->count);
    return EDDY_OK;
}

static const eddy_function MEASURE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.interval_part",
    .null_class = EDDY_CLASS_STRICT,
    .run = measure_run,
};

eddy_status eddy_array_interval(eddy_array **out, eddy_array *const *parts, eddy_error *err) {
    *out = NULL;
    eddy_function_parts call = {.function = &MAKE,
                                .arguments = parts,
                                .argument_count = EDDY_INTERVAL_PART_COUNT,
                                .can_fail = true};
    EDDY_TRY(eddy_interval_dtype(&call.dtype, parts[0]->context, err));
    eddy_status status = eddy_function_node(out, &call, err);
    eddy_dtype_release(call.dtype);
    return status;
}

static eddy_status constant_count(eddy_array **out, const eddy_array *model,
                                  const eddy_dtype *dtype, int64_t count, eddy_error *err) {
    eddy_scalar *value = NULL;
    eddy_number number = {.integer = eddy_i256_of(count)};
    EDDY_TRY(eddy_scalar_from_number(&value, model->context, dtype, number, err));
    eddy_status status = eddy_constant_new(out, dtype, value, model->length, err);
    eddy_scalar_release(value);
    return status;
}

static eddy_status measure_new(eddy_array **out, const eddy_array *intervals, uint64_t which,
                               const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    dtype = eddy_dtype_with_nullable(dtype, intervals->dtype->is_nullable);
    const eddy_scalar *constant = eddy_array_as_constant(intervals);
    if (constant != NULL && constant->is_null)
        return eddy_constant_null(out, intervals->context, dtype, intervals->length, err);
    if (constant != NULL) {
        eddy_i128 value = measure(constant->number.integer, which);
        if (value == (int64_t)value)
            return constant_count(out, intervals, dtype, (int64_t)value, err);
    }
    eddy_array *argument = (eddy_array *)intervals;
    eddy_function_parts parts = {.function = &MEASURE,
                                 .dtype = dtype,
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .options = which,
                                 .can_fail = which == LENGTH};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_interval_part(eddy_array **out, const eddy_array *intervals,
                                     eddy_interval_part part, eddy_error *err) {
    return measure_new(out, intervals, part, eddy_dtype_primitive(EDDY_I64, false), err);
}

bool eddy_interval_lacks(const eddy_array *intervals, eddy_interval_part part) {
    const eddy_scalar *constant = eddy_array_as_constant(intervals);
    if (constant != NULL)
        return measure(constant->number.integer, part) == 0;
    if (eddy_array_function(intervals) == &MAKE)
        constant = eddy_array_as_constant(intervals->children[part]);
    return constant != NULL && constant->number.integer.limbs[0] == 0;
}

eddy_status eddy_array_duration_to_interval(eddy_array **out, const eddy_array *durations,
                                            eddy_error *err) {
    *out = NULL;
    const eddy_dtype *count = eddy_dtype_primitive(EDDY_I64, false);
    eddy_array *finest = NULL, *zeros = NULL, *nanoseconds = NULL;
    eddy_status status =
        eddy_array_change_time_unit(&finest, durations, EDDY_NANOSECONDS, EDDY_TIME_EXACT, err);
    if (status == EDDY_OK)
        status = eddy_array_relabel(&nanoseconds, finest, finest->dtype->storage, err);
    if (status == EDDY_OK)
        status = constant_count(&zeros, durations, count, 0, err);
    if (status == EDDY_OK)
        status = eddy_array_interval(out, (eddy_array *[]){zeros, zeros, nanoseconds}, err);
    eddy_array_release(nanoseconds);
    eddy_array_release(zeros);
    eddy_array_release(finest);
    return status;
}

eddy_status eddy_array_interval_length(eddy_array **out, const eddy_array *intervals,
                                       eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_temporal(&dtype, intervals->context, EDDY_TEMPORAL_DURATION,
                                 EDDY_MICROSECONDS, NULL, false, err));
    eddy_status status = measure_new(out, intervals, LENGTH, dtype, err);
    eddy_dtype_release(dtype);
    return status;
}
