#include "expr/binder.h"

#include <inttypes.h>

#include "expr/names.h"
#include "expr/operators.h"

// An expression whose arguments are being bound.
typedef struct eddy_visit {
    const eddy_expr *expr;
    size_t next_argument;
} visit;

eddy_status eddy_binder_keep_array(eddy_operand *out, eddy_binder *binder, eddy_array *array) {
    *out = eddy_operand_of_array(array);
    return eddy_array_tie(binder->arena, array, binder->err);
}

eddy_status eddy_binder_keep_literal(eddy_operand *out, eddy_binder *binder, eddy_scalar *value) {
    *out = eddy_operand_of_literal(value, false);
    return eddy_scalar_tie(binder->arena, value, binder->err);
}

eddy_status eddy_binder_null(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_null(&value, binder->context, dtype, binder->err));
    return eddy_binder_keep_literal(out, binder, value);
}

eddy_status eddy_binder_number(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype,
                               eddy_number number) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_from_number(&value, binder->context,
                                     eddy_dtype_with_nullable(dtype, false), number, binder->err));
    return eddy_binder_keep_literal(out, binder, value);
}

eddy_status eddy_binder_bool(eddy_operand *out, eddy_binder *binder, bool value) {
    eddy_number number = {.integer = eddy_i256_of(value)};
    return eddy_binder_number(out, binder, eddy_dtype_bool(false), number);
}

eddy_status eddy_operand_array(const eddy_array **out, eddy_binder *binder,
                               const eddy_operand *operand) {
    *out = operand->array;
    if (operand->array != NULL)
        return EDDY_OK;
    eddy_array *constant = NULL;
    EDDY_TRY(eddy_array_constant(&constant, operand->literal, binder->length, binder->err));
    *out = constant;
    return eddy_array_tie(binder->arena, constant, binder->err);
}

eddy_status eddy_apply_unary(eddy_operand *out, eddy_binder *binder, eddy_unary *make,
                             const eddy_operand *operand) {
    const eddy_array *argument = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&argument, binder, operand));
    EDDY_TRY(make(&made, argument, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

eddy_status eddy_apply_binary(eddy_operand *out, eddy_binder *binder, eddy_binary *make,
                              const eddy_operand *left, const eddy_operand *right) {
    const eddy_array *first = NULL;
    const eddy_array *second = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&first, binder, left));
    EDDY_TRY(eddy_operand_array(&second, binder, right));
    EDDY_TRY(make(&made, first, second, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status build_call(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    const eddy_operator *callee = call->expr->parts.callee;
    EDDY_TRY(callee->bind(out, binder, call));
    return callee->is_negated ? eddy_apply_unary(out, binder, eddy_array_not, out) : EDDY_OK;
}

// Computes a call on literals as one row. If that fails the call stays lazy, since no row may turn
// out to want it.
static eddy_status fold_call(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    uint64_t length = binder->length;
    binder->length = 1;
    eddy_status status = build_call(out, binder, call);
    binder->length = length;
    if (status != EDDY_OK || out->literal != NULL)
        return status;

    eddy_scalar *value = NULL;
    status = eddy_array_get(&value, out->array, 0, NULL);
    if (status == EDDY_ENOMEM)
        return eddy_fail_memory(binder->err);
    if (status != EDDY_OK)
        return build_call(out, binder, call);
    return eddy_binder_keep_literal(out, binder, value);
}

static eddy_status bind_call(eddy_operand *out, eddy_binder *binder, const eddy_expr *expr,
                             const eddy_operand *arguments) {
    eddy_bound_call call = {expr, expr->parts.callee->option, arguments,
                            expr->parts.argument_count};
    for (size_t i = 0; i < call.count; i++) {
        if (arguments[i].literal == NULL)
            return build_call(out, binder, &call);
    }
    return fold_call(out, binder, &call);
}

static eddy_status bind_node(eddy_operand *out, eddy_binder *binder, const eddy_expr *expr,
                             const eddy_operand *arguments) {
    const eddy_expr_parts *parts = &expr->parts;
    switch (parts->kind) {
    case EDDY_EXPR_PATH:
        return eddy_bind_path(out, binder, &parts->path, arguments);
    case EDDY_EXPR_LITERAL:
        *out = eddy_operand_of_literal(parts->value, !parts->is_typed);
        return EDDY_OK;
    case EDDY_EXPR_ARRAY:
        if (parts->array->length != binder->length) {
            return eddy_fail(binder->err, EDDY_EINVAL,
                             "arrays must be equally long, but have %" PRIu64 " and %" PRIu64
                             " rows",
                             binder->length, parts->array->length);
        }
        *out = eddy_operand_of_array(parts->array);
        return EDDY_OK;
    default:
        return bind_call(out, binder, expr, arguments);
    }
}

// Only an inner node with several owners can be reached twice and be costly to bind again.
static bool may_recur(const eddy_expr *expr) {
    return expr->parts.argument_count > 0 && !eddy_refs_is_sole(&expr->refs);
}

// Replaces the operands of the expression's arguments by its own.
static eddy_status leave(eddy_binder *binder, const eddy_expr *expr) {
    size_t count = expr->parts.argument_count;
    binder->operands.count -= count;
    const eddy_operand *arguments =
        count > 0 ? binder->operands.items + binder->operands.count : NULL;
    eddy_operand result;
    eddy_status status = bind_node(&result, binder, expr, arguments);
    if (status == EDDY_EINVAL || status == EDDY_ETYPE)
        eddy_expr_point(binder->blamed != NULL ? binder->blamed : expr, binder->err);
    if (status != EDDY_OK)
        return status;
    result.expr = expr;

    if (binder->visits.count > 0 && may_recur(expr)) {
        eddy_operand *kept = eddy_arena_allocate(binder->arena, sizeof *kept);
        if (kept == NULL)
            return eddy_fail_memory(binder->err);
        *kept = result;
        EDDY_TRY(eddy_memo_add(&binder->memo, binder->arena, expr, 0, kept, binder->err));
    }
    return eddy_list_push(binder->arena, &binder->operands, binder->err, result);
}

static eddy_status enter(eddy_binder *binder, const eddy_expr *expr) {
    const eddy_operator *callee = expr->parts.callee;
    if (expr->parts.kind == EDDY_EXPR_CALL && callee->bind == NULL) {
        eddy_error_set(binder->err, EDDY_EINVAL, "%s() is an aggregate, which %s", callee->name,
                       binder->aggregate_rule);
        eddy_expr_point(expr, binder->err);
        return EDDY_EINVAL;
    }
    if (expr->parts.argument_count == 0)
        return leave(binder, expr);
    const eddy_operand *known = may_recur(expr) ? eddy_memo_find(&binder->memo, expr, 0) : NULL;
    if (known != NULL)
        return eddy_list_push(binder->arena, &binder->operands, binder->err, *known);
    return eddy_list_push(binder->arena, &binder->visits, binder->err, (visit){expr, 0});
}

eddy_status eddy_bind(eddy_operand *out, eddy_binder *binder, const eddy_expr *expr) {
    EDDY_TRY(enter(binder, expr));
    while (binder->visits.count > 0) {
        visit *top = &binder->visits.items[binder->visits.count - 1];
        if (top->next_argument < top->expr->parts.argument_count) {
            EDDY_TRY(enter(binder, top->expr->parts.arguments[top->next_argument++]));
        } else {
            binder->visits.count--;
            EDDY_TRY(leave(binder, top->expr));
        }
    }
    *out = binder->operands.items[--binder->operands.count];
    return EDDY_OK;
}
