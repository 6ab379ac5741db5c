// Select lists on a table in memory.
#include "array/constant.h"
#include "eddy/expr.h"
#include "engine/aggregate.h"
#include "engine/run.h"
#include "expr/bind.h"

// Gives the call its result.
static eddy_status run_aggregate(eddy_select_aggregate *call, eddy_arena *arena, eddy_error *err) {
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_aggregate_whole(&value, call->aggregator, call->input, err));
    EDDY_TRY(eddy_scalar_tie(arena, value, err));
    eddy_array *row = NULL;
    EDDY_TRY(eddy_constant_new(&row, call->aggregator->result, value, 1, err));
    call->result = row;
    return eddy_array_tie(arena, row, err);
}

static eddy_status select_in(eddy_array **out, eddy_arena *arena, const eddy_bytes *names,
                             eddy_expr *const *exprs, size_t count, const eddy_array *table,
                             eddy_error *err) {
    eddy_table_columns lender;
    eddy_columns columns;
    EDDY_TRY(eddy_columns_of_table(&columns, &lender, table, arena, err));
    eddy_named_expr *outputs = eddy_arena_zeroed(arena, count, sizeof *outputs);
    eddy_array **fields = (eddy_array **)eddy_arena_zeroed(arena, count, sizeof(eddy_array *));
    if (outputs == NULL || fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        outputs[i] = (eddy_named_expr){names[i], exprs[i]};
    eddy_select_list list;
    EDDY_TRY(eddy_bind_outputs(&list, arena, NULL, outputs, count, &columns, err));

    for (size_t i = 0; i < list.aggregate_count; i++)
        EDDY_TRY(run_aggregate(list.aggregates[i], arena, err));
    for (size_t i = 0; i < count; i++) {
        fields[i] = (eddy_array *)list.items[i].array;
        // Such an item reads the calls, which end with the arena.
        if (list.aggregate_count > 0) {
            EDDY_TRY(
                eddy_array_materialize(&fields[i], list.items[i].array, EDDY_STRINGS_DEFAULT, err));
            EDDY_TRY(eddy_array_tie(arena, fields[i], err));
        }
    }
    uint64_t length = list.aggregate_count > 0 ? 1 : table->length;
    return eddy_array_pack(out, table->context, names, fields, count, length, err);
}

eddy_status eddy_expr_select(eddy_array **out, const eddy_bytes *names, eddy_expr *const *exprs,
                             size_t count, const eddy_array *table, eddy_error *err) {
    *out = NULL;
    eddy_arena arena = {.context = table->context};
    eddy_status status = select_in(out, &arena, names, exprs, count, table, err);
    eddy_arena_reset(&arena);
    return status;
}
