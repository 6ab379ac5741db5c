// Logic, tests for null, and CASE.

#include "expr/coerce.h"
#include "expr/operators.h"

static eddy_status bind_chain(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call,
                              eddy_binary *join, const char *name) {
    EDDY_TRY(eddy_coerce_condition(out, binder, &call->arguments[0], name));
    for (size_t i = 1; i < call->count; i++) {
        eddy_operand next;
        EDDY_TRY(eddy_coerce_condition(&next, binder, &call->arguments[i], name));
        EDDY_TRY(eddy_apply_binary(out, binder, join, out, &next));
    }
    return EDDY_OK;
}

eddy_status eddy_bind_and(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return bind_chain(out, binder, call, eddy_array_and, "AND");
}

eddy_status eddy_bind_or(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return bind_chain(out, binder, call, eddy_array_or, "OR");
}

eddy_status eddy_bind_not(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    EDDY_TRY(eddy_coerce_condition(out, binder, &call->arguments[0], "NOT"));
    return eddy_apply_unary(out, binder, eddy_array_not, out);
}

eddy_status eddy_bind_is_null(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return eddy_apply_unary(out, binder, eddy_array_is_null, &call->arguments[0]);
}

eddy_status eddy_bind_is_truth(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    bool wanted = call->option;
    EDDY_TRY(
        eddy_coerce_condition(out, binder, &call->arguments[0], wanted ? "IS TRUE" : "IS FALSE"));
    if (!wanted)
        EDDY_TRY(eddy_apply_unary(out, binder, eddy_array_not, out));
    if (!out->dtype->is_nullable)
        return EDDY_OK;
    eddy_operand is_valid;
    EDDY_TRY(eddy_apply_unary(&is_valid, binder, eddy_array_validity, out));
    return eddy_apply_binary(out, binder, eddy_array_and, out, &is_valid);
}

eddy_status eddy_bind_case(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    size_t branch_count = call->count / 2;
    size_t value_count = call->count - branch_count;
    eddy_operand *values = eddy_arena_zeroed(binder->arena, value_count, sizeof *values);
    const eddy_array **conditions =
        eddy_arena_zeroed(binder->arena, branch_count, sizeof *conditions);
    // The last is the ELSE, or stays NULL.
    const eddy_array **results =
        eddy_arena_zeroed(binder->arena, branch_count + 1, sizeof *results);
    if (values == NULL || conditions == NULL || results == NULL)
        return eddy_fail_memory(binder->err);

    for (size_t i = 0; i < branch_count; i++) {
        eddy_operand condition;
        EDDY_TRY(eddy_coerce_condition(&condition, binder, &call->arguments[2 * i], "WHEN"));
        EDDY_TRY(eddy_operand_array(&conditions[i], binder, &condition));
    }
    for (size_t i = 0; i < value_count; i++)
        values[i] = call->arguments[EDDY_MIN(2 * i + 1, call->count - 1)];
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, values, value_count, "make one CASE of"));
    for (size_t i = 0; i < value_count; i++) {
        EDDY_TRY(eddy_coerce(&values[i], binder, &values[i], common));
        EDDY_TRY(eddy_operand_array(&results[i], binder, &values[i]));
    }

    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_case_when(&made, (eddy_array *const *)conditions,
                                  (eddy_array *const *)results, branch_count, results[branch_count],
                                  binder->err));
    return eddy_binder_keep_array(out, binder, made);
}
