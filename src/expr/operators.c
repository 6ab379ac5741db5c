#include "expr/operators.h"

#include "expr/letters.h"
#include "expr/message.h"

#define ANY SIZE_MAX

static const eddy_operator OPERATORS[] = {
    {"+", 1, 2, eddy_bind_arithmetic, EDDY_ADD, false},
    {"-", 1, 2, eddy_bind_arithmetic, EDDY_SUBTRACT, false},
    {"*", 2, 2, eddy_bind_arithmetic, EDDY_MULTIPLY, false},
    {"/", 2, 2, eddy_bind_arithmetic, EDDY_DIVIDE, false},

    {"=", 2, 2, eddy_bind_comparison, EDDY_EQUAL, false},
    {"==", 2, 2, eddy_bind_comparison, EDDY_EQUAL, false},
    {"<>", 2, 2, eddy_bind_comparison, EDDY_NOT_EQUAL, false},
    {"!=", 2, 2, eddy_bind_comparison, EDDY_NOT_EQUAL, false},
    {"<", 2, 2, eddy_bind_comparison, EDDY_LESS, false},
    {"<=", 2, 2, eddy_bind_comparison, EDDY_LESS_EQUAL, false},
    {">", 2, 2, eddy_bind_comparison, EDDY_GREATER, false},
    {">=", 2, 2, eddy_bind_comparison, EDDY_GREATER_EQUAL, false},

    {"and", 2, ANY, eddy_bind_and, 0, false},
    {"or", 2, ANY, eddy_bind_or, 0, false},
    {"not", 1, 1, eddy_bind_not, 0, false},
    {"case", 2, ANY, eddy_bind_case, 0, false},

    {"between", 3, 3, eddy_bind_between, 0, false},
    {"not between", 3, 3, eddy_bind_between, 0, true},
    {"in", 1, ANY, eddy_bind_in, 0, false},
    {"not in", 1, ANY, eddy_bind_in, 0, true},
    {"like", 2, 2, eddy_bind_like, 0, false},
    {"not like", 2, 2, eddy_bind_like, 0, true},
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
    {"struct_extract", 2, 2, eddy_bind_struct_extract, 0, false},

    {"count", 0, 1, NULL, EDDY_COUNT, false},
    {"sum", 1, 1, NULL, EDDY_SUM, false},
    {"min", 1, 1, NULL, EDDY_MIN, false},
    {"max", 1, 1, NULL, EDDY_MAX, false},
    {"avg", 1, 1, NULL, EDDY_MEAN, false},
    {"mean", 1, 1, NULL, EDDY_MEAN, false},
};

const eddy_operator eddy_operator_cast = {"cast", 1, 1, eddy_bind_cast, 0, false};

eddy_status eddy_operator_find(const eddy_operator **out, eddy_bytes name, eddy_error *err) {
    for (size_t i = 0; i < EDDY_COUNT_OF(OPERATORS); i++) {
        if (eddy_spells(name, OPERATORS[i].name)) {
            *out = &OPERATORS[i];
            return EDDY_OK;
        }
    }
    *out = NULL;
    eddy_nearest nearest = {.misspelt = name};
    if (!eddy_spells(name, eddy_operator_cast.name))
        eddy_nearest_consider(&nearest, eddy_bytes_of(eddy_operator_cast.name));
    for (size_t i = 0; i < EDDY_COUNT_OF(OPERATORS); i++)
        eddy_nearest_consider(&nearest, eddy_bytes_of(OPERATORS[i].name));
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
