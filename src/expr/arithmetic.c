// The result types of + - * / % and of signs.

#include "expr/arithmetic.h"

#include "expr/coerce.h"
#include "expr/comparisons.h"
#include "expr/literals.h"
#include "expr/time_arithmetic.h"
#include "functions/arithmetic.h"

typedef eddy_status make_arithmetic(eddy_array **, const eddy_array *, eddy_arithmetic,
                                    const eddy_array *, eddy_error *);

static eddy_status apply(eddy_operand *out, eddy_binder *binder, make_arithmetic *make,
                         const eddy_operand sides[2], eddy_arithmetic operation) {
    const eddy_array *left = NULL;
    const eddy_array *right = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&left, binder, &sides[0]));
    EDDY_TRY(eddy_operand_array(&right, binder, &sides[1]));
    EDDY_TRY(make(&made, left, operation, right, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

eddy_status eddy_expect_number(eddy_binder *binder, const eddy_bound_call *call,
                               const eddy_operand *operand) {
    if (eddy_dtype_is_number(operand->dtype) || operand->dtype->kind == EDDY_KIND_NULL)
        return EDDY_OK;
    binder->blamed = operand->expr;
    return eddy_fail(binder->err, EDDY_ETYPE, "\"%s\" needs a number, but this is %s",
                     call->expr->parts.callee->name, eddy_type_text(operand->dtype).text);
}

// The sign is part of the literal, so -128 can meet an i8 as one.
static eddy_status negate_weak(eddy_operand *out, eddy_binder *binder, const eddy_scalar *literal) {
    eddy_context *context = binder->context;
    eddy_number negative = {.integer = eddy_i256_negate(literal->number.integer)};
    eddy_scalar *value = NULL;
    if (eddy_dtype_is_integer(literal->dtype)) {
        EDDY_TRY(eddy_literal_from_integer(&value, context, negative.integer, binder->err));
    } else if (eddy_dtype_is_float(literal->dtype)) {
        EDDY_TRY(eddy_scalar_float(&value, context, literal->dtype, -eddy_scalar_as_float(literal),
                                   binder->err));
    } else {
        EDDY_TRY(eddy_scalar_from_number(&value, context, literal->dtype, negative, binder->err));
    }
    EDDY_TRY(eddy_binder_keep_literal(out, binder, value));
    out->is_weak = true;
    return EDDY_OK;
}

static eddy_status bind_sign(eddy_operand *out, eddy_binder *binder, const eddy_operand *operand,
                             bool is_minus) {
    if (operand->dtype->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, eddy_dtype_primitive(EDDY_I64, true));
    if (!is_minus || eddy_operand_is_null(operand)) {
        *out = *operand;
        return EDDY_OK;
    }
    if (operand->is_weak)
        return negate_weak(out, binder, operand->literal);
    return eddy_apply_unary(out, binder, eddy_array_negate, operand);
}

// Truncates a decimal whose magnitude fits 64 bits, and gives it as `dtype`.
static eddy_status truncate_magnitude(eddy_operand *out, eddy_binder *binder,
                                      const eddy_operand *magnitude, const eddy_dtype *dtype) {
    const eddy_dtype *u64 = eddy_dtype_primitive(EDDY_U64, magnitude->dtype->is_nullable);
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_cast(&made, magnitude->array, u64, binder->err));
    EDDY_TRY(eddy_binder_keep_array(out, binder, made));
    return eddy_coerce(out, binder, out, dtype);
}

// u64 and a signed integer meet as decimals, whose quotient has a fraction. Only a cast to an
// integer drops one, and no integer type holds quotients of both signs, so each sign goes apart.
static eddy_status truncate_quotient(eddy_operand *quotient, eddy_binder *binder,
                                     const eddy_dtype *dtype) {
    eddy_operand zero;
    eddy_operand is_negative;
    eddy_operand positive;
    eddy_operand negative;
    EDDY_TRY(eddy_binder_number(&zero, binder, quotient->dtype, (eddy_number){0}));
    EDDY_TRY(eddy_compare_operands(&is_negative, binder, quotient, EDDY_LESS, &zero));
    EDDY_TRY(truncate_magnitude(&positive, binder, quotient, dtype));
    EDDY_TRY(eddy_apply_unary(&negative, binder, eddy_array_negate, quotient));
    EDDY_TRY(truncate_magnitude(&negative, binder, &negative, dtype));
    EDDY_TRY(eddy_apply_unary(&negative, binder, eddy_array_negate, &negative));

    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_case_when(&made, (eddy_array *const *)&is_negative.array,
                                  (eddy_array *const *)&negative.array, 1, positive.array,
                                  binder->err));
    return eddy_binder_keep_array(quotient, binder, made);
}

// Each side keeps its own scale, which a common type would add to a product twice.
static eddy_status bind_decimal(eddy_operand *out, eddy_binder *binder, eddy_operand sides[2],
                                eddy_arithmetic operation, const eddy_dtype *common) {
    for (size_t i = 0; i < 2; i++) {
        bool is_untyped = sides[i].dtype->kind == EDDY_KIND_NULL;
        const eddy_dtype *own = is_untyped ? common : eddy_natural_type(&sides[i]);
        EDDY_TRY(eddy_coerce(&sides[i], binder, &sides[i], own));
    }
    return apply(out, binder, eddy_decimal_arithmetic_mixed, sides, operation);
}

eddy_status eddy_combine_numbers(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                                 eddy_arithmetic operation, const eddy_operand *right) {
    eddy_operand sides[2] = {*left, *right};
    const eddy_dtype *common = NULL;
    EDDY_TRY(eddy_unify(&common, binder, sides, 2, "combine"));
    if (common->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, eddy_dtype_primitive(EDDY_I64, true));
    if (common->kind == EDDY_KIND_DECIMAL && operation < EDDY_DIVIDE)
        return bind_decimal(out, binder, sides, operation, common);
    bool are_integers =
        eddy_dtype_is_integer(sides[0].dtype) && eddy_dtype_is_integer(sides[1].dtype);
    if (common->kind == EDDY_KIND_DECIMAL && operation == EDDY_DIVIDE && !are_integers)
        common = eddy_dtype_primitive(EDDY_F64, false);

    EDDY_TRY(eddy_coerce(&sides[0], binder, &sides[0], common));
    EDDY_TRY(eddy_coerce(&sides[1], binder, &sides[1], common));
    EDDY_TRY(apply(out, binder, eddy_array_arithmetic, sides, operation));
    bool has_fraction = common->kind == EDDY_KIND_DECIMAL && operation == EDDY_DIVIDE;
    return has_fraction ? truncate_quotient(out, binder, common) : EDDY_OK;
}

eddy_status eddy_bind_arithmetic(eddy_operand *out, eddy_binder *binder,
                                 const eddy_bound_call *call) {
    eddy_arithmetic operation = (eddy_arithmetic)call->option;
    if (eddy_dtype_counts_time(call->arguments[0].dtype) ||
        eddy_dtype_counts_time(call->arguments[call->count - 1].dtype))
        return eddy_bind_time_arithmetic(out, binder, call);
    for (size_t i = 0; i < call->count; i++)
        EDDY_TRY(eddy_expect_number(binder, call, &call->arguments[i]));
    if (call->count == 1)
        return bind_sign(out, binder, &call->arguments[0], operation == EDDY_SUBTRACT);
    return eddy_combine_numbers(out, binder, &call->arguments[0], operation, &call->arguments[1]);
}
