#include "functions/arithmetic.h"
#include "functions/columns.h"
#include "support/fake_node.h"

static bool scale_up(eddy_i256 *value, int exponent) {
    bool overflows = false;
    for (int i = 0; i < exponent; i++)
        overflows |= eddy_i256_multiply(value, *value, eddy_i256_of(10));
    return overflows;
}

static eddy_status exact_row(eddy_i256 *out, const eddy_dtype *dtype, eddy_i256 a, int scale_a,
                             eddy_arithmetic operation, eddy_i256 b, int scale_b) {
    bool overflows = false;
    if (operation >= EDDY_DIVIDE && eddy_i256_compare(b, eddy_i256_of(0)) == 0)
        return EDDY_EDIVISION;
    if (operation == EDDY_REMAINDER) {
        eddy_i256_divide(a, b, out);
    } else if (operation == EDDY_DIVIDE) {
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
            double results[] = {a + b, a - b, a * b, a / b, fmod(a, b)};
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
    for (int round = 0; round < 1000; round++) {
        const eddy_dtype *dtype = random_dtype(false);
        sample *left = random_sample(dtype), *right = random_sample(dtype);
        check(apply(left->array, round % 5, right->array), left, round % 5, right);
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

// Three rows that are one run, and so reach a function as a constant in the lane that stores it.
static eddy_array *one_run(const eddy_dtype *dtype, eddy_lane lane, eddy_number value) {
    uint64_t end = 3;
    test_node node = {.id = "vortex.runend",
                      .dtype = dtype,
                      .length = end,
                      .children = {test_integers(pool.context, EDDY_U8, false, &end, 1, NULL),
                                   eddy_array_retain(numbers(dtype, lane, &value, NULL, 1))}};
    test_put_varint(&node.metadata, 1, EDDY_U8);
    test_put_varint(&node.metadata, 2, 1);
    return kept(test_array(pool.context, &node));
}

static void small_constants_add_up_in_any_lane(void **state) {
    (void)state;
    for (unsigned log2 = 0; log2 <= 5; log2++) {
        eddy_array *left = one_run(decimal(50, 0), eddy_lane_signed(log2), integer(100));
        eddy_array *right = one_run(decimal(50, 0), eddy_lane_signed(log2), integer(30));
        assert_reads(apply(left, EDDY_ADD, right), "130|130|130");
        assert_reads(apply(left, EDDY_SUBTRACT, right), "70|70|70");
    }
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

static void signs_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 200; round++) {
        const eddy_dtype *dtype = random_dtype(false);
        sample *input = random_sample(dtype);
        outcome *magnitudes = new_outcome(), *nans = new_outcome();
        for (size_t i = 0; i < ROWS; i++) {
            magnitudes->valid[i] = nans->valid[i] = input->valid[i];
            eddy_i256 value = input->values[i].integer;
            if (eddy_dtype_is_float(dtype)) {
                double number = as_double(dtype->lane, input->values[i]);
                magnitudes->values[i] = floating(dtype->lane, fabs(number));
                nans->values[i] = integer(isnan(number) != 0);
                continue;
            }
            value = eddy_i256_is_negative(value) ? eddy_i256_negate(value) : value;
            magnitudes->values[i].integer = value;
            magnitudes->statuses[i] = dtype_can_hold(dtype, value) ? EDDY_OK : EDDY_EOVERFLOW;
        }
        eddy_array *result = NULL;
        assert_ok(eddy_array_abs(&result, input->array, &test_error));
        assert_outcome(kept(result), magnitudes);
        assert_ok(eddy_array_is_nan(&result, input->array, &test_error));
        assert_outcome(kept(result), nans);
        eddy_arena_reset(&pool);
    }
}

static void choices_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 60; round++) {
        const eddy_dtype *dtype = random_dtype(false);
        sample *first = random_sample(dtype), *second = random_sample(dtype);
        outcome *merged = new_outcome(), *zipped = new_outcome(), *differing = new_outcome();
        bool picks[ROWS], is_known[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            picks[i] = pick(2);
            is_known[i] = pick(4) != 0;
            const sample *valid = first->valid[i] ? first : second;
            const sample *picked = picks[i] && is_known[i] ? first : second;
            merged->values[i] = valid->values[i];
            merged->valid[i] = valid->valid[i];
            zipped->values[i] = picked->values[i];
            zipped->valid[i] = picked->valid[i];
            differing->values[i] = first->values[i];
            differing->valid[i] = first->valid[i] &&
                                  (!second->valid[i] ||
                                   order_of(dtype->lane, first->values[i], second->values[i]) != 0);
        }
        eddy_array *result = NULL, *both[] = {first->array, second->array};
        assert_ok(eddy_array_coalesce(&result, both, 2, &test_error));
        assert_outcome(kept(result), merged);
        eddy_array *condition = booleans(picks, booleans(is_known, NULL, ROWS), ROWS);
        assert_ok(eddy_array_zip(&result, condition, both[0], both[1], &test_error));
        assert_outcome(kept(result), zipped);
        assert_ok(eddy_array_null_if(&result, both[0], both[1], &test_error));
        assert_outcome(kept(result), differing);
        eddy_arena_reset(&pool);
    }
}

