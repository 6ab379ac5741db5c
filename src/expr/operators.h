// The table of operators, functions and aggregates. A new function is one row and one binding.
#pragma once

#include "expr/binder.h"

// A call whose arguments are bound. Their number has been checked.
typedef struct eddy_bound_call {
    const eddy_expr *expr;
    int option; // The operator's.
    const eddy_operand *arguments;
    size_t count;
} eddy_bound_call;

// Converts the arguments and builds the lazy array. When all of them are literals the binder
// computes that array, so no binding needs to fold constants itself.
typedef eddy_status eddy_bind_call(eddy_operand *out, eddy_binder *binder,
                                   const eddy_bound_call *call);

struct eddy_operator {
    const char *name; // As SQL spells it, in lower case.
    size_t least_arguments;
    size_t most_arguments;
    eddy_bind_call *bind; // NULL for an aggregate.
    int option;      // Tells apart those that share a binding; an aggregate's eddy_aggregation.
    bool is_negated; // NOT is applied to what `bind` gives.
};

#define EDDY_ANY_COUNT SIZE_MAX

// The families in calls/. Each ends with a row that has no name.
extern const eddy_operator eddy_number_operators[], eddy_text_operators[], eddy_time_operators[],
    eddy_nested_operators[], eddy_aggregate_operators[];

// Its target is in the node, so it cannot be called by name.
extern const eddy_operator eddy_operator_cast;

// Finds one of Eddy's own by its name in any case, or gives NULL.
const eddy_operator *eddy_operator_built_in(eddy_bytes name);

// Also looks among the functions of `context`, which may be NULL. Fails and suggests another name.
eddy_status eddy_operator_find(const eddy_operator **out, const eddy_context *context,
                               eddy_bytes name, eddy_error *err);

eddy_status eddy_operator_check_count(const eddy_operator *callee, size_t count, eddy_error *err);

// arithmetic.c
eddy_bind_call eddy_bind_arithmetic;

// comparisons.c
eddy_bind_call eddy_bind_comparison, eddy_bind_between, eddy_bind_in, eddy_bind_not_distinct;

// conditions.c
eddy_bind_call eddy_bind_and, eddy_bind_or, eddy_bind_not, eddy_bind_is_null, eddy_bind_is_truth,
    eddy_bind_case;

// coerce.c
eddy_bind_call eddy_bind_cast;

// names.c
eddy_bind_call eddy_bind_struct_extract;
