// Arithmetic, other functions of numbers, and choices between values, as SQL spells them.
#include "expr/arithmetic.h"
#include "expr/coerce.h"
#include "expr/comparisons.h"
#include "functions/conditionals.h"
#include "functions/rounding.h"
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

// The first argument in a type that the rounding functions take. As in DuckDB, an unsigned integer
// gets room to round up, and an integer becomes a double unless `keeps_integers`.
static eddy_status number_to_round(eddy_operand *out, eddy_binder *binder,
                                   const eddy_bound_call *call, bool keeps_integers) {
    const eddy_operand *number = &call->arguments[0];
    EDDY_TRY(eddy_expect_number(binder, call, number));
    const eddy_dtype *dtype = eddy_natural_type(number);
    bool is_null = dtype->kind == EDDY_KIND_NULL;
    if (dtype->lane == EDDY_LANE_F16)
        dtype = eddy_dtype_primitive(EDDY_F32, false);
    else if (!keeps_integers && (is_null || eddy_dtype_is_integer(dtype)))
        dtype = eddy_dtype_primitive(EDDY_F64, false);
    else if (is_null || eddy_lane_is_unsigned(dtype->lane))
        EDDY_TRY(eddy_common_type(&dtype, binder, dtype, eddy_dtype_primitive(EDDY_I64, false)));
    return eddy_coerce(out, binder, number, dtype);
}

static eddy_status read_places(int *out, eddy_binder *binder, const eddy_operand *places) {
    bool is_integer = places->literal != NULL && eddy_dtype_is_integer(places->dtype);
    eddy_i128 value = is_integer ? eddy_i256_low(places->literal->number.integer) : 0;
    if (is_integer && value >= -EDDY_MAX_PLACES && value <= EDDY_MAX_PLACES) {
        *out = (int)value;
        return EDDY_OK;
    }
    binder->blamed = places->expr;
    return eddy_fail(binder->err, is_integer ? EDDY_EINVAL : EDDY_ETYPE,
                     "\"round\" needs its places as an integer literal from %d to %d",
                     -EDDY_MAX_PLACES, EDDY_MAX_PLACES);
}

static eddy_status bind_round(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    eddy_operand number;
    EDDY_TRY(number_to_round(&number, binder, call, true));
    int places = 0;
    if (call->count == 2 && eddy_operand_is_null(&call->arguments[1]))
        return eddy_binder_null(out, binder, number.dtype);
    if (call->count == 2)
        EDDY_TRY(read_places(&places, binder, &call->arguments[1]));
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, &number));
    EDDY_TRY(eddy_array_round(&made, array, places, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_floor(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    EDDY_TRY(number_to_round(out, binder, call, false));
    return eddy_apply_unary(out, binder, eddy_array_floor, out);
}

static eddy_status bind_ceil(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    EDDY_TRY(number_to_round(out, binder, call, false));
    return eddy_apply_unary(out, binder, eddy_array_ceil, out);
}

static eddy_status bind_sqrt(eddy_operand *out, eddy_binder *binder, const eddy_bound_call *call) {
    EDDY_TRY(eddy_expect_number(binder, call, &call->arguments[0]));
    EDDY_TRY(eddy_coerce(out, binder, &call->arguments[0], eddy_dtype_primitive(EDDY_F64, false)));
    return eddy_apply_unary(out, binder, eddy_array_sqrt, out);
}

static eddy_status bind_coalesce(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    return eddy_apply_unified(out, binder, eddy_array_coalesce, call->arguments, call->count,
                              "choose between");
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
    {"round", 1, 2, bind_round, 0, false},
    {"floor", 1, 1, bind_floor, 0, false},
    {"ceil", 1, 1, bind_ceil, 0, false},
    {"ceiling", 1, 1, bind_ceil, 0, false},
    {"sqrt", 1, 1, bind_sqrt, 0, false},
    {"isnan", 1, 1, bind_is_nan, 0, false},
    {"is_nan", 1, 1, bind_is_nan, 0, false},
    {"unscaled", 1, 1, bind_unscaled, 0, false},
    {"coalesce", 1, EDDY_ANY_COUNT, bind_coalesce, 0, false},
    {"ifnull", 2, 2, bind_coalesce, 0, false},
    {"nullif", 2, 2, bind_null_if, 0, false},
    {"if", 3, 3, eddy_bind_case, 0, false},
    {0},
};
