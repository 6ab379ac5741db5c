// Arithmetic, other functions of numbers, and choices between values, as SQL spells them.
#include "expr/arithmetic.h"
#include "expr/coerce.h"
#include "expr/comparisons.h"
#include "functions/conditionals.h"
#include "functions/unscaled.h"

static eddy_status apply_to_number(eddy_operand *out, eddy_binder *binder, eddy_unary *make,
                                   const eddy_bound_call *call) {
    *out = call->arguments[0];
    EDDY_TRY(eddy_expect_number(binder, call, out));
    if (out->dtype->kind == EDDY_KIND_NULL)
        EDDY_TRY(eddy_binder_null(out, binder, eddy_dtype_primitive(EDDY_I64, true)));
    return eddy_apply_unary(out, binder, make, out);
}

static eddy_status bind_abs(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    return apply_to_number(out, binder, eddy_array_abs, call);
}

static eddy_status bind_is_nan(eddy_operand *out, eddy_binder *binder,
                               const eddy_bound_call *call) {
    return apply_to_number(out, binder, eddy_array_is_nan, call);
}

static eddy_status bind_unscaled(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    return apply_to_number(out, binder, eddy_array_unscaled, call);
}

static eddy_status bind_coalesce(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    const eddy_array **arrays = eddy_arena_zeroed(binder->arena, call->count, sizeof *arrays);
    if (arrays == NULL)
        return eddy_fail_memory(binder->err);
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, call->arguments, call->count, "choose between"));
    for (size_t i = 0; i < call->count; i++) {
        eddy_operand value;
        EDDY_TRY(eddy_coerce(&value, binder, &call->arguments[i], common));
        EDDY_TRY(eddy_operand_array(&arrays[i], binder, &value));
    }
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_coalesce(&made, (eddy_array *const *)arrays, call->count, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

// The two are compared as `=` compares them, and the result has the type of the first.
static eddy_status bind_null_if(eddy_operand *out, eddy_binder *binder,
                                const eddy_bound_call *call) {
    eddy_operand is_equal;
    EDDY_TRY(eddy_compare_operands(&is_equal, binder, &call->arguments[0], EDDY_EQUAL,
                                   &call->arguments[1]));
    return eddy_apply_binary(out, binder, eddy_array_null_where, &call->arguments[0], &is_equal);
}

const eddy_operator eddy_number_operators[] = {
    {"+", 1, 2, eddy_bind_arithmetic, EDDY_ADD, false},
    {"-", 1, 2, eddy_bind_arithmetic, EDDY_SUBTRACT, false},
    {"*", 2, 2, eddy_bind_arithmetic, EDDY_MULTIPLY, false},
    {"/", 2, 2, eddy_bind_arithmetic, EDDY_DIVIDE, false},
    {"%", 2, 2, eddy_bind_arithmetic, EDDY_REMAINDER, false},
    {"mod", 2, 2, eddy_bind_arithmetic, EDDY_REMAINDER, false},
    {"abs", 1, 1, bind_abs, 0, false},
    {"isnan", 1, 1, bind_is_nan, 0, false},
    {"is_nan", 1, 1, bind_is_nan, 0, false},
    {"unscaled", 1, 1, bind_unscaled, 0, false},
    {"coalesce", 1, EDDY_ANY_COUNT, bind_coalesce, 0, false},
    {"ifnull", 2, 2, bind_coalesce, 0, false},
    {"nullif", 2, 2, bind_null_if, 0, false},
    {"if", 3, 3, eddy_bind_case, 0, false},
    {0},
};
