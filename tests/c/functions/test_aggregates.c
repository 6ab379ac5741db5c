#include "functions/columns.h"

static eddy_scalar *aggregate(const eddy_array *array, eddy_aggregation aggregation) {
    eddy_scalar *result = NULL;
    assert_ok(eddy_array_aggregate(&result, array, aggregation, NULL, &test_error));
    return kept_scalar(result);
}

static void assert_gives(const eddy_array *array, eddy_aggregation aggregation, const char *text) {
    assert_reads(repeated(aggregate(array, aggregation), 1), text);
}

static void assert_near(double actual, double expected, double size) {
    assert_true(isnan(expected) ? isnan(actual)
                                : actual == expected || fabs(actual - expected) <= size * 1e-12);
}

static void check_totals(const sample *column, size_t count) {
    const eddy_dtype *dtype = column->array->dtype;
    bool is_float = eddy_dtype_is_float(dtype);
    eddy_i256 exact = {{0}};
    double total = 0, size = 0;
    for (size_t i = 0; i < ROWS; i++) {
        eddy_number value = column->valid[i] ? column->values[i] : integer(0);
        double term = is_float ? as_double(dtype->lane, value) : eddy_i256_to_double(value.integer);
        eddy_i256_add(&exact, exact, value.integer);
        total += term;
        size += fabs(term);
    }
    if (dtype->kind != EDDY_KIND_DECIMAL)
        assert_near(aggregate(column->array, EDDY_MEAN)->number.f64 * (double)count, total, size);
    if (is_float) {
        assert_near(aggregate(column->array, EDDY_SUM)->number.f64, total, size);
        return;
    }
    const eddy_dtype *wider = primitive(eddy_lane_is_unsigned(dtype->lane) ? EDDY_U64 : EDDY_I64);
    if (dtype->kind == EDDY_KIND_DECIMAL)
        wider = decimal(EDDY_MIN(dtype->precision + 10, 76), dtype->scale);
    if (fabs(total) > 2e76 || !dtype_can_hold(wider, exact)) {
        eddy_scalar *sum = NULL;
        assert_fails(eddy_array_aggregate(&sum, column->array, EDDY_SUM, NULL, &test_error),
                     EDDY_EOVERFLOW, "overflow in sum");
        return;
    }
    const eddy_scalar *sum = aggregate(column->array, EDDY_SUM);
    assert_true(eddy_dtype_equal(sum->dtype, wider));
    assert_int_equal(eddy_i256_compare(sum->number.integer, exact), 0);
}

// Taking rows by index gives coded vectors.
static void shuffle(sample *column) {
    static eddy_number indices[ROWS];
    sample *before = eddy_arena_allocate(&pool, sizeof *before);
    *before = *column;
    for (size_t i = 0; i < ROWS; i++) {
        size_t index = pick(40);
        indices[i] = integer(index);
        column->values[i] = before->values[index];
        column->valid[i] = before->valid[index];
    }
    eddy_array *first = NULL,
               *codes = numbers(primitive(EDDY_U8), EDDY_LANE_U8, indices, NULL, ROWS);
    assert_ok(eddy_array_slice(&first, before->array, 0, 40, &test_error));
    assert_ok(eddy_array_take(&column->array, kept(first), codes, &test_error));
    kept(column->array);
}

static void numbers_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 600; round++) {
        const eddy_dtype *dtype = random_dtype(false);
        sample *column = random_sample(dtype);
        if (round % 3 == 0)
            shuffle(column);
        eddy_number least = {0}, greatest = {0};
        size_t count = 0;
        for (size_t i = 0; i < ROWS; i++) {
            if (!column->valid[i])
                continue;
            if (count == 0 || order_of(dtype->lane, column->values[i], least) < 0)
                least = column->values[i];
            if (count == 0 || order_of(dtype->lane, column->values[i], greatest) > 0)
                greatest = column->values[i];
            count++;
        }
        const eddy_array *array = column->array;
        assert_int_equal(eddy_scalar_as_int(aggregate(array, EDDY_COUNT)), count);
        assert_int_equal(order_of(dtype->lane, aggregate(array, EDDY_MIN)->number, least), 0);
        assert_int_equal(order_of(dtype->lane, aggregate(array, EDDY_MAX)->number, greatest), 0);
        check_totals(column, count);
        eddy_arena_reset(&pool);
    }
}

static void only_the_final_total_must_fit(void **state) {
    (void)state;
    eddy_number values[] = {integer(INT64_MAX), integer(1), integer(-5)};
    assert_gives(numbers(primitive(EDDY_I64), EDDY_LANE_I64, values, NULL, 3), EDDY_SUM,
                 "9223372036854775803");

    // The running total passes 256 bits on the way.
    eddy_number huge[201];
    for (int i = 0; i < 100; i++) {
        huge[i].integer = eddy_i256_power_of_ten(75);
        huge[i + 100].integer = eddy_i256_negate(huge[i].integer);
    }
    huge[200] = integer(7);
    assert_gives(numbers(decimal(76, 0), EDDY_LANE_I256, huge, NULL, 201), EDDY_SUM, "7");
}

static void nothing_gives_null(void **state) {
    (void)state;
    eddy_number values[] = {integer(1), integer(2)};
    for (size_t count = 0; count <= 2; count += 2) {
        eddy_array *nulls =
            numbers(primitive(EDDY_I32), EDDY_LANE_I32, values, (bool[2]){0}, count);
        assert_gives(nulls, EDDY_COUNT, "0");
        for (eddy_aggregation aggregation = EDDY_SUM; aggregation <= EDDY_MEAN; aggregation++)
            assert_gives(nulls, aggregation, "null");
    }
}

static void booleans_and_text(void **state) {
    (void)state;
    eddy_array *valid = booleans((bool[]){true, true, false, true, true}, NULL, 5);
    eddy_array *flags = booleans((bool[]){true, false, true, true, true}, valid, 5);
    assert_gives(flags, EDDY_SUM, "3");
    assert_gives(flags, EDDY_MEAN, "0.75");
    assert_gives(flags, EDDY_MIN, "false");
    assert_gives(flags, EDDY_MAX, "true");

    const char *words[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        words[i] = i % 3 == 0 ? NULL : "middle of the road";
    words[5] = "middle of the roa";
    words[ROWS - 1] = "é";
    eddy_array *text = strings(words, ROWS);
    assert_gives(text, EDDY_MIN, "middle of the roa");
    assert_gives(text, EDDY_MAX, "é");
    assert_gives(strings((const char *[]){"a", ""}, 2), EDDY_MIN, "");
    eddy_scalar *sum = NULL;
    assert_fails(eddy_array_aggregate(&sum, text, EDDY_SUM, NULL, &test_error), EDDY_ETYPE,
                 "numbers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(numbers_match_a_row_loop),
        column_test(only_the_final_total_must_fit),
        column_test(nothing_gives_null),
        column_test(booleans_and_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
