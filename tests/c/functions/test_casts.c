#include <stdlib.h>

#include "functions/cast.h"
#include "functions/columns.h"
#include "types/number_text.h"

static eddy_array *cast(const eddy_array *array, const eddy_dtype *dtype, bool is_sql) {
    eddy_array *result = NULL;
    assert_ok(
        (is_sql ? eddy_array_cast_rounding : eddy_array_cast)(&result, array, dtype, &test_error));
    assert_true(eddy_dtype_equal(result->dtype, dtype));
    return kept(result);
}

// A digit at a time.
static eddy_status rescale(eddy_i256 *value, const eddy_dtype *from, const eddy_dtype *to,
                           bool is_sql) {
    bool fails = false;
    eddy_i256 digit = {{0}};
    for (int scale = from->scale; scale < to->scale; scale++)
        fails |= eddy_i256_multiply(value, *value, eddy_i256_of(10));
    for (int scale = from->scale; scale > to->scale; scale--) {
        *value = eddy_i256_divide(*value, eddy_i256_of(10), &digit);
        fails |= !is_sql && to->kind == EDDY_KIND_DECIMAL && digit.limbs[0] != 0;
    }
    if (is_sql)
        eddy_i256_add(value, *value, eddy_i256_of(eddy_i256_low(digit) / 5));
    return fails || !dtype_can_hold(to, *value) ? EDDY_EOVERFLOW : EDDY_OK;
}

static eddy_status cast_row(eddy_number *value, const eddy_dtype *from, const eddy_dtype *to,
                            bool is_sql) {
    if (!eddy_dtype_is_float(from) && !eddy_dtype_is_float(to))
        return rescale(&value->integer, from, to, is_sql);
    char text[EDDY_DECIMAL_TEXT_SIZE + 1] = {0};
    if (!eddy_dtype_is_float(from))
        eddy_format_decimal(text, value->integer, from->scale);
    double number = eddy_dtype_is_float(from) ? as_double(from->lane, *value) : strtod(text, NULL);
    if (!eddy_dtype_is_float(to)) {
        *value = integer(isfinite(number) ? (is_sql ? llrint(number) : (long long)number) : 0);
        return isfinite(number) && dtype_can_hold(to, value->integer) ? EDDY_OK : EDDY_EOVERFLOW;
    }
    *value = floating(to->lane, number);
    if (to->lane == EDDY_LANE_F32 && eddy_dtype_is_integer(from))
        value->f32 = strtof(text, NULL);
    bool overflows = is_sql && isfinite(number) && isinf(as_double(to->lane, *value));
    return overflows ? EDDY_EOVERFLOW : EDDY_OK;
}

static void numbers_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 700; round++) {
        const eddy_dtype *from = random_dtype(false);
        const eddy_dtype *to = random_dtype(false);
        bool is_sql = round % 2 == 0;
        if (eddy_dtype_is_float(from) && to->kind == EDDY_KIND_DECIMAL)
            to = primitive((eddy_ptype)pick(EDDY_F64 + 1));
        if (from->kind == EDDY_KIND_DECIMAL && eddy_dtype_is_float(to) && !is_sql)
            to = primitive(EDDY_F64);
        sample *column = random_sample(from);
        outcome *expected = new_outcome();
        for (size_t i = 0; i < ROWS; i++) {
            expected->valid[i] = column->valid[i];
            expected->values[i] = column->values[i];
            if (column->valid[i])
                expected->statuses[i] = cast_row(&expected->values[i], from, to, is_sql);
        }
        assert_outcome(cast(column->array, to, is_sql), expected);
        eddy_arena_reset(&pool);
    }
}

