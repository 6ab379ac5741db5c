// Ruling out files by their partition values, before they are opened.
#include "array/constant.h"
#include "encodings/chunked.h"
#include "expr/bind.h"
#include "expr/node.h"
#include "expr/operators.h"
#include "file/paths/partitions.h"

// Past these a part of the filter is left open, which is always right.
enum {
    MAX_DEPTH = 256,
    MAX_VISITS = 2000
};

typedef struct pruner {
    eddy_arena arena;
    eddy_columns columns;
    size_t file_count;
    size_t visits;
    eddy_error *err;
} pruner;

static eddy_status lend_column(const eddy_array **out, void *owner, size_t index, eddy_error *err) {
    (void)err;
    *out = ((eddy_array **)owner)[index];
    return EDDY_OK;
}

static eddy_status make_column(eddy_array **out, pruner *state, const eddy_partition_key *key) {
    eddy_array **rows =
        (eddy_array **)eddy_arena_zeroed(&state->arena, state->file_count, sizeof(eddy_array *));
    if (rows == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < state->file_count; i++) {
        EDDY_TRY(eddy_constant_new(&rows[i], key->field.dtype, key->values[i], 1, state->err));
        EDDY_TRY(eddy_array_tie(&state->arena, rows[i], state->err));
    }
    EDDY_TRY(eddy_chunked_new(out, state->arena.context, key->field.dtype, rows, state->file_count,
                              state->err));
    return eddy_array_tie(&state->arena, *out, state->err);
}

static eddy_status make_table(pruner *state, const eddy_partitions *partitions) {
    size_t count = partitions->keys.count;
    eddy_field *fields = eddy_arena_zeroed(&state->arena, count, sizeof *fields);
    eddy_array **arrays =
        (eddy_array **)eddy_arena_zeroed(&state->arena, count, sizeof(eddy_array *));
    if (fields == NULL || arrays == NULL)
        return eddy_fail_memory(state->err);
    for (size_t i = 0; i < count; i++) {
        fields[i] = partitions->keys.items[i].field;
        EDDY_TRY(make_column(&arrays[i], state, &partitions->keys.items[i]));
    }
    state->columns = (eddy_columns){NULL, state->file_count, lend_column, (void *)arrays};
    EDDY_TRY(eddy_dtype_struct(&state->columns.dtype, state->arena.context, fields, count, false,
                               state->err));
    return eddy_dtype_tie(&state->arena, state->columns.dtype, state->err);
}

// Fails if `condition` needs a stored column, or cannot be computed for some file.
static eddy_status compute(bool *is_possible, pruner *state, const eddy_expr *condition,
                           bool outcome) {
    eddy_array *lazy = NULL;
    eddy_array *truths = NULL;
    eddy_status status = eddy_bind_filter(&lazy, condition, &state->columns, state->err);
    if (status == EDDY_OK)
        status = eddy_array_compute(&truths, lazy, EDDY_STRINGS_VIEW, state->err);
    for (size_t i = 0; i < state->file_count && status == EDDY_OK; i++) {
        eddy_scalar *truth = NULL;
        status = eddy_array_get(&truth, truths, i, state->err);
        is_possible[i] = status == EDDY_OK && !eddy_scalar_is_null(truth) &&
                         eddy_scalar_as_bool(truth) == outcome;
        eddy_scalar_release(truth);
    }
    eddy_array_release(truths);
    eddy_array_release(lazy);
    return status;
}

static bool is_call_of(const eddy_expr *expr, const char *name) {
    return expr->parts.kind == EDDY_EXPR_CALL && strcmp(expr->parts.callee->name, name) == 0;
}

static eddy_status prune(bool *is_possible, pruner *state, const eddy_expr *condition, bool outcome,
                         int depth);

static eddy_status prune_logic(bool *is_possible, pruner *state, const eddy_expr *condition,
                               bool outcome, int depth) {
    bool needs_all = is_call_of(condition, "and") == outcome;
    bool *operand = eddy_arena_allocate(&state->arena, state->file_count);
    if (operand == NULL)
        return eddy_fail_memory(state->err);
    memset(is_possible, needs_all, state->file_count);
    for (size_t i = 0; i < condition->parts.argument_count; i++) {
        EDDY_TRY(prune(operand, state, condition->parts.arguments[i], outcome, depth + 1));
        for (size_t file = 0; file < state->file_count; file++) {
            if (operand[file] != needs_all)
                is_possible[file] = operand[file];
        }
    }
    return EDDY_OK;
}

// Sets, by file, whether `condition` might give `outcome`. Its mistakes are the scan's to report.
static eddy_status prune(bool *is_possible, pruner *state, const eddy_expr *condition, bool outcome,
                         int depth) {
    bool is_in_reach = depth < MAX_DEPTH && ++state->visits <= MAX_VISITS;
    if (is_in_reach && condition->length == EDDY_UNKNOWN_LENGTH) {
        eddy_status status = compute(is_possible, state, condition, outcome);
        if (status == EDDY_OK || status == EDDY_ENOMEM || status == EDDY_ECANCELED)
            return status;
    }
    if (is_in_reach && is_call_of(condition, "not"))
        return prune(is_possible, state, condition->parts.arguments[0], !outcome, depth + 1);
    if (is_in_reach && (is_call_of(condition, "and") || is_call_of(condition, "or")))
        return prune_logic(is_possible, state, condition, outcome, depth);
    memset(is_possible, true, state->file_count);
    return EDDY_OK;
}

eddy_status eddy_partitions_prune(bool *is_kept, const eddy_partitions *partitions,
                                  const eddy_expr *filter, eddy_error *err) {
    pruner state = {.arena = {.context = partitions->arena->context},
                    .file_count = partitions->paths.count,
                    .err = err};
    eddy_status status = make_table(&state, partitions);
    if (status == EDDY_OK)
        status = prune(is_kept, &state, filter, true, 0);
    eddy_arena_reset(&state.arena);
    return status;
}
