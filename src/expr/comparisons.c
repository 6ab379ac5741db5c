// Comparisons. One with a literal is restated on the other side's own type, since a test of a bare
// column against a constant is what goes down through encodings and prunes.

#include "expr/comparisons.h"

#include "expr/coerce.h"
#include "expr/fit.h"
#include "expr/operators.h"
#include "functions/time/intervals.h"
#include "functions/uuid.h"
#include "types/extension.h"
#include "types/interval.h"

// Lends the operand as an array that can be compared: a UUID as its key, an interval as its length,
// and all else as it is.
static eddy_status comparable_array(const eddy_array **out, eddy_binder *binder,
                                    const eddy_operand *operand) {
    eddy_operand comparable = *operand;
    if (eddy_dtype_is_uuid(operand->dtype))
        EDDY_TRY(eddy_apply_unary(&comparable, binder, eddy_array_uuid_key, operand));
    else if (eddy_dtype_is_interval(operand->dtype))
        EDDY_TRY(eddy_apply_unary(&comparable, binder, eddy_array_interval_length, operand));
    return eddy_operand_array(out, binder, &comparable);
}

static eddy_status comparable_literal(eddy_scalar **out, eddy_binder *binder,
                                      const eddy_operand *literal) {
    *out = (eddy_scalar *)literal->literal;
    if (!eddy_dtype_is_uuid(literal->dtype) && !eddy_dtype_is_interval(literal->dtype))
        return EDDY_OK;
    const eddy_array *constant = NULL;
    EDDY_TRY(comparable_array(&constant, binder, literal));
    *out = constant->scalar;
    if (*out == NULL)
        return eddy_fail(binder->err, EDDY_EOVERFLOW, "an interval is too long to compare");
    return EDDY_OK;
}