#define TEXT(...)                                                                                  \
    strings((const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static eddy_array *sql(const eddy_array *array, const eddy_dtype *dtype) {
    return cast(array, dtype, true);
}

static void assert_text(const eddy_array *array, const char *expected) {
    assert_reads(sql(array, eddy_dtype_utf8(true)), expected);
}

static void assert_computing_fails(const eddy_array *array, eddy_status status, const char *text) {
    eddy_array *plain = NULL;
    assert_fails(eddy_array_compute(&plain, array, EDDY_STRINGS_VIEW, &test_error), status, text);
}

// The expected values in this test and the next are DuckDB's.
static void sql_converts_numbers_and_text(void **state) {
    (void)state;
    const eddy_dtype *flag = eddy_dtype_bool(true);
    eddy_array *text = TEXT("2.5", " -12 ", "0.125", "0", NULL, "1e3");
    eddy_array *doubles = sql(text, primitive(EDDY_F64));
    assert_text(doubles, "2.5|-12.0|0.125|0.0|null|1000.0");
    assert_text(sql(text, primitive(EDDY_I32)), "3|-12|0|0|null|1000");
    assert_text(sql(doubles, primitive(EDDY_I32)), "2|-12|0|0|null|1000");
    assert_text(sql(doubles, decimal(6, 2)), "2.50|-12.00|0.13|0.00|null|1000.00");
    assert_text(sql(doubles, flag), "true|true|true|false|null|true");
    assert_text(sql(sql(TEXT("yes", "FALSE", "t"), flag), decimal(2, 1)), "1.0|0.0|1.0");
    assert_text(sql(sql(TEXT("-1e30"), primitive(EDDY_F64)), decimal(38, 0)),
                "-1000000000000000019884624838656");
    assert_computing_fails(sql(TEXT("1", "one"), primitive(EDDY_I32)), EDDY_EINVAL, "not a number");
    assert_computing_fails(sql(TEXT("maybe"), flag), EDDY_EINVAL, "not a boolean");
    assert_computing_fails(sql(text, primitive(EDDY_I8)), EDDY_EOVERFLOW, "does not fit");
}

static void sql_converts_times(void **state) {
    (void)state;
    eddy_array *moments = sql(TEXT("2020-01-01 00:00:00.9996", "1960-01-01 23:00:00.25"),
                              temporal(EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS));
    assert_text(sql(moments, temporal(EDDY_TEMPORAL_TIMESTAMP, EDDY_MILLISECONDS)),
                "2020-01-01 00:00:01|1960-01-01 23:00:00.25");
    assert_text(sql(moments, temporal(EDDY_TEMPORAL_DATE, EDDY_DAYS)), "2020-01-01|1960-01-01");
    assert_text(sql(moments, temporal(EDDY_TEMPORAL_TIME, EDDY_MICROSECONDS)),
                "00:00:00.9996|23:00:00.25");
    assert_computing_fails(sql(TEXT("2023-02-29"), temporal(EDDY_TEMPORAL_DATE, EDDY_DAYS)),
                           EDDY_EINVAL, "not a date");
}

static void long_text_outlives_its_block(void **state) {
    (void)state;
    static eddy_number values[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        values[i] = integer(INT64_MAX - i);
    eddy_array *column = numbers(primitive(EDDY_I64), EDDY_LANE_I64, values, NULL, ROWS);
    eddy_array *text = computed(sql(column, eddy_dtype_utf8(true)));
    for (size_t i = 0; i < ROWS; i++) {
        char expected[32];
        snprintf(expected, sizeof expected, "%zu", (size_t)INT64_MAX - i);
        assert_true(eddy_bytes_are(row_of(text, i)->bytes, expected));
    }
}

static void dates_become_finer(void **state) {
    (void)state;
    const eddy_dtype *nanoseconds = temporal(EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS);
    for (int i = 0; i < 2; i++) {
        const eddy_dtype *date = temporal(EDDY_TEMPORAL_DATE, i ? EDDY_DAYS : EDDY_MILLISECONDS);
        assert_text(cast(sql(TEXT("1999-12-31", NULL), date), nanoseconds, false),
                    "1999-12-31 00:00:00|null");
        assert_computing_fails(cast(sql(TEXT("9999-12-31", NULL), date), nanoseconds, false),
                               EDDY_EOVERFLOW, "does not fit");
    }
}

static void only_wanted_nulls_fail_a_non_nullable_cast(void **state) {
    (void)state;
    eddy_number values[] = {integer(1), integer(2), integer(3)};
    eddy_array *column =
        numbers(primitive(EDDY_I32), EDDY_LANE_I32, values, (bool[]){true, true, false}, 3);
    eddy_array *strict = cast(column, eddy_dtype_primitive(EDDY_I8, false), false), *part = NULL;
    assert_computing_fails(strict, EDDY_EINVAL, "null");
    assert_ok(eddy_array_slice(&part, strict, 0, 2, &test_error));
    assert_reads(kept(part), "1|2");
    eddy_array *guard = booleans((bool[]){true, false, false}, NULL, 3);
    assert_ok(eddy_array_case_when(&part, &guard, &strict, 1, NULL, &test_error));
    assert_reads(kept(part), "1|null|null");
}

static void a_test_of_a_non_nullable_cast_finds_its_nulls(void **state) {
    (void)state;
    eddy_number values[] = {integer(1), integer(2), integer(3)};
    eddy_array *column =
        numbers(primitive(EDDY_I32), EDDY_LANE_I32, values, (bool[]){true, true, false}, 3);
    eddy_array *strict = cast(column, eddy_dtype_primitive(EDDY_I32, false), false);
    eddy_array *is_large = NULL, *part = NULL;
    assert_ok(eddy_array_compare(&is_large, strict, EDDY_GREATER, repeated(row_of(strict, 0), 3),
                                 &test_error));
    assert_computing_fails(kept(is_large), EDDY_EINVAL, "non-nullable type i32");
    assert_ok(eddy_array_slice(&part, is_large, 0, 2, &test_error));
    assert_reads(kept(part), "false|true");

    // With no null to find there is nothing left of it to run.
    column = numbers(primitive(EDDY_I32), EDDY_LANE_I32, values, NULL, 3);
    strict = cast(column, eddy_dtype_primitive(EDDY_I32, false), false);
    assert_string_equal(eddy_array_encoding(strict), "vortex.primitive");
}

static void constants_fold_unless_they_fail(void **state) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_scalar_int(&value, *state, primitive(EDDY_I32), 300, &test_error));
    eddy_array *constant = repeated(kept_scalar(value), 2);
    eddy_array *folded = cast(constant, eddy_dtype_with_nullable(decimal(5, 2), false), false);
    assert_string_equal(eddy_array_encoding(folded), "vortex.constant");
    assert_reads(folded, "300.00|300.00");
    assert_computing_fails(cast(constant, primitive(EDDY_U8), false), EDDY_EOVERFLOW, "cast");
}

static void the_array_cast_refuses_what_only_sql_allows(void **state) {
    (void)state;
    const eddy_dtype *moment = temporal(EDDY_TEMPORAL_TIMESTAMP, EDDY_MICROSECONDS);
    const eddy_dtype *pairs[][2] = {
        {primitive(EDDY_I32), eddy_dtype_bool(true)},
        {primitive(EDDY_I32), eddy_dtype_utf8(true)},
        {primitive(EDDY_F64), decimal(9, 2)},
        {eddy_dtype_utf8(true), eddy_dtype_binary(true)},
        {moment, temporal(EDDY_TEMPORAL_TIMESTAMP, EDDY_SECONDS)},
        {moment, primitive(EDDY_I64)},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(pairs); i++) {
        eddy_array *result = NULL;
        assert_fails(
            eddy_array_cast(&result, sql(TEXT("1"), pairs[i][0]), pairs[i][1], &test_error),
            EDDY_ETYPE, "cannot cast");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(numbers_match_a_row_loop),
        column_test(sql_converts_numbers_and_text),
        column_test(sql_converts_times),
        column_test(long_text_outlives_its_block),
        column_test(dates_become_finer),
        column_test(only_wanted_nulls_fail_a_non_nullable_cast),
        column_test(a_test_of_a_non_nullable_cast_finds_its_nulls),
        column_test(constants_fold_unless_they_fail),
        column_test(the_array_cast_refuses_what_only_sql_allows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
