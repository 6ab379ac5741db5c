#include "expr/time_arithmetic.h"

#include "array/constant.h"
#include "eddy/compute_time.h"
#include "expr/arithmetic.h"
#include "expr/coerce.h"
#include "functions/cast.h"
#include "functions/time/intervals.h"

static const eddy_bytes NO_ZONE = {0};

eddy_status eddy_binder_temporal(const eddy_dtype **out, eddy_binder *binder,
                                 eddy_temporal temporal, eddy_time_unit unit, eddy_bytes zone) {
    EDDY_TRY(eddy_dtype_temporal(out, binder->context, temporal, unit,
                                 zone.size > 0 ? (const char *)zone.data : NULL, false,
                                 binder->err));
    return eddy_dtype_tie(binder->arena, *out, binder->err);
}

eddy_status eddy_operand_relabel(eddy_operand *out, eddy_binder *binder,
                                 const eddy_operand *operand, const eddy_dtype *dtype) {
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, operand));
    EDDY_TRY(eddy_array_relabel(&made, array, eddy_dtype_with_nullable(dtype, false), binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

eddy_status eddy_operand_interval(eddy_operand *out, eddy_binder *binder,
                                  const eddy_operand *parts) {
    const eddy_array *arrays[EDDY_INTERVAL_PART_COUNT];
    for (size_t i = 0; i < EDDY_INTERVAL_PART_COUNT; i++)
        EDDY_TRY(eddy_operand_array(&arrays[i], binder, &parts[i]));
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_interval(&made, (eddy_array *const *)arrays, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static const eddy_dtype *count_type(void) {
    return eddy_dtype_primitive(EDDY_I64, false);
}

static eddy_status part_of(eddy_operand *out, eddy_binder *binder, const eddy_operand *interval,
                           eddy_interval_part part) {
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, interval));
    EDDY_TRY(eddy_array_interval_part(&made, array, part, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// A constant stays one, so that a comparison of what is built on it can still go down.
static eddy_status apply_sign(eddy_operand *count, eddy_binder *binder, eddy_arithmetic operation) {
    if (operation == EDDY_ADD)
        return EDDY_OK;
    const eddy_scalar *value =
        count->literal != NULL ? count->literal : eddy_array_as_constant(count->array);
    if (value != NULL && !value->is_null) {
        eddy_number negative = {.integer = eddy_i256_negate(value->number.integer)};
        if (eddy_i256_fits_lane(negative.integer, EDDY_LANE_I64))
            return eddy_binder_number(count, binder, count_type(), negative);
    }
    EDDY_TRY(eddy_coerce(count, binder, count, count_type()));
    return eddy_apply_unary(count, binder, eddy_array_negate, count);
}

static eddy_status with_unit(eddy_operand *operand, eddy_binder *binder, eddy_temporal temporal,
                             eddy_time_unit unit) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_binder_temporal(&dtype, binder, temporal, unit, operand->dtype->zone));
    return eddy_coerce(operand, binder, operand, dtype);
}

static eddy_status elapse(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                          eddy_arithmetic operation, const eddy_operand *right) {
    const eddy_array *first = NULL, *second = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&first, binder, left));
    EDDY_TRY(eddy_operand_array(&second, binder, right));
    EDDY_TRY(eddy_array_time_arithmetic(&made, first, operation, second, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// As in DuckDB, a date becomes a timestamp, and the unit is at least as fine as microseconds.
static eddy_status make_fine(eddy_operand *moment, eddy_binder *binder, eddy_time_unit unit) {
    const eddy_dtype *dtype = moment->dtype;
    eddy_temporal temporal =
        dtype->temporal == EDDY_TEMPORAL_DATE ? EDDY_TEMPORAL_TIMESTAMP : dtype->temporal;
    return with_unit(moment, binder, temporal,
                     EDDY_MIN(EDDY_MIN(dtype->unit, unit), EDDY_MICROSECONDS));
}

static eddy_status add_duration(eddy_operand *moment, eddy_binder *binder,
                                eddy_arithmetic operation, eddy_operand duration) {
    EDDY_TRY(make_fine(moment, binder, duration.dtype->unit));
    EDDY_TRY(with_unit(&duration, binder, EDDY_TEMPORAL_DURATION, moment->dtype->unit));
    return elapse(moment, binder, moment, operation, &duration);
}

// Months go first, then days, then elapsed time. A time of day has only the last.
static eddy_status add_interval(eddy_operand *moment, eddy_binder *binder,
                                eddy_arithmetic operation, const eddy_operand *interval) {
    const eddy_array *array = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, interval));
    bool is_used = false; // Some part must be, since the interval may be null.
    eddy_operand count;
    for (eddy_interval_part part = EDDY_INTERVAL_MONTHS; part <= EDDY_INTERVAL_DAYS; part++) {
        if (moment->dtype->temporal == EDDY_TEMPORAL_TIME || eddy_interval_lacks(array, part))
            continue;
        EDDY_TRY(part_of(&count, binder, interval, part));
        EDDY_TRY(apply_sign(&count, binder, operation));
        eddy_binary *add =
            part == EDDY_INTERVAL_MONTHS ? eddy_array_add_months : eddy_array_add_days;
        EDDY_TRY(eddy_apply_binary(moment, binder, add, moment, &count));
        is_used = true;
    }
    EDDY_TRY(make_fine(moment, binder, EDDY_MICROSECONDS));
    if (is_used && eddy_interval_lacks(array, EDDY_INTERVAL_NANOSECONDS))
        return EDDY_OK;

    const eddy_dtype *finest = NULL;
    EDDY_TRY(
        eddy_binder_temporal(&finest, binder, EDDY_TEMPORAL_DURATION, EDDY_NANOSECONDS, NO_ZONE));
    EDDY_TRY(part_of(&count, binder, interval, EDDY_INTERVAL_NANOSECONDS));
    EDDY_TRY(eddy_operand_relabel(&count, binder, &count, finest));
    EDDY_TRY(with_unit(&count, binder, EDDY_TEMPORAL_DURATION, moment->dtype->unit));
    return elapse(moment, binder, moment, operation, &count);
}

// Works on each part of the interval `left`, with that part of `right` or with the integer `right`.
static eddy_status combine_parts(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                                 eddy_arithmetic operation, const eddy_operand *right) {
    eddy_operand parts[EDDY_INTERVAL_PART_COUNT];
    for (eddy_interval_part part = 0; part < EDDY_INTERVAL_PART_COUNT; part++) {
        eddy_operand other = *right;
        if (eddy_dtype_is_interval(right->dtype))
            EDDY_TRY(part_of(&other, binder, right, part));
        EDDY_TRY(eddy_coerce(&other, binder, &other, count_type()));
        EDDY_TRY(part_of(&parts[part], binder, left, part));
        EDDY_TRY(eddy_combine_numbers(&parts[part], binder, &parts[part], operation, &other));
    }
    return eddy_operand_interval(out, binder, parts);
}

// A quotient by an integer is truncated, and any other result rounded.
static eddy_status scale_duration(eddy_operand *duration, eddy_binder *binder,
                                  eddy_arithmetic operation, const eddy_operand *factor) {
    EDDY_TRY(make_fine(duration, binder, EDDY_MICROSECONDS));
    const eddy_dtype *dtype = duration->dtype;
    EDDY_TRY(eddy_operand_relabel(duration, binder, duration, count_type()));
    EDDY_TRY(eddy_combine_numbers(duration, binder, duration, operation, factor));
    EDDY_TRY(eddy_coerce(duration, binder, duration, count_type()));
    return eddy_operand_relabel(duration, binder, duration, dtype);
}

static eddy_status refuse(eddy_binder *binder, const eddy_bound_call *call) {
    const char *name = call->expr->parts.callee->name;
    eddy_dtype_text first = eddy_type_text(call->arguments[0].dtype);
    if (call->count == 1)
        return eddy_fail(binder->err, EDDY_ETYPE, "\"%s\" does not apply to %s", name, first.text);
    return eddy_fail(binder->err, EDDY_ETYPE, "\"%s\" does not apply to %s and %s", name,
                     first.text, eddy_type_text(call->arguments[1].dtype).text);
}

static eddy_status scale(eddy_operand *span, eddy_binder *binder, eddy_arithmetic operation,
                         const eddy_operand *factor, const eddy_bound_call *call) {
    if (span->dtype->temporal == EDDY_TEMPORAL_DURATION && eddy_dtype_is_number(factor->dtype) &&
        operation != EDDY_REMAINDER)
        return scale_duration(span, binder, operation, factor);
    if (eddy_dtype_is_interval(span->dtype) && eddy_dtype_is_integer(factor->dtype) &&
        operation == EDDY_MULTIPLY)
        return combine_parts(span, binder, span, operation, factor);
    return refuse(binder, call);
}

static eddy_status bind_sign(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    *out = call->arguments[0];
    if (!eddy_dtype_is_time_span(out->dtype))
        return refuse(binder, call);
    eddy_operand sign;
    eddy_number number = {.integer = eddy_i256_of(call->option == EDDY_ADD ? 1 : -1)};
    EDDY_TRY(eddy_binder_number(&sign, binder, count_type(), number));
    return scale(out, binder, EDDY_MULTIPLY, &sign, call);
}

// Two spans, or the difference of two moments.
static eddy_status combine_alike(eddy_operand *out, eddy_binder *binder, eddy_operand sides[2],
                                 eddy_arithmetic operation) {
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, sides, 2, operation == EDDY_ADD ? "add" : "subtract"));
    EDDY_TRY(eddy_coerce(&sides[0], binder, &sides[0], common));
    EDDY_TRY(eddy_coerce(&sides[1], binder, &sides[1], common));
    if (eddy_dtype_is_interval(common))
        return combine_parts(out, binder, &sides[0], operation, &sides[1]);
    return elapse(out, binder, &sides[0], operation, &sides[1]);
}

