// Binding one whole expression.

#include "expr/binder.h"
#include "expr/coerce.h"

static eddy_status bind_array(const eddy_array **out, eddy_binder *binder, const eddy_expr *expr,
                              bool is_filter) {
    eddy_operand result;
    EDDY_TRY(eddy_bind(&result, binder, expr));
    if (is_filter) {
        eddy_status status = eddy_coerce_condition(&result, binder, &result, "a filter");
        if (status == EDDY_EINVAL || status == EDDY_ETYPE)
            eddy_expr_point(expr, binder->err);
        if (status != EDDY_OK)
            return status;
    }
    return eddy_operand_array(out, binder, &result);
}

static eddy_status apply(eddy_array **out, const eddy_expr *expr, const eddy_columns *columns,
                         bool is_filter, eddy_error *err) {
    // A small call fits here, and then takes no memory from the pool.
    _Alignas(64) uint8_t first_block[1536];
    eddy_arena arena = {.context = expr->context, .next = first_block, .left = sizeof first_block};
    uint64_t own_length = expr->length != EDDY_UNKNOWN_LENGTH ? expr->length : 1;
    eddy_binder binder = {
        .context = expr->context,
        .arena = &arena,
        .err = err,
        .columns = columns,
        .length = columns != NULL ? columns->length : own_length,
        .aggregate_rule =
            is_filter ? "cannot be used in a filter" : "can be used only in a select list",
    };
    const eddy_array *array = NULL;
    eddy_status status = bind_array(&array, &binder, expr, is_filter);
    *out = status == EDDY_OK ? eddy_array_retain(array) : NULL;
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_bind_filter(eddy_array **out, const eddy_expr *expr, const eddy_columns *columns,
                             eddy_error *err) {
    return apply(out, expr, columns, true, err);
}

// The binder asks for each column once.
static eddy_status get_field(const eddy_array **out, void *owner, size_t index, eddy_error *err) {
    eddy_table_columns *columns = owner;
    eddy_array *field = NULL;
    EDDY_TRY(eddy_array_field(&field, columns->table, index, err));
    *out = field;
    return eddy_array_tie(columns->arena, field, err);
}

eddy_status eddy_columns_of_table(eddy_columns *out, eddy_table_columns *lender,
                                  const eddy_array *table, eddy_arena *arena, eddy_error *err) {
    *lender = (eddy_table_columns){table, arena};
    *out = (eddy_columns){table->dtype, table->length, get_field, lender};
    if (table->dtype->kind == EDDY_KIND_STRUCT)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "columns are the fields of a struct, not of %s",
                     eddy_dtype_describe(table->dtype).text);
}

eddy_status eddy_expr_apply(eddy_array **out, const eddy_expr *expr, const eddy_array *table,
                            eddy_error *err) {
    *out = NULL;
    if (table == NULL)
        return apply(out, expr, NULL, false, err);
    eddy_arena arena = {.context = table->context};
    eddy_table_columns lender;
    eddy_columns columns;
    EDDY_TRY(eddy_columns_of_table(&columns, &lender, table, &arena, err));
    eddy_status status = apply(out, expr, &columns, false, err);
    eddy_arena_reset(&arena);
    return status;
}