static eddy_array *small_integers(const int *values, const bool *valid, size_t count) {
    eddy_number stored[8];
    for (size_t i = 0; i < count; i++)
        stored[i] = integer(values[i]);
    return numbers(primitive(EDDY_I32), EDDY_LANE_I32, stored, valid, count);
}

static void a_fill_leaves_no_validity_to_compute(void **state) {
    eddy_array *holed = small_integers((int[]){1, 2, 3}, (bool[]){true, false, true}, 3);
    for (int is_nullable = 0; is_nullable < 2; is_nullable++) {
        eddy_scalar *fill = NULL;
        eddy_array *filled = NULL;
        const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I32, is_nullable);
        assert_ok(eddy_scalar_int(&fill, *state, dtype, 9, &test_error));
        assert_ok(eddy_array_fill_null(&filled, holed, kept_scalar(fill), &test_error));
        assert_reads(kept(filled), "1|9|3");
        assert_int_equal(filled->validity_kind, is_nullable ? EDDY_ALL_VALID : EDDY_NON_NULLABLE);
    }
    eddy_array *refused = NULL;
    assert_fails(eddy_array_fill_null(&refused, holed, row_of(holed, 1), &test_error), EDDY_EINVAL,
                 "null");
}

static void a_fallback_fails_only_where_it_is_chosen(void **state) {
    (void)state;
    eddy_array *holed = small_integers((int[]){1, 2, 3}, (bool[]){true, false, true}, 3);
    eddy_array *sixes = small_integers((int[]){6, 6, 6}, NULL, 3), *result = NULL;
    eddy_array *arrays[] = {holed,
                            apply(sixes, EDDY_DIVIDE, small_integers((int[]){0, 2, 0}, NULL, 3))};
    assert_ok(eddy_array_coalesce(&result, arrays, 2, &test_error));
    assert_reads(kept(result), "1|3|3");
    arrays[1] = apply(sixes, EDDY_DIVIDE, small_integers((int[]){1, 0, 1}, NULL, 3));
    assert_ok(eddy_array_coalesce(&result, arrays, 2, &test_error));
    assert_computing_fails(kept(result), EDDY_EDIVISION, "row 1");
}

static void ranges_have_open_or_closed_ends(void **state) {
    (void)state;
    static const char *const EXPECTED[] = {
        "true|true|true|false|null", "false|true|true|false|null", "true|true|false|false|null",
        "false|true|false|false|null"};
    eddy_array *values = small_integers((int[]){1, 2, 3, 4, 2}, NULL, 5);
    eddy_array *low =
        small_integers((int[]){1, 1, 1, 1, 1}, (bool[]){true, true, true, false, false}, 5);
    eddy_array *high = repeated(row_of(values, 2), 5);
    for (eddy_open_ends open = EDDY_OPEN_NEITHER; open <= EDDY_OPEN_BOTH; open++) {
        eddy_array *result = NULL;
        assert_ok(eddy_array_between(&result, values, low, high, open, &test_error));
        assert_reads(kept(result), EXPECTED[open]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(like_types_match_a_row_loop),
        column_test(unlike_decimals_match_a_row_loop),
        column_test(decimals_gain_digits),
        column_test(small_constants_add_up_in_any_lane),
        column_test(failures_name_their_cause),
        column_test(negation_keeps_the_type),
        column_test(signs_match_a_row_loop),
        column_test(choices_match_a_row_loop),
        column_test(a_fill_leaves_no_validity_to_compute),
        column_test(a_fallback_fails_only_where_it_is_chosen),
        column_test(ranges_have_open_or_closed_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