// In a sum or a product, the side that ranks higher goes first.
static int rank_of(const eddy_dtype *dtype) {
    if (eddy_dtype_is_time_span(dtype) || dtype->temporal == EDDY_TEMPORAL_NONE)
        return eddy_dtype_is_time_span(dtype);
    return dtype->temporal == EDDY_TEMPORAL_TIME ? 2 : 3;
}

static eddy_status move(eddy_operand *moment, eddy_binder *binder, eddy_arithmetic operation,
                        eddy_operand amount, const eddy_bound_call *call) {
    bool is_date = moment->dtype->temporal == EDDY_TEMPORAL_DATE;
    if (eddy_dtype_is_interval(amount.dtype))
        return add_interval(moment, binder, operation, &amount);
    if (is_date && eddy_dtype_is_integer(amount.dtype)) {
        EDDY_TRY(apply_sign(&amount, binder, operation));
        return eddy_apply_binary(moment, binder, eddy_array_add_days, moment, &amount);
    }
    if (is_date && operation == EDDY_ADD && amount.dtype->temporal == EDDY_TEMPORAL_TIME) {
        const eddy_dtype *elapsed = NULL;
        EDDY_TRY(eddy_binder_temporal(&elapsed, binder, EDDY_TEMPORAL_DURATION, amount.dtype->unit,
                                      NO_ZONE));
        EDDY_TRY(eddy_operand_relabel(&amount, binder, &amount, elapsed));
    }
    if (amount.dtype->temporal != EDDY_TEMPORAL_DURATION)
        return refuse(binder, call);
    return add_duration(moment, binder, operation, amount);
}

