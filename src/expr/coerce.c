#include "expr/coerce.h"

#include "expr/fit.h"
#include "expr/literals.h"
#include "expr/nested_types.h"
#include "expr/operators.h"
#include "expr/time_arithmetic.h"
#include "expr/type_names.h"
#include "functions/cast.h"
#include "functions/exact.h"

static bool is_date_or_timestamp(const eddy_dtype *dtype) {
    return dtype->temporal == EDDY_TEMPORAL_DATE || dtype->temporal == EDDY_TEMPORAL_TIMESTAMP;
}

bool eddy_temporals_mix(const eddy_dtype *left, const eddy_dtype *right) {
    if (left->temporal == right->temporal)
        return left->temporal != EDDY_TEMPORAL_NONE;
    return is_date_or_timestamp(left) && is_date_or_timestamp(right);
}

eddy_dtype_text eddy_type_text(const eddy_dtype *dtype) {
    return eddy_dtype_describe(eddy_dtype_with_nullable(dtype, false));
}

const eddy_dtype *eddy_natural_type(const eddy_operand *operand) {
    if (!operand->is_weak || !eddy_dtype_is_integer(operand->dtype))
        return operand->dtype;
    if (eddy_i256_fits_lane(operand->literal->number.integer, EDDY_LANE_I32))
        return eddy_dtype_primitive(EDDY_I32, false);
    bool fits_i64 = eddy_i256_fits_lane(operand->literal->number.integer, EDDY_LANE_I64);
    return eddy_dtype_primitive(fits_i64 ? EDDY_I64 : EDDY_U64, false);
}

// The digits before the point in the widest value of an integer or decimal type.
static int whole_digits(const eddy_dtype *dtype) {
    return eddy_exact_digits(dtype) - dtype->scale;
}

static eddy_status common_decimal(const eddy_dtype **out, eddy_binder *binder,
                                  const eddy_dtype *left, const eddy_dtype *right) {
    int scale = EDDY_MAX(left->scale, right->scale);
    int precision = EDDY_MAX(whole_digits(left), whole_digits(right)) + scale;
    EDDY_TRY(eddy_dtype_decimal(out, binder->context, EDDY_MIN(precision, EDDY_MAX_PRECISION),
                                scale, false, binder->err));
    return eddy_dtype_tie(binder->arena, *out, binder->err);
}

static eddy_status common_number(const eddy_dtype **out, eddy_binder *binder,
                                 const eddy_dtype *left, const eddy_dtype *right) {
    if (eddy_dtype_is_float(left) != eddy_dtype_is_float(right)) {
        *out = eddy_dtype_primitive(EDDY_F64, false);
        return EDDY_OK;
    }
    if (left->kind == EDDY_KIND_DECIMAL || right->kind == EDDY_KIND_DECIMAL)
        return common_decimal(out, binder, left, right);
    if (eddy_lane_is_unsigned(left->lane) == eddy_lane_is_unsigned(right->lane)) {
        *out = left->lane > right->lane ? left : right;
        return EDDY_OK;
    }
    unsigned log2 = EDDY_MAX(eddy_lane_log2(left->lane) + eddy_lane_is_unsigned(left->lane),
                             eddy_lane_log2(right->lane) + eddy_lane_is_unsigned(right->lane));
    if (log2 > eddy_lane_log2(EDDY_LANE_I64))
        return common_decimal(out, binder, left, right);
    *out = eddy_dtype_primitive((eddy_ptype)eddy_lane_signed(log2), false);
    return EDDY_OK;
}

static eddy_status common_temporal(const eddy_dtype **out, eddy_binder *binder,
                                   const eddy_dtype *left, const eddy_dtype *right) {
    eddy_temporal temporal =
        left->temporal == right->temporal ? left->temporal : EDDY_TEMPORAL_TIMESTAMP;
    eddy_time_unit finer = EDDY_MIN(left->unit, right->unit);
    eddy_bytes zone = left->zone.size > 0 ? left->zone : right->zone;
    return eddy_binder_temporal(out, binder, temporal, finer, zone);
}