static eddy_status compare_same_type(eddy_operand *out, eddy_binder *binder,
                                     const eddy_operand *left, eddy_comparison comparison,
                                     const eddy_operand *right) {
    const eddy_array *first = NULL;
    const eddy_array *second = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(comparable_array(&first, binder, left));
    EDDY_TRY(comparable_array(&second, binder, right));
    EDDY_TRY(eddy_array_compare(&made, first, comparison, second, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// No value equals the literal. What is always or never true still has to be null for a null, so it
// becomes a comparison with the least value.
static eddy_status compare_inexact(eddy_operand *out, eddy_binder *binder,
                                   const eddy_operand *subject, eddy_comparison comparison,
                                   const eddy_fit *fit) {
    if (comparison == EDDY_EQUAL || comparison == EDDY_NOT_EQUAL) {
        eddy_operand least;
        EDDY_TRY(eddy_least_value(&least, binder, subject->dtype));
        return compare_same_type(out, binder, subject,
                                 comparison == EDDY_EQUAL ? EDDY_LESS : EDDY_GREATER_EQUAL, &least);
    }
    bool wants_less = comparison == EDDY_LESS || comparison == EDDY_LESS_EQUAL;
    if (fit->kind == EDDY_FIT_ABOVE)
        comparison = wants_less ? EDDY_LESS_EQUAL : EDDY_GREATER;
    else
        comparison = wants_less ? EDDY_LESS : EDDY_GREATER_EQUAL;
    return compare_same_type(out, binder, subject, comparison, &fit->value);
}

// The comparison that gives the same answer with its sides swapped.
static eddy_comparison mirrored(eddy_comparison comparison) {
    static const eddy_comparison MIRRORED[] = {
        [EDDY_EQUAL] = EDDY_EQUAL,  [EDDY_NOT_EQUAL] = EDDY_NOT_EQUAL,
        [EDDY_LESS] = EDDY_GREATER, [EDDY_LESS_EQUAL] = EDDY_GREATER_EQUAL,
        [EDDY_GREATER] = EDDY_LESS, [EDDY_GREATER_EQUAL] = EDDY_LESS_EQUAL,
    };
    return MIRRORED[comparison];
}

// Of the two sides, the one that ranks higher is fitted to the other's type.
static int pliancy(const eddy_operand *operand) {
    return (operand->literal != NULL) + operand->is_weak + eddy_operand_is_bare_text(operand);
}

eddy_status eddy_compare_operands(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                                  eddy_comparison comparison, const eddy_operand *right) {
    if (eddy_operand_is_null(left) || eddy_operand_is_null(right))
        return eddy_binder_null(out, binder, eddy_dtype_bool(true));
    bool is_swapped = pliancy(left) > pliancy(right);
    eddy_operand sides[2] = {is_swapped ? *right : *left, is_swapped ? *left : *right};
    comparison = is_swapped ? mirrored(comparison) : comparison;

    if (sides[1].literal != NULL) {
        eddy_fit fit;
        EDDY_TRY(eddy_fit_literal(&fit, binder, &sides[1], sides[0].dtype));
        if (fit.kind == EDDY_FIT_EXACT)
            return compare_same_type(out, binder, &sides[0], comparison, &fit.value);
        if (fit.kind != EDDY_FIT_NONE)
            return compare_inexact(out, binder, &sides[0], comparison, &fit);
    }
    // As a duration an interval can meet any other, however long.
    for (size_t i = 0; i < 2; i++) {
        if (eddy_dtype_is_interval(sides[i].dtype))
            EDDY_TRY(eddy_apply_unary(&sides[i], binder, eddy_array_interval_length, &sides[i]));
    }
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, sides, 2, "compare"));
    EDDY_TRY(eddy_coerce(&sides[0], binder, &sides[0], common));
    EDDY_TRY(eddy_coerce(&sides[1], binder, &sides[1], common));
    return compare_same_type(out, binder, &sides[0], comparison, &sides[1]);
}

eddy_status eddy_bind_comparison(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    return eddy_compare_operands(out, binder, &call->arguments[0], (eddy_comparison)call->option,
                                 &call->arguments[1]);
}

// For a call with several right sides, where a failure should point at the one that caused it.
static eddy_status compare_with_item(eddy_operand *out, eddy_binder *binder,
                                     const eddy_operand *subject, eddy_comparison comparison,
                                     const eddy_operand *item) {
    eddy_status status = eddy_compare_operands(out, binder, subject, comparison, item);
    if (status != EDDY_OK && binder->blamed == NULL)
        binder->blamed = item->expr;
    return status;
}

eddy_status eddy_bind_between(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_operand *subject = &call->arguments[0];
    eddy_operand above;
    eddy_operand below;
    EDDY_TRY(compare_with_item(&above, binder, subject, EDDY_GREATER_EQUAL, &call->arguments[1]));
    EDDY_TRY(compare_with_item(&below, binder, subject, EDDY_LESS_EQUAL, &call->arguments[2]));
    return eddy_apply_binary(out, binder, eddy_array_and, &above, &below);
}

// How an item of IN stands to the needle's type. Those that are EDDY_FIT_EXACT form a set.
static eddy_status fit_item(eddy_fit *out, eddy_binder *binder, const eddy_operand *needle,
                            const eddy_operand *item) {
    out->kind = EDDY_FIT_NONE;
    if (item->literal == NULL || needle->literal != NULL)
        return EDDY_OK;
    if (!item->literal->is_null)
        return eddy_fit_literal(out, binder, item, needle->dtype);
    out->kind = EDDY_FIT_EXACT;
    return eddy_binder_null(&out->value, binder, needle->dtype);
}

eddy_status eddy_bind_in(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_operand *needle = &call->arguments[0];
    if (eddy_operand_is_null(needle))
        return eddy_binder_null(out, binder, eddy_dtype_bool(true));
    eddy_scalar **members = eddy_arena_zeroed(binder->arena, call->count, sizeof *members);
    const eddy_operand **others = eddy_arena_zeroed(binder->arena, call->count, sizeof *others);
    if (members == NULL || others == NULL)
        return eddy_fail_memory(binder->err);
    size_t member_count = 0;
    size_t other_count = 0;
    for (size_t i = 1; i < call->count; i++) {
        eddy_fit fit;
        EDDY_TRY(fit_item(&fit, binder, needle, &call->arguments[i]));
        if (fit.kind == EDDY_FIT_EXACT)
            EDDY_TRY(comparable_literal(&members[member_count++], binder, &fit.value));
        else if (fit.kind == EDDY_FIT_NONE)
            others[other_count++] = &call->arguments[i];
    }

    size_t next = 0;
    if (member_count == 0 && other_count > 0) {
        EDDY_TRY(compare_with_item(out, binder, needle, EDDY_EQUAL, others[next++]));
    } else {
        const eddy_array *array = NULL;
        eddy_array *made = NULL;
        EDDY_TRY(comparable_array(&array, binder, needle));
        EDDY_TRY(eddy_array_in_list(&made, array, members, member_count, binder->err));
        EDDY_TRY(eddy_binder_keep_array(out, binder, made));
    }
    for (; next < other_count; next++) {
        eddy_operand is_equal;
        EDDY_TRY(compare_with_item(&is_equal, binder, needle, EDDY_EQUAL, others[next]));
        EDDY_TRY(eddy_apply_binary(out, binder, eddy_array_or, out, &is_equal));
    }
    return EDDY_OK;
}

eddy_status eddy_bind_not_distinct(eddy_operand *out, eddy_binder *binder,
                                   const eddy_bound_call *call) {
    const eddy_operand *sides = call->arguments;
    if (eddy_operand_is_null(&sides[0]) || eddy_operand_is_null(&sides[1])) {
        const eddy_operand *other = &sides[eddy_operand_is_null(&sides[0])];
        return eddy_apply_unary(out, binder, eddy_array_is_null, other);
    }
    // Equal and neither is null, or else both are.
    EDDY_TRY(eddy_compare_operands(out, binder, &sides[0], EDDY_EQUAL, &sides[1]));
    eddy_operand is_null[2];
    size_t nullable_count = 0;
    for (size_t i = 0; i < 2; i++) {
        if (sides[i].literal != NULL || !sides[i].dtype->is_nullable)
            continue;
        eddy_operand is_valid;
        EDDY_TRY(eddy_apply_unary(&is_null[nullable_count], binder, eddy_array_is_null, &sides[i]));
        EDDY_TRY(eddy_apply_unary(&is_valid, binder, eddy_array_not, &is_null[nullable_count++]));
        EDDY_TRY(eddy_apply_binary(out, binder, eddy_array_and, out, &is_valid));
    }
    if (nullable_count < 2)
        return EDDY_OK;
    eddy_operand both_null;
    EDDY_TRY(eddy_apply_binary(&both_null, binder, eddy_array_and, &is_null[0], &is_null[1]));
    return eddy_apply_binary(out, binder, eddy_array_or, out, &both_null);
}
