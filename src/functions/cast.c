// Building casts. What they do to values is in casts/.
#include "functions/cast.h"

#include "array/constant.h"
#include "array/logic.h"
#include "eddy/compute_time.h"
#include "functions/casts/bytes.h"
#include "functions/casts/conversion.h"
#include "functions/casts/nested.h"
#include "functions/casts/not_null.h"
#include "functions/time/intervals.h"
#include "types/clock.h"
#include "types/extension.h"
#include "types/interval.h"
#include "types/number_text.h"

// A node's options are these flags, and above them its eddy_rounding.
enum {
    CAST_IS_SQL = 1,
    CAST_IS_IDENTITY = 2,
    ROUNDING_SHIFT = 2
};

static eddy_conversion conversion_of(const eddy_array *node) {
    uint64_t options = eddy_function_options(node);
    eddy_conversion conversion;
    eddy_conversion_plan(&conversion, node->children[0]->dtype, node->dtype, options & CAST_IS_SQL);
    conversion.rounding = (eddy_rounding)(options >> ROUNDING_SHIFT);
    return conversion;
}

static eddy_status cast_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_conversion conversion = conversion_of(call->node);
    return eddy_convert_block(out, &conversion, call, err);
}

static bool cast_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    eddy_conversion conversion = conversion_of(node);
    return eddy_convert_in_order(out, &conversion, value);
}

static bool cast_is_identity(const eddy_array *node) {
    return eddy_function_options(node) & CAST_IS_IDENTITY;
}

static const eddy_function CAST = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.cast",
    .null_class = EDDY_CLASS_STRICT,
    .run = cast_run,
    .is_identity = cast_is_identity,
    .apply_in_order = cast_in_order,
};

static eddy_status cast_node(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                             uint64_t options, bool can_fail, eddy_error *err) {
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {.function = &CAST,
                                 .dtype = dtype,
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .options = options,
                                 .can_fail = can_fail};
    return eddy_function_node(out, &parts, err);
}

// Leaves `*out` NULL if the value needs its zone's rules, or is refused: that may fail only a row
// that is wanted.
static eddy_status convert_scalar(eddy_scalar **out, const eddy_conversion *conversion,
                                  const eddy_scalar *value, eddy_error *err) {
    if (value->is_null)
        return eddy_scalar_null(out, value->context, conversion->to, err);
    if (conversion->to_class == EDDY_VALUE_TEXT) {
        if (!eddy_zone_is_utc(conversion->from->zone))
            return EDDY_OK;
        char text[EDDY_DECIMAL_TEXT_SIZE];
        size_t size = eddy_convert_to_text(text, conversion->from, value->number);
        return eddy_scalar_bytes(out, value->context, conversion->to,
                                 (eddy_bytes){(const uint8_t *)text, size}, err);
    }
    eddy_number number;
    eddy_refusal refusal = conversion->from_class == EDDY_VALUE_TEXT
                               ? eddy_convert_from_text(&number, conversion, value->bytes)
                               : eddy_convert_number(&number, conversion, value->number);
    if (refusal.status != EDDY_OK)
        return EDDY_OK;
    return eddy_scalar_from_number(out, value->context, conversion->to, number, err);
}

static eddy_status refuse(const eddy_dtype *from, const eddy_dtype *to, eddy_error *err) {
    return eddy_fail(err, EDDY_ETYPE, "cannot cast %s to %s", eddy_dtype_describe(from).text,
                     eddy_dtype_describe(to).text);
}

static eddy_status convert(eddy_array **out, const eddy_array *array,
                           const eddy_conversion *conversion, bool is_sql, eddy_error *err) {
    const eddy_scalar *value = eddy_array_as_constant(array);
    eddy_scalar *folded = NULL;
    if (value != NULL)
        EDDY_TRY(convert_scalar(&folded, conversion, value, err));
    if (folded != NULL) {
        eddy_status status = eddy_constant_new(out, conversion->to, folded, array->length, err);
        eddy_scalar_release(folded);
        return status;
    }
    bool can_fail = eddy_conversion_can_fail(conversion);
    uint64_t options =
        (uint64_t)conversion->rounding << ROUNDING_SHIFT | (is_sql ? CAST_IS_SQL : 0);
    if (!can_fail && eddy_conversion_keeps_integers(conversion))
        options = CAST_IS_IDENTITY;
    return cast_node(out, array, conversion->to, options, can_fail, err);
}

// Some of SQL's casts start with a function, and end with a plain cast of what that gives. Leaves
// `*out` NULL for the others.
static eddy_status first_step(eddy_array **out, const eddy_array *array, const eddy_dtype *to,
                              eddy_error *err) {
    const eddy_dtype *from = array->dtype;
    if (eddy_dtype_is_json(from) && !eddy_dtype_is_json(to))
        return eddy_array_relabel(out, array, from->storage, err);
    if (from->temporal == EDDY_TEMPORAL_DURATION && eddy_dtype_is_interval(to))
        return eddy_array_duration_to_interval(out, array, err);
    if (eddy_dtype_is_interval(from) && to->temporal == EDDY_TEMPORAL_DURATION)
        return eddy_array_interval_length(out, array, err);
    if (from->temporal != EDDY_TEMPORAL_TIMESTAMP)
        return EDDY_OK;
    if (to->temporal == EDDY_TEMPORAL_DATE)
        return eddy_array_timestamp_to_date(out, array, err);
    if (to->temporal == EDDY_TEMPORAL_TIMESTAMP && to->zone.size == 0 && from->zone.size > 0)
        return eddy_array_replace_time_zone(out, array, NULL, EDDY_CLOCK_RAISE, EDDY_CLOCK_RAISE,
                                            err);
    if (to->temporal != EDDY_TEMPORAL_TIME)
        return EDDY_OK;
    // Rounding up could leave the day.
    eddy_array *times = NULL;
    EDDY_TRY(eddy_array_timestamp_to_time(&times, array, err));
    eddy_status status = eddy_array_change_time_unit(out, times, to->unit, EDDY_TIME_FLOOR, err);
    eddy_array_release(times);
    return status;
}

