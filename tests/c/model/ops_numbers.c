// Arithmetic, sums, and functions that a user has written for one row.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "functions/rounding.h"
#include "functions/unscaled.h"
#include "model/graph.h"

static cell checked(big number, type dtype) {
    return fits(number, dtype) ? big_cell(number) : failed_cell(EDDY_EOVERFLOW);
}

// A double has over twice the digits of a narrower float, so rounding twice does no harm.
static cell float_arithmetic(double left, eddy_arithmetic sign, double right, type dtype) {
    if (sign == EDDY_REMAINDER)
        return float_cell(fmod(left, right), dtype);
    double results[] = {left + right, left - right, left * right, left / right};
    return float_cell(results[sign], dtype);
}

// Integers have a scale of 0.
static cell divide(big left, big right, type dtype) {
    int scale = eddy_dtype_scale(dtype);
    if (scale < 0)
        return checked(big_divide(left, big_multiply(right, big_power_of_ten(-scale))), dtype);
    left = big_multiply(left, big_power_of_ten(scale));
    return big_width(left) > 255 ? failed_cell(EDDY_EOVERFLOW)
                                 : checked(big_divide(left, right), dtype);
}

static cell arithmetic(const cell *arguments, const strict_call *call) {
    eddy_arithmetic sign = call->options[0];
    if (is_float(call->dtype))
        return float_arithmetic(arguments[0].value->real, sign, arguments[1].value->real,
                                call->dtype);
    big left = arguments[0].value->integer;
    big right = arguments[1].value->integer;
    if (sign == EDDY_ADD || sign == EDDY_SUBTRACT)
        return checked(big_add(left, sign == EDDY_ADD ? right : big_negate(right)), call->dtype);
    if (sign == EDDY_MULTIPLY)
        return checked(big_multiply(left, right), call->dtype);
    if (right.count == 0)
        return failed_cell(EDDY_EDIVISION);
    return sign == EDDY_DIVIDE ? divide(left, right, call->dtype)
                               : big_cell(big_remainder(left, right));
}

static int at_most(int number, int limit) {
    return number < limit ? number : limit;
}

// NULL if there is no such decimal.
static type arithmetic_type(type dtype, eddy_arithmetic sign) {
    if (!is_decimal(dtype) || sign == EDDY_REMAINDER)
        return dtype;
    int precision = eddy_dtype_precision(dtype);
    int scale = eddy_dtype_scale(dtype);
    if (sign == EDDY_MULTIPLY) {
        precision = 2 * precision + 1;
        scale *= 2;
    } else if (sign == EDDY_DIVIDE) {
        scale = at_most(scale + 4, 76);
        precision += scale;
    } else {
        precision++;
    }
    precision = at_most(precision, 76);
    bool exists = precision >= 1 && scale <= precision && scale >= -128;
    return exists ? decimal_type(precision, scale, false) : NULL;
}

static const node *add_arithmetic(const node *first, eddy_arithmetic sign) {
    const node *other = operand_near(first->rows);
    const node *left = one_in(4) ? other : first;
    const node *right = left == first ? other : first;
    type dtype = arithmetic_type(nullable_if(first->rows.dtype, false), sign);
    if (dtype == NULL && sign == EDDY_DIVIDE)
        return NULL; // No rule covers a quotient without digits.
    if (dtype == NULL) {
        eddy_array *array = NULL;
        if (eddy_array_arithmetic(&array, left->array, sign, right->array, NULL) != EDDY_ETYPE)
            trial_fail("a result without a decimal type is not refused");
        return NULL;
    }
    return add_strict(
        (strict_call){.array = MAKE(eddy_array_arithmetic, left->array, sign, right->array),
                      .dtype = dtype,
                      .arguments = {left, right},
                      .compute = arithmetic,
                      .options = {sign}});
}

static const node *apply_add(const node *first) {
    return add_arithmetic(first, EDDY_ADD);
}

static const node *apply_subtract(const node *first) {
    return add_arithmetic(first, EDDY_SUBTRACT);
}

static const node *apply_multiply(const node *first) {
    return add_arithmetic(first, EDDY_MULTIPLY);
}

static const node *apply_divide(const node *first) {
    return add_arithmetic(first, EDDY_DIVIDE);
}

static const node *apply_remainder(const node *first) {
    return add_arithmetic(first, EDDY_REMAINDER);
}