eddy_status eddy_bind_time_arithmetic(eddy_operand *out, eddy_binder *binder,
                                      const eddy_bound_call *call) {
    if (call->count == 1)
        return bind_sign(out, binder, call);
    eddy_arithmetic operation = (eddy_arithmetic)call->option;
    bool is_swapped = (operation == EDDY_ADD || operation == EDDY_MULTIPLY) &&
                      rank_of(call->arguments[1].dtype) > rank_of(call->arguments[0].dtype);
    eddy_operand sides[2] = {call->arguments[is_swapped], call->arguments[!is_swapped]};
    const eddy_dtype *left = sides[0].dtype, *right = sides[1].dtype;
    if (left->kind == EDDY_KIND_NULL || right->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, left->kind == EDDY_KIND_NULL ? right : left);

    *out = sides[0];
    if (operation > EDDY_SUBTRACT)
        return scale(out, binder, operation, &sides[1], call);
    bool has_text = eddy_operand_is_bare_text(&sides[0]) || eddy_operand_is_bare_text(&sides[1]);
    if ((eddy_dtype_is_time_span(left) && eddy_dtype_is_time_span(right)) ||
        (operation == EDDY_SUBTRACT && (has_text || eddy_temporals_mix(left, right))))
        return combine_alike(out, binder, sides, operation);
    if (left->temporal == EDDY_TEMPORAL_NONE || left->temporal == EDDY_TEMPORAL_DURATION)
        return refuse(binder, call);
    return move(out, binder, operation, sides[1], call);
}
