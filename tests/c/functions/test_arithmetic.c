#include "functions/arithmetic.h"
#include "functions/columns.h"

static bool scale_up(eddy_i256 *value, int exponent) {
    bool overflows = false;
    for (int i = 0; i < exponent; i++)
        overflows |= eddy_i256_multiply(value, *value, eddy_i256_of(10));
    return overflows;
}

static eddy_status exact_row(eddy_i256 *out, const eddy_dtype *dtype, eddy_i256 a, int scale_a,
                             eddy_arithmetic operation, eddy_i256 b, int scale_b) {
    bool overflows = false;
    if (operation == EDDY_DIVIDE) {
        if (eddy_i256_compare(b, eddy_i256_of(0)) == 0)
            return EDDY_EDIVISION;
        overflows = scale_up(&a, dtype->scale);
        *out = eddy_i256_divide(a, b, NULL);
    } else if (operation == EDDY_MULTIPLY) {
        overflows = eddy_i256_multiply(out, a, b);
    } else {
        overflows = scale_up(&a, dtype->scale - scale_a) || !eddy_i256_fits_precision(a, 76);
        overflows |= scale_up(&b, dtype->scale - scale_b) || !eddy_i256_fits_precision(b, 76);
        overflows |= (operation == EDDY_ADD ? eddy_i256_add : eddy_i256_subtract)(out, a, b);
    }
    return overflows || !dtype_can_hold(dtype, *out) ? EDDY_EOVERFLOW : EDDY_OK;
}

static void check(eddy_array *result, const sample *left, eddy_arithmetic operation,
                  const sample *right) {
    const eddy_dtype *dtype = result->dtype;
    outcome *expected = new_outcome();
    for (size_t i = 0; i < ROWS; i++) {
        expected->valid[i] = left->valid[i] && right->valid[i];
        if (eddy_dtype_is_float(dtype)) {
            double a = as_double(dtype->lane, left->values[i]);
            double b = as_double(dtype->lane, right->values[i]);
            double results[] = {a + b, a - b, a * b, a / b};
            expected->values[i] = floating(dtype->lane, results[operation]);
        } else if (expected->valid[i]) {
            expected->statuses[i] =
                exact_row(&expected->values[i].integer, dtype, left->values[i].integer,
                          left->array->dtype->scale, operation, right->values[i].integer,
                          right->array->dtype->scale);
        }
    }
    assert_outcome(result, expected);
}

static eddy_array *apply(const eddy_array *left, eddy_arithmetic operation,
                         const eddy_array *right) {
    eddy_array *result = NULL;
    assert_ok(eddy_array_arithmetic(&result, left, operation, right, &test_error));
    return kept(result);
}

static eddy_array *mix(const eddy_array *left, eddy_arithmetic operation, const eddy_array *right) {
    eddy_array *result = NULL;
    assert_ok(eddy_decimal_arithmetic_mixed(&result, left, operation, right, &test_error));
    return kept(result);
}

static void like_types_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 800; round++) {
        const eddy_dtype *dtype = random_dtype(false);
        sample *left = random_sample(dtype), *right = random_sample(dtype);
        check(apply(left->array, round % 4, right->array), left, round % 4, right);
        eddy_arena_reset(&pool);
    }
}

static void unlike_decimals_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 300; round++) {
        sample *left = random_sample(random_dtype(true));
        sample *right = random_sample(random_dtype(true));
        eddy_arithmetic operation = round % 3;
        // A term that must pass 76 digits to be rescaled fails even beside a null.
        int shift = left->array->dtype->scale - right->array->dtype->scale;
        const eddy_dtype *rescaled = (shift < 0 ? left : right)->array->dtype;
        if (operation == EDDY_MULTIPLY || rescaled->precision + EDDY_MAX(shift, -shift) <= 76)
            check(mix(left->array, operation, right->array), left, operation, right);
        eddy_arena_reset(&pool);
    }
}

static eddy_array *one_row(const eddy_dtype *dtype, eddy_number value) {
    return numbers(dtype, dtype->lane, &value, NULL, 1);
}

