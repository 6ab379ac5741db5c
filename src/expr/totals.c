#include "expr/totals.h"

#include "expr/operators.h"

// An expression whose arguments are being replaced.
typedef struct eddy_total_visit {
    const eddy_expr *expr;
    size_t next_argument;
} visit;

// The state of such an array points at its call.
static eddy_status open_awaited(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                                eddy_error *err) {
    const eddy_select_aggregate *call = *(const eddy_select_aggregate *const *)array->state;
    if (call->result == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the result of an aggregate is not known yet");
    return eddy_cursor_open(out, call->result, binding, err);
}

static const eddy_encoding AWAITED = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.aggregate",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = open_awaited,
};

static bool is_aggregate(const eddy_expr *expr) {
    return expr->parts.kind == EDDY_EXPR_CALL && expr->parts.callee->bind == NULL;
}

// A second argument is the one option that the aggregate has.
static eddy_status bind_option(eddy_aggregate_options *options, eddy_binder *binder,
                               const eddy_expr *call) {
    eddy_operand operand;
    EDDY_TRY(eddy_bind(&operand, binder, call->parts.arguments[1]));
    const eddy_scalar *value = operand.literal;
    bool is_flag = call->parts.callee->option == EDDY_IS_SORTED;
    bool is_known = value != NULL && !value->is_null;
    if (is_known && is_flag && value->dtype->kind == EDDY_KIND_BOOL) {
        options->strict = eddy_scalar_as_bool(value);
        return EDDY_OK;
    }
    if (is_known && !is_flag && eddy_dtype_is_integer(value->dtype) &&
        eddy_scalar_as_int(value) > 0 && eddy_scalar_as_int(value) <= UINT32_MAX) {
        uint32_t *size = call->parts.callee->option == EDDY_BLOOM_FILTER ? &options->bloom_blocks
                                                                         : &options->byte_limit;
        *size = (uint32_t)eddy_scalar_as_int(value);
        return EDDY_OK;
    }
    eddy_error_set(binder->err, EDDY_EINVAL, "the second argument of %s() must be %s",
                   call->parts.callee->name,
                   is_flag ? "TRUE or FALSE" : "a constant integer from 1 to 4294967295");
    eddy_expr_point(call->parts.arguments[1], binder->err);
    return EDDY_EINVAL;
}

static eddy_status bind_aggregate(eddy_select_aggregate *out, eddy_totals *totals,
                                  const eddy_expr *expr) {
    eddy_binder *binder = totals->binder;
    const eddy_expr_parts *parts = &expr->parts;
    binder->aggregate_rule = "cannot be used inside another";
    eddy_operand input;
    EDDY_TRY(parts->argument_count == 0 ? eddy_binder_bool(&input, binder, true)
                                        : eddy_bind(&input, binder, parts->arguments[0]));
    EDDY_TRY(eddy_operand_array(&out->input, binder, &input));
    EDDY_TRY(eddy_array_tie(totals->owner, eddy_array_retain(out->input), binder->err));

    int option = parts->callee->option;
    eddy_aggregate_options options = {
        .struct_size = sizeof options,
        .keep_nulls = option & EDDY_CALL_KEEPS_NULLS,
    };
    if (parts->argument_count > 1)
        EDDY_TRY(bind_option(&options, binder, expr));
    eddy_status status = eddy_aggregator_new(&out->aggregator, totals->owner, out->input->dtype,
                                             option & EDDY_AGGREGATION_BITS, &options, binder->err);
    if (status == EDDY_ETYPE)
        eddy_expr_point(expr, binder->err);
    return status;
}

static eddy_status make_expr(eddy_expr **out, eddy_binder *binder, const eddy_expr_parts *parts) {
    EDDY_TRY(eddy_expr_make(out, binder->context, parts, binder->err));
    return eddy_expr_tie(binder->arena, *out, binder->err);
}

