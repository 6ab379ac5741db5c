#include "expr/operators.h"

#include "base/ascii.h"
#include "expr/message.h"
#include "functions/user/row_function.h"

static const eddy_operator CONDITIONS[] = {
    {"=", 2, 2, eddy_bind_comparison, EDDY_EQUAL, false},
    {"==", 2, 2, eddy_bind_comparison, EDDY_EQUAL, false},
    {"<>", 2, 2, eddy_bind_comparison, EDDY_NOT_EQUAL, false},
    {"!=", 2, 2, eddy_bind_comparison, EDDY_NOT_EQUAL, false},
    {"<", 2, 2, eddy_bind_comparison, EDDY_LESS, false},
    {"<=", 2, 2, eddy_bind_comparison, EDDY_LESS_EQUAL, false},
    {">", 2, 2, eddy_bind_comparison, EDDY_GREATER, false},
    {">=", 2, 2, eddy_bind_comparison, EDDY_GREATER_EQUAL, false},

    {"and", 2, EDDY_ANY_COUNT, eddy_bind_and, 0, false},
    {"or", 2, EDDY_ANY_COUNT, eddy_bind_or, 0, false},
    {"not", 1, 1, eddy_bind_not, 0, false},
    {"case", 2, EDDY_ANY_COUNT, eddy_bind_case, 0, false},

    {"between", 3, 3, eddy_bind_between, 0, false},
    {"not between", 3, 3, eddy_bind_between, 0, true},
    {"in", 1, EDDY_ANY_COUNT, eddy_bind_in, 0, false},
    {"not in", 1, EDDY_ANY_COUNT, eddy_bind_in, 0, true},
    {"is null", 1, 1, eddy_bind_is_null, 0, false},
    {"is not null", 1, 1, eddy_bind_is_null, 0, true},
    {"is true", 1, 1, eddy_bind_is_truth, true, false},
    {"is not true", 1, 1, eddy_bind_is_truth, true, true},
    {"is false", 1, 1, eddy_bind_is_truth, false, false},
    {"is not false", 1, 1, eddy_bind_is_truth, false, true},
    {"is distinct from", 2, 2, eddy_bind_not_distinct, 0, true},
    {"is not distinct from", 2, 2, eddy_bind_not_distinct, 0, false},

    {"is_null", 1, 1, eddy_bind_is_null, 0, false},
    {"is_not_null", 1, 1, eddy_bind_is_null, 0, true},
    {0},
};

static const eddy_operator *const FAMILIES[] = {
    CONDITIONS,          eddy_number_operators, eddy_text_operators,
    eddy_time_operators, eddy_nested_operators, eddy_aggregate_operators,
};

const eddy_operator eddy_operator_cast = {"cast", 1, 1, eddy_bind_cast, 0, false};

const eddy_operator *eddy_operator_built_in(eddy_bytes name) {
    for (size_t i = 0; i < EDDY_COUNT_OF(FAMILIES); i++) {
        for (const eddy_operator *row = FAMILIES[i]; row->name != NULL; row++) {
            if (eddy_spells(name, row->name))
                return row;
        }
    }
    return NULL;
}

eddy_status eddy_operator_find(const eddy_operator **out, const eddy_context *context,
                               eddy_bytes name, eddy_error *err) {
    *out = eddy_operator_built_in(name);
    if (*out != NULL)
        return EDDY_OK;
    eddy_nearest nearest = {.misspelt = name};
    const eddy_entry *entry = context != NULL ? context->functions.first : NULL;
    for (; entry != NULL; entry = entry->next) {
        const eddy_operator *callee = ((const eddy_user_function *)entry)->callee;
        if (eddy_spells(name, callee->name)) {
            *out = callee;
            return EDDY_OK;
        }
        eddy_nearest_consider(&nearest, eddy_bytes_of(callee->name));
    }
    if (!eddy_spells(name, eddy_operator_cast.name))
        eddy_nearest_consider(&nearest, eddy_bytes_of(eddy_operator_cast.name));
    for (size_t i = 0; i < EDDY_COUNT_OF(FAMILIES); i++) {
        for (const eddy_operator *row = FAMILIES[i]; row->name != NULL; row++)
            eddy_nearest_consider(&nearest, eddy_bytes_of(row->name));
    }
    eddy_error_set(err, EDDY_EINVAL, "there is no function \"%.*s\"", EDDY_BYTES_ARGS(name));
    eddy_error_suggest(err, &nearest);
    return EDDY_EINVAL;
}

eddy_status eddy_operator_check_count(const eddy_operator *callee, size_t count, eddy_error *err) {
    size_t nearest = EDDY_MIN(EDDY_MAX(count, callee->least_arguments), callee->most_arguments);
    if (nearest == count)
        return EDDY_OK;
    const char *bound = count < nearest ? "at least " : "at most ";
    return eddy_fail(err, EDDY_EINVAL, "\"%s\" takes %s%zu argument%s, not %zu", callee->name,
                     callee->least_arguments == callee->most_arguments ? "" : bound, nearest,
                     nearest == 1 ? "" : "s", count);
}