// Whether the values of `narrow` are taken as `wide` when the two meet.
static bool gives_way_to(const eddy_dtype *narrow, const eddy_dtype *wide) {
    return narrow->kind == EDDY_KIND_NULL ||
           (narrow->kind == EDDY_KIND_BOOL && eddy_dtype_is_number(wide)) ||
           (narrow->temporal == EDDY_TEMPORAL_DURATION && eddy_dtype_is_interval(wide));
}

eddy_status eddy_common_type(const eddy_dtype **out, eddy_binder *binder, const eddy_dtype *left,
                             const eddy_dtype *right) {
    *out = NULL;
    if (eddy_dtype_same_type(left, right) || gives_way_to(right, left))
        *out = left;
    else if (gives_way_to(left, right))
        *out = right;
    else if (eddy_dtype_is_number(left) && eddy_dtype_is_number(right))
        return common_number(out, binder, left, right);
    else if (eddy_temporals_mix(left, right))
        return common_temporal(out, binder, left, right);
    else if (left->lane == EDDY_LANE_SPAN)
        return eddy_common_nested_type(out, binder, left, right);
    return EDDY_OK;
}

// Operands are looked at in this order, so that each can give way to those before it.
typedef enum firmness {
    TYPED,
    WEAK,
    BARE_TEXT
} firmness;

static firmness firmness_of(const eddy_operand *operand) {
    if (eddy_operand_is_bare_text(operand))
        return BARE_TEXT;
    return operand->is_weak ? WEAK : TYPED;
}

// A point makes a number no integer, even in 2.0. No literal has a fixed size, so one that meets a
// vector would otherwise make a list of it.
static bool may_adopt(const eddy_dtype *own, const eddy_dtype *dtype) {
    if (own->kind == EDDY_KIND_LIST && dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        own = own->element;
        dtype = dtype->element;
    }
    return eddy_dtype_is_number(own) && eddy_dtype_is_number(dtype) &&
           (eddy_dtype_is_float(dtype) || eddy_dtype_is_integer(own));
}

// Whether a weak literal takes the type `dtype`.
static eddy_status adopts(bool *out, eddy_binder *binder, const eddy_operand *operand,
                          const eddy_dtype *dtype) {
    *out = false;
    if (operand->literal->is_null || !may_adopt(operand->dtype, dtype))
        return EDDY_OK;
    eddy_fit fit;
    EDDY_TRY(eddy_fit_literal(&fit, binder, operand, dtype));
    *out = fit.kind == EDDY_FIT_EXACT;
    return EDDY_OK;
}

static eddy_status widen(const eddy_dtype **common, eddy_binder *binder,
                         const eddy_operand *operand, bool has_typed, const char *verb) {
    const eddy_dtype *so_far = *common;
    bool is_adopted = firmness_of(operand) == BARE_TEXT && so_far->kind != EDDY_KIND_NULL;
    if (has_typed && firmness_of(operand) == WEAK)
        EDDY_TRY(adopts(&is_adopted, binder, operand, so_far));
    if (is_adopted)
        return EDDY_OK;
    const eddy_dtype *own = has_typed ? eddy_natural_type(operand) : operand->dtype;
    EDDY_TRY(eddy_common_type(common, binder, so_far, own));
    if (*common != NULL)
        return EDDY_OK;
    return eddy_fail(binder->err, EDDY_ETYPE, "cannot %s %s and %s", verb,
                     eddy_type_text(so_far).text, eddy_type_text(own).text);
}