// The result is as nullable as `array`.
static eddy_status change_type(eddy_array **out, const eddy_array *array, const eddy_dtype *target,
                               bool is_sql, eddy_error *err) {
    const eddy_dtype *from = array->dtype;
    const eddy_dtype *to = eddy_dtype_with_nullable(target, from->is_nullable);
    if (eddy_dtype_same_type(from, to)) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (from->kind == EDDY_KIND_NULL)
        return eddy_constant_null(out, array->context, to, array->length, err);
    if (eddy_is_nested_cast(from, to))
        return eddy_cast_nested(out, array, to, is_sql, err);
    if (is_sql && eddy_is_bytes_cast(from, to))
        return eddy_cast_bytes(out, array, to, err);
    eddy_conversion conversion;
    if (!eddy_conversion_plan(&conversion, from, to, is_sql))
        return refuse(from, target, err);
    return convert(out, array, &conversion, is_sql, err);
}

static eddy_status change_nullability(eddy_array **out, const eddy_array *array, bool is_nullable,
                                      eddy_error *err) {
    if (is_nullable)
        return eddy_array_make_nullable(out, array, err);
    const eddy_scalar *value = eddy_array_as_constant(array);
    if (value == NULL || value->is_null)
        return eddy_array_require_valid(out, array, err);
    return eddy_constant_new(out, eddy_dtype_with_nullable(array->dtype, false), value,
                             array->length, err);
}

static eddy_status cast(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                        bool is_sql, eddy_error *err) {
    *out = NULL;
    eddy_array *converted = NULL;
    EDDY_TRY(change_type(&converted, array, dtype, is_sql, err));
    if (converted->dtype->is_nullable == dtype->is_nullable) {
        *out = converted;
        return EDDY_OK;
    }
    eddy_status status = change_nullability(out, converted, dtype->is_nullable, err);
    eddy_array_release(converted);
    return status;
}

eddy_status eddy_array_cast(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                            eddy_error *err) {
    return cast(out, array, dtype, false, err);
}

eddy_status eddy_array_cast_rounding(eddy_array **out, const eddy_array *array,
                                     const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    eddy_array *nearer = NULL;
    EDDY_TRY(first_step(&nearer, array, dtype, err));
    eddy_status status = cast(out, nearer != NULL ? nearer : array, dtype, true, err);
    eddy_array_release(nearer);
    return status;
}

eddy_status eddy_array_relabel(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                               eddy_error *err) {
    *out = NULL;
    dtype = eddy_dtype_with_nullable(dtype, dtype->is_nullable || array->dtype->is_nullable);
    const eddy_scalar *value = eddy_array_as_constant(array);
    if (value == NULL || dtype->lane == EDDY_LANE_VIEW)
        return cast_node(out, array, dtype, CAST_IS_IDENTITY, false, err);
    if (value->is_null)
        return eddy_constant_null(out, array->context, dtype, array->length, err);
    eddy_scalar *relabelled = NULL;
    EDDY_TRY(eddy_scalar_from_number(&relabelled, array->context, dtype, value->number, err));
    eddy_status status = eddy_constant_new(out, dtype, relabelled, array->length, err);
    eddy_scalar_release(relabelled);
    return status;
}

eddy_status eddy_array_change_time_unit(eddy_array **out, const eddy_array *array,
                                        eddy_time_unit unit, eddy_time_rounding rounding,
                                        eddy_error *err) {
    static const eddy_rounding ROUNDINGS[] = {
        [EDDY_TIME_EXACT] = EDDY_ROUND_NEVER,
        [EDDY_TIME_TOWARD_ZERO] = EDDY_ROUND_TOWARD_ZERO,
        [EDDY_TIME_FLOOR] = EDDY_ROUND_DOWN,
        [EDDY_TIME_NEAREST] = EDDY_ROUND_NEAREST,
    };
    *out = NULL;
    const eddy_dtype *from = array->dtype, *to = NULL;
    if ((unsigned)rounding >= EDDY_COUNT_OF(ROUNDINGS))
        return eddy_fail(err, EDDY_EINVAL, "unknown rounding %d", (int)rounding);
    if (from->temporal == EDDY_TEMPORAL_NONE)
        return eddy_fail(err, EDDY_ETYPE, "%s has no unit of time", eddy_dtype_describe(from).text);
    if (unit == from->unit) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    const char *zone = from->zone.size > 0 ? (const char *)from->zone.data : NULL;
    EDDY_TRY(eddy_dtype_temporal(&to, array->context, from->temporal, unit, zone, from->is_nullable,
                                 err));
    eddy_conversion conversion;
    eddy_conversion_plan(&conversion, from, to, true);
    conversion.rounding = ROUNDINGS[rounding];
    eddy_status status = convert(out, array, &conversion, true, err);
    eddy_dtype_release(to);
    return status;
}
