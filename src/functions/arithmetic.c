// The type rules of + - * / and %, and their float kernels.
#include "functions/arithmetic.h"

#include <math.h>

#include "array/constant.h"
#include "functions/division.h"
#include "functions/exact.h"
#include "functions/operands.h"

enum {
    NARROW_PRECISION = 38, // The most digits that 128 bits hold.
    LEAST_SCALE = -128,
    QUOTIENT_EXTRA_SCALE = 4
};

static const char *const SIGNS[] = {"+", "-", "*", "/", "%"};

// The shape of a decimal, which may lie beyond what a dtype allows.
typedef struct digits {
    int precision;
    int scale;
} digits;

// A remainder is exact in any width.
static void float_remainders(void *out, eddy_lane lane, const eddy_operands *operands) {
    for (size_t row = 0; row < operands->count; row++) {
        double rest =
            fmod(eddy_float_at(operands->left, lane, operands->is_left_constant ? 0 : row),
                 eddy_float_at(operands->right, lane, operands->is_right_constant ? 0 : row));
        if (lane == EDDY_LANE_F64)
            ((double *)out)[row] = rest;
        else
            ((float *)out)[row] = (float)rest;
    }
}

// f32 has over twice the digits of f16, so rounding by way of it gives the nearest f16.
static eddy_vector apply_floats(eddy_call *call, eddy_arithmetic operation) {
    eddy_lane lane = call->node->dtype->lane;
    eddy_vector *left = &call->arguments[0], *right = &call->arguments[1];
    eddy_widen_halves(left, call->spare[0], call);
    eddy_widen_halves(right, call->spare[1], call);
    eddy_operands operands = {left->data, right->data, left->form == EDDY_FORM_CONSTANT,
                              right->form == EDDY_FORM_CONSTANT, call->count};
    void *results = lane == EDDY_LANE_F16 ? eddy_second_half(call->spare[0]) : call->storage;
    const eddy_arithmetic_kernels *kernels = eddy_arithmetic_kernels_for(call->isa);
    if (operation == EDDY_REMAINDER)
        float_remainders(results, left->lane, &operands);
    else
        kernels->floating[operation][lane == EDDY_LANE_F64](results, &operands);
    if (lane == EDDY_LANE_F16)
        eddy_unary_kernels_for(call->isa)->round_to_halves(call->storage, results, call->count);
    return eddy_vector_flat(lane, call->storage, call->count);
}

static eddy_status arithmetic_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    static const char *const REASONS[] = {"overflow in addition", "overflow in subtraction",
                                          "overflow in multiplication"};
    (void)err;
    eddy_arithmetic operation = (eddy_arithmetic)eddy_function_options(call->node);
    const eddy_dtype *dtype = call->node->dtype;
    if (eddy_dtype_is_float(dtype))
        *out = apply_floats(call, operation);
    else if (operation == EDDY_DIVIDE)
        *out = eddy_exact_divide(call, dtype->scale, false);
    else if (operation == EDDY_REMAINDER)
        *out = eddy_exact_divide(call, 0, true);
    else
        *out = eddy_exact_apply(call, call->arguments, operation, call->spare, REASONS[operation]);
    return EDDY_OK;
}

static void arithmetic_describe(eddy_printer *printer, const eddy_array *node) {
    eddy_print(printer, " %s", SIGNS[eddy_function_options(node)]);
}

// It works on stored integers, so the terms of a decimal sum must have the same scale.
static const eddy_function ARITHMETIC = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.numeric",
    .null_class = EDDY_CLASS_STRICT,
    .run = arithmetic_run,
    .describe = arithmetic_describe,
};

static eddy_status arithmetic_new(eddy_array **out, const eddy_dtype *dtype, const eddy_array *left,
                                  eddy_arithmetic operation, const eddy_array *right, bool can_fail,
                                  eddy_error *err) {
    eddy_array *arguments[] = {(eddy_array *)left, (eddy_array *)right};
    eddy_function_parts parts = {.function = &ARITHMETIC,
                                 .dtype = eddy_dtype_with_nullable(dtype, false),
                                 .arguments = arguments,
                                 .argument_count = 2,
                                 .options = operation,
                                 .can_fail = can_fail};
    return eddy_function_node(out, &parts, err);
}

// The result has the digits that are `needed`, or `cap` of them if that is fewer.
static eddy_status decimal_new(eddy_array **out, digits needed, int cap, const eddy_array *left,
                               eddy_arithmetic operation, const eddy_array *right,
                               eddy_error *err) {
    if (needed.scale < LEAST_SCALE || needed.scale > EDDY_MAX_PRECISION)
        return eddy_fail(err, EDDY_ETYPE, "%s %s %s would need a scale of %d, beyond any decimal's",
                         eddy_dtype_describe(left->dtype).text, SIGNS[operation],
                         eddy_dtype_describe(right->dtype).text, needed.scale);
    int precision = EDDY_MAX(EDDY_MIN(needed.precision, cap), EDDY_MAX(needed.scale, 1));
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_decimal(&dtype, left->context, precision, needed.scale, false, err));
    bool can_fail = operation == EDDY_DIVIDE || needed.precision > cap;
    eddy_status status = arithmetic_new(out, dtype, left, operation, right, can_fail, err);
    eddy_dtype_release(dtype);
    return status;
}

static bool is_safe_divisor(const eddy_array *divisor, eddy_arithmetic operation) {
    const eddy_scalar *value = eddy_array_as_constant(divisor);
    if (value == NULL || eddy_i256_compare(value->number.integer, eddy_i256_of(0)) == 0)
        return false;
    return operation == EDDY_REMAINDER ||
           eddy_i256_compare(value->number.integer, eddy_i256_of(-1)) != 0;
}