static eddy_status replace_aggregate(eddy_expr **out, eddy_totals *totals, const eddy_expr *expr,
                                     eddy_bytes name) {
    eddy_binder *binder = totals->binder;
    eddy_select_aggregate *call = eddy_arena_zeroed(totals->owner, 1, sizeof *call + name.size);
    if (call == NULL)
        return eddy_fail_memory(binder->err);
    eddy_copy(call + 1, name.data, name.size);
    call->name = (eddy_bytes){(const uint8_t *)(call + 1), name.size};
    EDDY_TRY(bind_aggregate(call, totals, expr));
    EDDY_TRY(eddy_list_push(totals->owner, &totals->calls, binder->err, call));

    const eddy_dtype *dtype = call->aggregator->result;
    eddy_array_parts parts = {.encoding = &AWAITED,
                              .dtype = dtype,
                              .length = 1,
                              .state = (const void *)&call,
                              .state_size = sizeof(eddy_select_aggregate *)};
    eddy_array *awaited = NULL;
    EDDY_TRY(eddy_array_make(&awaited, binder->context, &parts, binder->err));
    EDDY_TRY(eddy_array_tie(binder->arena, awaited, binder->err));
    // Inside an expression a count is signed, as in DuckDB, so that one can be taken from another.
    if (totals->visits.count > 0 && dtype == eddy_dtype_primitive(EDDY_U64, false)) {
        const eddy_array *count = awaited;
        EDDY_TRY(
            eddy_array_cast(&awaited, count, eddy_dtype_primitive(EDDY_I64, false), binder->err));
        EDDY_TRY(eddy_array_tie(binder->arena, awaited, binder->err));
    }
    return make_expr(out, binder,
                     &(eddy_expr_parts){.kind = EDDY_EXPR_ARRAY,
                                        .array = awaited,
                                        .source = expr->parts.source,
                                        .offset = expr->parts.offset});
}

// Only a node with several owners can be reached twice.
static eddy_status finish(eddy_totals *totals, const eddy_expr *expr, eddy_expr *replacement) {
    eddy_binder *binder = totals->binder;
    if (totals->visits.count > 0 && !eddy_refs_is_sole(&expr->refs))
        EDDY_TRY(
            eddy_memo_add(&totals->replaced, binder->arena, expr, 0, replacement, binder->err));
    return eddy_list_push(binder->arena, &totals->done, binder->err, replacement);
}

static eddy_status enter(eddy_totals *totals, const eddy_expr *expr, eddy_bytes name) {
    eddy_binder *binder = totals->binder;
    eddy_expr *known = totals->visits.count > 0 ? eddy_memo_find(&totals->replaced, expr, 0) : NULL;
    if (known != NULL)
        return eddy_list_push(binder->arena, &totals->done, binder->err, known);
    if (is_aggregate(expr)) {
        EDDY_TRY(replace_aggregate(&known, totals, expr, name));
        return finish(totals, expr, known);
    }
    if (expr->parts.argument_count == 0)
        return eddy_list_push(binder->arena, &totals->done, binder->err, (eddy_expr *)expr);
    return eddy_list_push(binder->arena, &totals->visits, binder->err, (visit){expr, 0});
}

// An expression without aggregates stays as it is.
static eddy_status leave(eddy_totals *totals, const eddy_expr *expr) {
    eddy_expr_parts parts = expr->parts;
    totals->done.count -= parts.argument_count;
    parts.arguments = totals->done.items + totals->done.count;
    eddy_expr *replacement = (eddy_expr *)expr;
    if (memcmp((const void *)parts.arguments, (const void *)expr->parts.arguments,
               parts.argument_count * sizeof(eddy_expr *)) != 0)
        EDDY_TRY(make_expr(&replacement, totals->binder, &parts));
    return finish(totals, expr, replacement);
}

eddy_status eddy_totals_extract(const eddy_expr **expr, const eddy_aggregator **whole,
                                eddy_totals *totals, eddy_bytes name) {
    EDDY_TRY(enter(totals, *expr, name));
    while (totals->visits.count > 0) {
        visit *top = &totals->visits.items[totals->visits.count - 1];
        if (top->next_argument < top->expr->parts.argument_count) {
            EDDY_TRY(enter(totals, top->expr->parts.arguments[top->next_argument++], name));
        } else {
            totals->visits.count--;
            EDDY_TRY(leave(totals, top->expr));
        }
    }
    *whole = is_aggregate(*expr) ? totals->calls.items[totals->calls.count - 1]->aggregator : NULL;
    *expr = totals->done.items[--totals->done.count];
    return EDDY_OK;
}