static cell change_sign(const cell *arguments, const strict_call *call) {
    const datum *number = arguments[0].value;
    bool negates = call->options[0];
    if (is_float(call->dtype))
        return float_cell(negates ? -number->real : fabs(number->real), call->dtype);
    return checked(negates ? big_negate(number->integer) : big_abs(number->integer), call->dtype);
}

static const node *apply_negate(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_negate, first->array),
                                    .dtype = first->rows.dtype,
                                    .arguments = {first},
                                    .compute = change_sign,
                                    .options = {true}});
}

static const node *apply_abs(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_abs, first->array),
                                    .dtype = first->rows.dtype,
                                    .arguments = {first},
                                    .compute = change_sign});
}

static bool is_exact(type dtype) {
    return is_integer(dtype) || is_decimal(dtype);
}

static cell drop_scale(const cell *arguments, const strict_call *call) {
    return checked(arguments[0].value->integer, call->dtype);
}

static const node *apply_unscaled(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_unscaled, first->array),
                                    .dtype = eddy_dtype_primitive(EDDY_I64, false),
                                    .arguments = {first},
                                    .compute = drop_scale});
}

enum {
    NEAREST,
    FLOOR,
    CEIL
};

static bool can_round(type dtype) {
    return is_signed(dtype) || is_decimal(dtype) || (is_float(dtype) && byte_width(dtype) > 2);
}

static cell round_float(double number, int way, int places, type dtype) {
    if (way != NEAREST)
        return float_cell(way == FLOOR ? floor(number) : ceil(number), dtype);
    double factor = pow(10, abs(places));
    cell rounded = float_cell(
        places < 0 ? round(number / factor) * factor : round(number * factor) / factor, dtype);
    return isfinite(rounded.value->real) ? rounded : float_cell(number, dtype);
}

static cell round_number(const cell *arguments, const strict_call *call) {
    int way = call->options[0], places = call->options[1], scale = call->options[2];
    if (is_float(call->dtype))
        return round_float(arguments[0].value->real, way, places, call->dtype);
    big number = arguments[0].value->integer;
    if (places >= scale)
        return big_cell(number);
    big unit = big_power_of_ten(scale - places);
    if (way == FLOOR) {
        number = big_divide_down(number, unit);
    } else if (way == CEIL) {
        number = big_negate(big_divide_down(big_negate(number), unit));
    } else {
        big half = big_divide(unit, big_of(2));
        number = big_divide(big_add(number, number.is_negative ? big_negate(half) : half), unit);
    }
    return checked(big_multiply(number, big_power_of_ten(eddy_dtype_scale(call->dtype) - places)),
                   call->dtype);
}

static type rounded_type(type dtype, int places) {
    int precision = eddy_dtype_precision(dtype), scale = eddy_dtype_scale(dtype);
    if (!is_decimal(dtype) || places >= scale)
        return dtype;
    if (scale > 0)
        return decimal_type(precision, places > 0 ? places : 0, false);
    if (scale - places > precision)
        return dtype;
    return decimal_type(at_most(precision + 1, precision <= 38 ? 38 : 76), scale, false);
}

static const node *apply_rounding(const node *first) {
    int way = one_in(2) ? NEAREST : FLOOR + one_in(2);
    int scale = eddy_dtype_scale(first->rows.dtype);
    int places = way == NEAREST ? scale + (int)draw_between(one_in(4) ? -40 : -4, 2) : 0;
    if (places < -EDDY_MAX_PLACES)
        return NULL;
    eddy_array *array = way == NEAREST ? MAKE(eddy_array_round, first->array, places)
                        : way == FLOOR ? MAKE(eddy_array_floor, first->array)
                                       : MAKE(eddy_array_ceil, first->array);
    return add_strict((strict_call){.array = array,
                                    .dtype = rounded_type(first->rows.dtype, places),
                                    .arguments = {first},
                                    .compute = round_number,
                                    .options = {way, places, scale}});
}

static bool is_double(type dtype) {
    return is_float(dtype) && byte_width(dtype) == 8;
}

static cell square_root(const cell *arguments, const strict_call *call) {
    return float_cell(sqrt(arguments[0].value->real), call->dtype);
}

static const node *apply_sqrt(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_sqrt, first->array),
                                    .dtype = first->rows.dtype,
                                    .arguments = {first},
                                    .compute = square_root});
}

static cell test_nan(const cell *arguments, const strict_call *call) {
    (void)call;
    return bool_cell(isnan(arguments[0].value->real));
}