eddy_status eddy_unify(const eddy_dtype **out, eddy_binder *binder, const eddy_operand *operands,
                       size_t count, const char *verb) {
    *out = eddy_dtype_null();
    bool has_typed = false;
    for (firmness turn = TYPED; turn <= BARE_TEXT; turn++) {
        for (size_t i = 0; i < count; i++) {
            if (firmness_of(&operands[i]) == turn)
                EDDY_TRY(widen(out, binder, &operands[i], has_typed, verb));
        }
        if (turn == TYPED)
            has_typed = (*out)->kind != EDDY_KIND_NULL;
    }
    return EDDY_OK;
}

static eddy_status cast(eddy_operand *out, eddy_binder *binder, const eddy_operand *operand,
                        const eddy_dtype *dtype) {
    if (eddy_dtype_same_type(operand->dtype, dtype)) {
        *out = *operand;
        return EDDY_OK;
    }
    if (eddy_operand_is_null(operand))
        return eddy_binder_null(out, binder, dtype);
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, operand));
    EDDY_TRY(eddy_array_cast_rounding(
        &made, array, eddy_dtype_with_nullable(dtype, array->dtype->is_nullable), binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

eddy_status eddy_coerce(eddy_operand *out, eddy_binder *binder, const eddy_operand *operand,
                        const eddy_dtype *dtype) {
    if (operand->literal != NULL && !operand->literal->is_null) {
        eddy_fit fit;
        EDDY_TRY(eddy_fit_literal(&fit, binder, operand, dtype));
        if (fit.kind == EDDY_FIT_EXACT) {
            *out = fit.value;
            return EDDY_OK;
        }
    }
    return cast(out, binder, operand, dtype);
}

eddy_status eddy_apply_unified(eddy_operand *out, eddy_binder *binder, eddy_variadic *make,
                               const eddy_operand *operands, size_t count, const char *verb) {
    const eddy_array **arrays = eddy_arena_zeroed(binder->arena, count, sizeof *arrays);
    if (arrays == NULL)
        return eddy_fail_memory(binder->err);
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, operands, count, verb));
    for (size_t i = 0; i < count; i++) {
        eddy_operand value;
        EDDY_TRY(eddy_coerce(&value, binder, &operands[i], common));
        EDDY_TRY(eddy_operand_array(&arrays[i], binder, &value));
    }
    eddy_array *made = NULL;
    EDDY_TRY(make(&made, (eddy_array *const *)arrays, count, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

eddy_status eddy_coerce_condition(eddy_operand *out, eddy_binder *binder,
                                  const eddy_operand *operand, const char *user) {
    eddy_kind kind = operand->dtype->kind;
    if (kind == EDDY_KIND_BOOL || kind == EDDY_KIND_NULL || eddy_operand_is_bare_text(operand))
        return eddy_coerce(out, binder, operand, eddy_dtype_bool(false));
    binder->blamed = operand->expr;
    return eddy_fail(binder->err, EDDY_ETYPE, "%s needs a boolean, but this is %s", user,
                     eddy_type_text(operand->dtype).text);
}

// A text literal is read as a typed literal is. Where that fails the cast stays lazy, and fails
// only if a row wants it.
eddy_status eddy_bind_cast(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_dtype *target = call->expr->parts.target;
    eddy_operand operand = call->arguments[0];
    // In text, INTERVAL names a duration, but must not make 30 days of an interval's month.
    if (call->expr->parts.source != NULL && eddy_dtype_is_interval(operand.dtype) &&
        target->temporal == EDDY_TEMPORAL_DURATION)
        target = operand.dtype;
    if (eddy_operand_is_bare_text(&operand)) {
        eddy_scalar *value = NULL;
        eddy_status status =
            eddy_literal_from_text(&value, binder->arena, operand.literal->bytes, target, NULL);
        if (status == EDDY_ENOMEM)
            return eddy_fail_memory(binder->err);
        if (status == EDDY_OK && eddy_dtype_same_type(value->dtype, target))
            return eddy_binder_keep_literal(out, binder, value);
        eddy_scalar_release(value);
    }
    operand.is_weak = false;
    return cast(out, binder, &operand, target);
}