static void assert_decimal(const eddy_array *array, int precision, int scale, bool can_fail) {
    assert_true(eddy_dtype_equal(array->dtype, decimal(precision, scale)));
    assert_int_equal(array->can_fail, can_fail);
}

static void decimals_gain_digits(void **state) {
    (void)state;
    eddy_array *price = one_row(decimal(15, 2), integer(-1050));
    eddy_array *rate = one_row(decimal(5, 4), integer(25));
    eddy_array *wide = one_row(decimal(38, 37), integer(1));
    assert_decimal(apply(price, EDDY_ADD, price), 16, 2, false);
    assert_decimal(apply(price, EDDY_MULTIPLY, price), 31, 4, false);
    assert_decimal(apply(price, EDDY_DIVIDE, price), 21, 6, true);
    assert_decimal(mix(price, EDDY_MULTIPLY, rate), 20, 6, false);
    assert_decimal(mix(price, EDDY_SUBTRACT, rate), 18, 4, false);
    assert_decimal(mix(one_row(primitive(EDDY_I32), integer(1)), EDDY_ADD, rate), 15, 4, false);
    assert_decimal(mix(wide, EDDY_ADD, price), 38, 37, true);
    assert_decimal(mix(wide, EDDY_MULTIPLY, price), 53, 39, false);
    assert_reads(mix(price, EDDY_SUBTRACT, rate), "-10.5025");
    assert_reads(mix(price, EDDY_MULTIPLY, rate), "-0.026250");

    eddy_array *result = NULL, *tiny = one_row(decimal(50, 50), integer(1));
    assert_fails(eddy_array_arithmetic(&result, tiny, EDDY_MULTIPLY, tiny, &test_error), EDDY_ETYPE,
                 "scale of 100");
    assert_fails(eddy_array_arithmetic(&result, price, EDDY_ADD, rate, &test_error), EDDY_ETYPE,
                 "same type");
}

static void assert_computing_fails(const eddy_array *array, eddy_status status, const char *text) {
    eddy_array *plain = NULL;
    assert_fails(eddy_array_compute(&plain, array, EDDY_STRINGS_VIEW, &test_error), status, text);
}

static void failures_name_their_cause(void **state) {
    (void)state;
    for (eddy_ptype ptype = EDDY_I8; ptype <= EDDY_I64; ptype++) {
        const eddy_dtype *dtype = primitive(ptype);
        eddy_array *least = one_row(dtype, integer(eddy_lane_min(dtype->lane))), *negative = NULL;
        eddy_array *minus_one = one_row(dtype, integer(-1)), *zero = one_row(dtype, integer(0));
        assert_computing_fails(apply(least, EDDY_DIVIDE, minus_one), EDDY_EOVERFLOW, "division");
        assert_computing_fails(apply(least, EDDY_DIVIDE, zero), EDDY_EDIVISION, "by zero");
        assert_computing_fails(apply(least, EDDY_ADD, minus_one), EDDY_EOVERFLOW, "addition");
        assert_ok(eddy_array_negate(&negative, least, &test_error));
        assert_computing_fails(kept(negative), EDDY_EOVERFLOW, "overflow");
    }
    eddy_array *beyond_precision = one_row(decimal(2, 0), integer(999));
    assert_computing_fails(apply(beyond_precision, EDDY_ADD, beyond_precision), EDDY_EOVERFLOW, "");
}

static void negation_keeps_the_type(void **state) {
    (void)state;
    eddy_array *result = NULL;
    assert_ok(eddy_array_negate(&result, one_row(decimal(3, 1), integer(999)), &test_error));
    assert_decimal(kept(result), 3, 1, false);
    assert_reads(result, "-99.9");
    eddy_number zeros[] = {floating(EDDY_LANE_F64, 0.0), floating(EDDY_LANE_F64, -0.0)};
    eddy_array *floats = numbers(primitive(EDDY_F64), EDDY_LANE_F64, zeros, NULL, 2);
    assert_ok(eddy_array_negate(&result, floats, &test_error));
    assert_reads(kept(result), "-0.0|0.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(like_types_match_a_row_loop), column_test(unlike_decimals_match_a_row_loop),
        column_test(decimals_gain_digits),        column_test(failures_name_their_cause),
        column_test(negation_keeps_the_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