static const node *apply_is_nan(const node *first) {
    return add_strict((strict_call){.array = MAKE(eddy_array_is_nan, first->array),
                                    .dtype = eddy_dtype_bool(false),
                                    .arguments = {first},
                                    .compute = test_nan});
}

static inline int64_t user_product(int64_t left, int64_t right, eddy_row *row) {
    int64_t product = 0;
    eddy_row_fail_if(row, __builtin_mul_overflow(left, right, &product));
    return product;
}

static inline int64_t user_remainder(int64_t left, int64_t right, eddy_row *row) {
    eddy_row_fail_if(row, right == 0);
    return right == 0 || right == -1 ? 0 : left % right;
}

EDDY_ROW_KERNEL_2(product_kernel, user_product, int64_t, int64_t, int64_t);
EDDY_ROW_KERNEL_2(remainder_kernel, user_remainder, int64_t, int64_t, int64_t);

static bool is_i64(type dtype) {
    return is_signed(dtype) && byte_width(dtype) == 8;
}

static const node *apply_row_function(const node *first) {
    bool divides = one_in(2);
    type dtype = eddy_dtype_primitive(EDDY_I64, false);
    eddy_row_function function = {.struct_size = sizeof function,
                                  .name = divides ? "user_remainder" : "user_product",
                                  .kernel = divides ? &remainder_kernel : &product_kernel,
                                  .result = dtype,
                                  .arguments = {dtype, dtype},
                                  .failure_status = divides ? EDDY_EDIVISION : EDDY_EOVERFLOW,
                                  .valid_rows_only = divides};
    // An earlier trial may have taken the name.
    eddy_status status = eddy_row_function_register(trial_context, &function, &test_error);
    trial_expect_ok(status == EDDY_EINVAL ? EDDY_OK : status, "registering");
    const node *other = operand_near(first->rows);
    eddy_array *arguments[] = {first->array, other->array};
    return add_strict(
        (strict_call){.array = MAKE(eddy_row_function_call, function.name, arguments, 2),
                      .dtype = dtype,
                      .arguments = {first, other},
                      .compute = arithmetic,
                      .options = {divides ? EDDY_REMAINDER : EDDY_MULTIPLY}});
}

type sum_type(type dtype) {
    if (is_decimal(dtype))
        return decimal_type(at_most(eddy_dtype_precision(dtype) + 10, 76), eddy_dtype_scale(dtype),
                            true);
    if (is_float(dtype))
        return eddy_dtype_primitive(EDDY_F64, true);
    return integer_type(is_signed(dtype), 8, true);
}

// Floats may be added in any order, so where a running total could overflow anything goes.
static cell float_sum(const cell *rows, size_t count, type dtype) {
    long double total = 0;
    long double magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        double number = is_null(rows[i]) ? 0 : rows[i].value->real;
        total += number;
        magnitude += isfinite(number) ? fabs(number) : 0;
    }
    if (magnitude > DBL_MAX / 2 && !isnan(total))
        return (cell){.outcomes = CAN_BE_VALID, .may_fail = STATUS(EDDY_OK)};
    cell sum = float_cell(total, dtype);
    ((datum *)sum.value)->tolerance = (double)(magnitude * DBL_EPSILON * count) + DBL_TRUE_MIN;
    return sum;
}

cell sum_of(const cell *rows, size_t count, type dtype) {
    big total = {0};
    size_t valid = 0;
    for (size_t i = 0; i < count; i++) {
        valid += !is_null(rows[i]);
        if (!is_null(rows[i]) && !is_float(dtype))
            total = big_add(total, rows[i].value->integer);
    }
    if (valid == 0)
        return NULL_CELL;
    return is_float(dtype) ? float_sum(rows, count, dtype) : checked(total, dtype);
}

const operation NUMBER_OPERATIONS[] = {
    {"add", is_number, apply_add, 10},
    {"subtract", is_number, apply_subtract, 8},
    {"multiply", is_number, apply_multiply, 10},
    {"divide", is_number, apply_divide, 10},
    {"remainder", is_number, apply_remainder, 5},
    {"negate", is_number, apply_negate, 3},
    {"abs", is_number, apply_abs, 3},
    {"rounding", can_round, apply_rounding, 4},
    {"sqrt", is_double, apply_sqrt, 1},
    {"unscaled", is_exact, apply_unscaled, 2},
    {"is_nan", is_float, apply_is_nan, 2},
    {"a row function", is_i64, apply_row_function, 4},
    {0},
};
