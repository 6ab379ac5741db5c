// Between instants and what clocks show.
#include "functions/cast.h"
#include "functions/time/local.h"

static eddy_status to_date_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    eddy_vector days = eddy_vector_flat(EDDY_LANE_I64, times->days, call->count);
    if (call->node->can_fail && eddy_magnitude_bits(&days, call) > 31) {
        for (size_t row = 0; row < call->count; row++) {
            if (times->days[row] != (int32_t)times->days[row])
                eddy_call_fail(call, row, EDDY_EOVERFLOW, EDDY_TIME_OVERFLOW);
        }
    }
    *out = eddy_call_store(call, times->days, EDDY_LANE_I64);
    return EDDY_OK;
}

static bool to_date_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    const eddy_dtype *input = node->children[0]->dtype;
    *out = eddy_wide_divide_down(value, eddy_ticks_per_day(input->unit));
    return eddy_zone_is_utc(input->zone);
}

static const eddy_function TO_DATE = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.timestamp_to_date",
    .null_class = EDDY_CLASS_STRICT,
    .run = to_date_run,
    .apply_in_order = to_date_in_order,
};

static eddy_status to_time_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    *out = eddy_call_store(call, times->ticks, EDDY_LANE_I64);
    return EDDY_OK;
}

static const eddy_function TO_TIME = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.timestamp_to_time",
    .null_class = EDDY_CLASS_STRICT,
    .run = to_time_run,
};

static eddy_status replace_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    uint64_t options = eddy_function_options(call->node);
    eddy_clock_policies policies = {(eddy_clock_policy)(options & 0xff),
                                    (eddy_clock_policy)(options >> 8), false};
    eddy_local_times *times = NULL;
    EDDY_TRY(eddy_local_times_read(&times, call, err));
    *out = eddy_local_times_write(times, call, policies);
    return EDDY_OK;
}

static const eddy_function REPLACE = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.replace_time_zone",
    .null_class = EDDY_CLASS_STRICT,
    .run = replace_run,
};

static const eddy_function REPLACE_OR_NULL = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.replace_time_zone",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = replace_run,
};

// Takes over the reference to the dtype of `parts`, whose one argument is `array`.
static eddy_status unary_node(eddy_array **out, eddy_function_parts parts, const eddy_array *array,
                              eddy_error *err) {
    eddy_array *argument = (eddy_array *)array;
    parts.arguments = &argument;
    parts.argument_count = 1;
    eddy_status status = eddy_function_node(out, &parts, err);
    eddy_dtype_release(parts.dtype);
    return status;
}

eddy_status eddy_array_timestamp_to_date(eddy_array **out, const eddy_array *array,
                                         eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_temporal(array, EDDY_TIMESTAMPS, "timestamp_to_date", "a timestamp", err));
    eddy_function_parts parts = {.function = &TO_DATE,
                                 .can_fail = array->dtype->unit >= EDDY_MILLISECONDS};
    EDDY_TRY(eddy_dtype_temporal(&parts.dtype, array->context, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL,
                                 false, err));
    return unary_node(out, parts, array, err);
}

eddy_status eddy_array_timestamp_to_time(eddy_array **out, const eddy_array *array,
                                         eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_temporal(array, EDDY_TIMESTAMPS, "timestamp_to_time", "a timestamp", err));
    eddy_function_parts parts = {.function = &TO_TIME};
    EDDY_TRY(eddy_dtype_temporal(&parts.dtype, array->context, EDDY_TEMPORAL_TIME,
                                 array->dtype->unit, NULL, false, err));
    return unary_node(out, parts, array, err);
}

// The type of the timestamps in another zone, which is checked.
static eddy_status in_zone(const eddy_dtype **out, const eddy_array *array, const char *zone,
                           eddy_error *err) {
    if (zone != NULL)
        EDDY_TRY(eddy_zone_check(array->context, eddy_bytes_of(zone), err));
    return eddy_dtype_temporal(out, array->context, EDDY_TEMPORAL_TIMESTAMP, array->dtype->unit,
                               zone, array->dtype->is_nullable, err);
}

eddy_status eddy_array_convert_time_zone(eddy_array **out, const eddy_array *array,
                                         const char *zone, eddy_error *err) {
    *out = NULL;
    if (array->dtype->temporal != EDDY_TEMPORAL_TIMESTAMP)
        return eddy_expect_temporal(array, EDDY_TIMESTAMPS, "convert_time_zone", "a timestamp",
                                    err);
    if (zone == NULL || zone[0] == '\0')
        return eddy_fail(err, EDDY_EINVAL, "convert_time_zone needs the name of a zone");
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(in_zone(&dtype, array, zone, err));
    eddy_status status = eddy_array_relabel(out, array, dtype, err);
    eddy_dtype_release(dtype);
    return status;
}

eddy_status eddy_array_replace_time_zone(eddy_array **out, const eddy_array *array,
                                         const char *zone, eddy_clock_policy repeated,
                                         eddy_clock_policy skipped, eddy_error *err) {
    *out = NULL;
    if ((unsigned)repeated > EDDY_CLOCK_NULL || (unsigned)skipped > EDDY_CLOCK_NULL)
        return eddy_fail(err, EDDY_EINVAL, "unknown policy for repeated or skipped times");
    EDDY_TRY(eddy_expect_temporal(array, EDDY_TIMESTAMPS, "replace_time_zone", "a timestamp", err));
    bool adds_nulls = repeated == EDDY_CLOCK_NULL || skipped == EDDY_CLOCK_NULL;
    eddy_function_parts parts = {.function = adds_nulls ? &REPLACE_OR_NULL : &REPLACE,
                                 .options = (uint64_t)repeated | (uint64_t)skipped << 8,
                                 .can_fail = true};
    EDDY_TRY(in_zone(&parts.dtype, array, zone, err));
    if (!eddy_zone_is_utc(array->dtype->zone) || !eddy_zone_is_utc(parts.dtype->zone))
        return unary_node(out, parts, array, err);

    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(parts.dtype, adds_nulls || array->dtype->is_nullable);
    eddy_status status = eddy_array_relabel(out, array, dtype, err);
    eddy_dtype_release(dtype);
    return status;
}