eddy_status eddy_array_arithmetic(eddy_array **out, const eddy_array *left,
                                  eddy_arithmetic operation, const eddy_array *right,
                                  eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = left->dtype;
    if ((unsigned)operation > EDDY_REMAINDER)
        return eddy_fail(err, EDDY_EINVAL, "unknown arithmetic operation %d", (int)operation);
    if (!eddy_dtype_is_number(dtype) || !eddy_dtype_same_type(dtype, right->dtype))
        return eddy_fail(err, EDDY_ETYPE, "%s needs two numbers of the same type, not %s and %s",
                         SIGNS[operation], eddy_dtype_describe(dtype).text,
                         eddy_dtype_describe(right->dtype).text);
    if (dtype->kind == EDDY_KIND_PRIMITIVE || operation == EDDY_REMAINDER) {
        bool is_safe = eddy_dtype_is_float(dtype) ||
                       (operation >= EDDY_DIVIDE && is_safe_divisor(right, operation));
        return arithmetic_new(out, dtype, left, operation, right, !is_safe, err);
    }
    digits needed = {dtype->precision + 1, dtype->scale};
    if (operation == EDDY_MULTIPLY) {
        needed = (digits){2 * dtype->precision + 1, 2 * dtype->scale};
    } else if (operation == EDDY_DIVIDE) {
        int scale = EDDY_MIN(dtype->scale + QUOTIENT_EXTRA_SCALE, EDDY_MAX_PRECISION);
        needed = (digits){dtype->precision + scale, scale};
    }
    return decimal_new(out, needed, EDDY_MAX_PRECISION, left, operation, right, err);
}

static digits digits_of(const eddy_dtype *dtype) {
    return (digits){eddy_exact_digits(dtype), dtype->scale};
}

// `scale` is at least the array's.
static eddy_status rescale(eddy_array **out, const eddy_array *array, int scale, eddy_error *err) {
    digits shape = digits_of(array->dtype);
    if (shape.scale == scale) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    int precision = EDDY_MIN(shape.precision + scale - shape.scale, EDDY_MAX_PRECISION);
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_decimal(&dtype, array->context, precision, scale, array->dtype->is_nullable,
                                err));
    eddy_status status = eddy_array_cast(out, array, dtype, err);
    eddy_dtype_release(dtype);
    return status;
}

static bool is_exact_number(const eddy_dtype *dtype) {
    return eddy_dtype_is_number(dtype) && !eddy_dtype_is_float(dtype);
}

eddy_status eddy_decimal_arithmetic_mixed(eddy_array **out, const eddy_array *left,
                                          eddy_arithmetic operation, const eddy_array *right,
                                          eddy_error *err) {
    *out = NULL;
    if ((unsigned)operation > EDDY_MULTIPLY)
        return eddy_fail(err, EDDY_EINVAL, "only +, - and * are exact on decimals");
    if (!is_exact_number(left->dtype) || !is_exact_number(right->dtype))
        return eddy_fail(err, EDDY_ETYPE, "exact %s needs decimals or integers, not %s and %s",
                         SIGNS[operation], eddy_dtype_describe(left->dtype).text,
                         eddy_dtype_describe(right->dtype).text);
    digits a = digits_of(left->dtype), b = digits_of(right->dtype);
    digits needed = {a.precision + b.precision, a.scale + b.scale};
    if (operation != EDDY_MULTIPLY) {
        needed.scale = EDDY_MAX(a.scale, b.scale);
        needed.precision =
            EDDY_MAX(a.precision - a.scale, b.precision - b.scale) + needed.scale + 1;
    }
    bool is_narrow = EDDY_MAX(EDDY_MAX(a.precision, b.precision), needed.scale) <= NARROW_PRECISION;
    int cap = is_narrow ? NARROW_PRECISION : EDDY_MAX_PRECISION;
    if (operation == EDDY_MULTIPLY)
        return decimal_new(out, needed, cap, left, operation, right, err);

    eddy_array *first = NULL, *second = NULL;
    eddy_status status = rescale(&first, left, needed.scale, err);
    if (status == EDDY_OK)
        status = rescale(&second, right, needed.scale, err);
    if (status == EDDY_OK)
        status = decimal_new(out, needed, cap, first, operation, second, err);
    eddy_array_release(first);
    eddy_array_release(second);
    return status;
}

eddy_status eddy_array_negate(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = eddy_dtype_with_nullable(array->dtype, false);
    if (!eddy_dtype_is_number(dtype))
        return eddy_fail(err, EDDY_ETYPE, "cannot negate %s",
                         eddy_dtype_describe(array->dtype).text);
    // Only subtracting from -0.0 flips the sign of both zeros.
    eddy_scalar *zero = NULL;
    EDDY_TRY(eddy_dtype_is_float(dtype) ? eddy_scalar_float(&zero, array->context, dtype, -0.0, err)
                                        : eddy_scalar_int(&zero, array->context, dtype, 0, err));
    eddy_array *zeros = NULL;
    eddy_status status = eddy_array_constant(&zeros, zero, array->length, err);
    if (status == EDDY_OK)
        status = arithmetic_new(out, dtype, zeros, EDDY_SUBTRACT, array,
                                eddy_dtype_is_integer(dtype), err);
    eddy_array_release(zeros);
    eddy_scalar_release(zero);
    return status;
}
