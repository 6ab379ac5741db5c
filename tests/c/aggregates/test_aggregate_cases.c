// Aggregates at the edges, and the work that they are spared.
#include <math.h>

#include "aggregates/columns.h"
#include "eddy/expr.h"
#include "encodings/sequence.h"

// So many rows that a test would never end if they were visited.
#define HUGE_LENGTH ((uint64_t)1 << 50)

static uint64_t decoded_since(void) {
    static uint64_t before;
    uint64_t now = eddy_context_counter(pool.context, EDDY_COUNTER_VALUES_DECODED);
    uint64_t added = now >= before ? now - before : now;
    before = now;
    return added;
}

static void assert_costs(const eddy_array *array, eddy_aggregation aggregation, int64_t expected,
                         uint64_t most_decoded) {
    decoded_since();
    assert_int_equal(number_of(aggregate(array, aggregation)), expected);
    assert_in_range(decoded_since(), 0, most_decoded);
}

static void assert_text(const eddy_scalar *value, const char *expected) {
    char text[200];
    eddy_scalar_format(text, sizeof text, value);
    assert_string_equal(text, expected);
}

static eddy_array *doubles(const double *values, size_t count) {
    return kept(test_primitive(pool.context, EDDY_F64, false, values, count, NULL));
}

static void constants_runs_and_patches_are_not_spelt_out(void **state) {
    (void)state;
    const int64_t many = HUGE_LENGTH;
    eddy_array *sevens = NULL;
    assert_ok(eddy_array_constant(&sevens, row_of(plain_of(TEST_I64, &(uint64_t){7}, 1), 0),
                                  HUGE_LENGTH, &test_error));
    assert_costs(kept(sevens), EDDY_SUM, 7 * many, 0);
    assert_costs(sevens, EDDY_COUNT, many, 0);
    assert_costs(sevens, EDDY_IS_CONSTANT, true, 0);
    assert_costs(sevens, EDDY_LAST, 7, 0);

    eddy_array *runs = runs_over(plain_of(TEST_I64, (uint64_t[]){TEST_NULL, 2, 5}, 3),
                                 (uint64_t[]){10, HUGE_LENGTH, 2 * HUGE_LENGTH});
    assert_costs(runs, EDDY_SUM, 7 * many - 20, 6);
    assert_costs(runs, EDDY_NULL_COUNT, 10, 6);
    assert_costs(runs, EDDY_MIN, 2, 6);
    assert_costs(runs, EDDY_IS_SORTED, true, 6);
    assert_costs(slice_of(runs, 10, HUGE_LENGTH), EDDY_IS_CONSTANT, true, 6);

    eddy_array *sparse = patches_over(TEST_I64, 3, (uint64_t[]){4, 9, HUGE_LENGTH - 1},
                                      (uint64_t[]){100, TEST_NULL, 1}, 3, HUGE_LENGTH);
    assert_costs(sparse, EDDY_SUM, 3 * many + 92, 6);
    assert_costs(sparse, EDDY_NULL_COUNT, 1, 6);
    assert_costs(sparse, EDDY_MAX, 100, 6);
    assert_costs(slice_of(sparse, 10, HUGE_LENGTH - 1), EDDY_IS_CONSTANT, true, 6);

    eddy_array *all = joined(slice_of(runs, HUGE_LENGTH - 1, 2 * HUGE_LENGTH), sparse);
    assert_costs(all, EDDY_SUM, 8 * many + 94, 12);
    assert_costs(all, EDDY_COUNT_DISTINCT, 5, 12);
}

static void sequences_need_only_their_ends(void **state) {
    (void)state;
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I64, false);
    for (int64_t count = 1 << 30; count < (1 << 30) + 2; count++) {
        for (int64_t step = -3; step <= 3; step += 3) {
            eddy_array *array = NULL;
            assert_ok(eddy_sequence_new(&array, pool.context, dtype, 5, step, count, &test_error));
            int64_t last = 5 + step * (count - 1);
            assert_costs(kept(array), EDDY_SUM, (5 + last) * count / 2, 3);
            assert_costs(array, EDDY_MIN, EDDY_MIN(5, last), 3);
            assert_costs(array, EDDY_IS_SORTED, step >= 0, 3);
            assert_costs(array, EDDY_IS_CONSTANT, step == 0, 3);
            eddy_aggregate_options strict = {.strict = true};
            assert_int_equal(number_of(aggregate_with(array, EDDY_IS_SORTED, strict)), step > 0);
        }
    }
}

static void reading_stops_once_the_result_is_known(void **state) {
    (void)state;
    enum {
        ROWS = 100000
    };
    uint64_t *rows = new_rows(ROWS);
    double *prices = eddy_arena_zeroed(&pool, ROWS, sizeof *prices);
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = i * 7 % 30;
        prices[i] = i % 1000 == 1 ? NAN : (double)pick(100000) / 100;
    }
    eddy_array *coded = dictionary_of(TEST_I64, rows, ROWS, 30, false);
    assert_costs(coded, EDDY_MAX, 29, EDDY_BLOCK + 31);
    assert_costs(coded, EDDY_COUNT_DISTINCT, 30, EDDY_BLOCK + 31);
    assert_costs(coded, EDDY_IS_SORTED, false, EDDY_BLOCK + 31);

    for (size_t i = 0; i < ROWS; i++)
        rows[i] = 1000000 + pick(1000);
    eddy_array *packed = NULL;
    assert_ok(eddy_array_compress(&packed, plain_of(TEST_I64, rows, ROWS), NULL, &test_error));
    assert_string_equal(eddy_array_encoding(kept(packed)), "fastlanes.for");
    assert_costs(packed, EDDY_IS_CONSTANT, false, EDDY_BLOCK);
    assert_costs(packed, EDDY_IS_SORTED, false, EDDY_BLOCK);
    assert_costs(packed, EDDY_FIRST, (int64_t)rows[0], EDDY_BLOCK);
    assert_costs(packed, EDDY_LAST, (int64_t)rows[ROWS - 1], EDDY_BLOCK);

    assert_ok(eddy_array_compress(&packed, doubles(prices, ROWS), NULL, &test_error));
    assert_string_equal(eddy_array_encoding(kept(packed)), "vortex.alp");
    assert_costs(packed, EDDY_NAN_COUNT, ROWS / 1000, ROWS / 100);
}

static void nan_is_a_value_unless_it_is_skipped(void **state) {
    (void)state;
    eddy_aggregate_options skip = {.skip_nans = true};
    eddy_array *mixed = doubles((double[]){-0.0, 0.0, 3, NAN, -NAN}, 5);
    assert_true(isnan(aggregate(mixed, EDDY_SUM)->number.f64));
    assert_true(isnan(aggregate(mixed, EDDY_MAX)->number.f64));
    assert_true(signbit(aggregate(mixed, EDDY_MIN)->number.f64));
    assert_text(aggregate(mixed, EDDY_COUNT), "5");
    assert_text(aggregate(mixed, EDDY_NAN_COUNT), "2");
    assert_text(aggregate(mixed, EDDY_COUNT_DISTINCT), "3");
    assert_text(aggregate(mixed, EDDY_IS_SORTED), "true");
    assert_text(aggregate(mixed, EDDY_ALL_NON_NAN), "false");
    assert_text(aggregate(slice_of(mixed, 0, 2), EDDY_IS_CONSTANT), "true");
    assert_text(aggregate_with(mixed, EDDY_SUM, skip), "3.0");
    assert_text(aggregate_with(mixed, EDDY_MEAN, skip), "1.0");
    assert_text(aggregate_with(mixed, EDDY_MAX, skip), "3.0");
    assert_text(aggregate_with(mixed, EDDY_COUNT, skip), "3");

    eddy_array *nans = slice_of(mixed, 3, 5);
    assert_text(aggregate(nans, EDDY_ALL_NAN), "true");
    assert_text(aggregate(nans, EDDY_IS_CONSTANT), "true");
    assert_text(aggregate_with(nans, EDDY_SUM, skip), "0.0");
    assert_text(aggregate_with(nans, EDDY_MEAN, skip), "null");
    assert_text(aggregate_with(nans, EDDY_MIN_MAX, skip), "null");
    eddy_array *with_null =
        kept(test_primitive(pool.context, EDDY_F32, true, (float[]){NAN, NAN}, 2,
                            test_bools(pool.context, (bool[]){true, false}, 2)));
    assert_text(aggregate(with_null, EDDY_ALL_NAN), "false");
    assert_text(aggregate(slice_of(with_null, 1, 2), EDDY_ALL_NON_NAN), "true");
}

static eddy_array *decimals(int precision, const eddy_i256 *values, size_t count) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, pool.context, precision, 2, false, &test_error));
    assert_ok(eddy_dtype_tie(&pool, dtype, &test_error));
    return kept(make_fixed(pool.context, dtype, values, count));
}

static void the_mean_of_decimals_is_truncated(void **state) {
    (void)state;
    eddy_i256 small[] = {eddy_i256_of(-100), eddy_i256_of(-100), eddy_i256_of(0)};
    assert_text(aggregate(decimals(40, small, 3), EDDY_MEAN), "-0.666666");

    // The total takes more than 256 bits.
    eddy_i256 large = eddy_i256_power_of_ten(70);
    eddy_array *many = runs_over(decimals(72, &large, 1), (uint64_t[]){HUGE_LENGTH});
    eddy_i256 mean = aggregate(many, EDDY_MEAN)->number.integer;
    assert_int_equal(eddy_i256_compare(mean, eddy_i256_power_of_ten(74)), 0);
    eddy_scalar *result = NULL;
    assert_fails(eddy_array_aggregate(&result, many, EDDY_SUM, NULL, &test_error), EDDY_EOVERFLOW,
                 "sum");
}

static void assert_bounds(const char *text, uint32_t limit, const char *low, const char *high) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_scalar_bytes(&value, pool.context, eddy_dtype_utf8(false), eddy_bytes_of(text),
                                &test_error));
    eddy_array *array = NULL;
    assert_ok(eddy_array_constant(&array, kept_scalar(value), 2, &test_error));
    eddy_aggregate_options options = {.byte_limit = limit};
    assert_true(eddy_bytes_are(aggregate_with(kept(array), EDDY_BOUNDED_MIN, options)->bytes, low));
    const eddy_scalar *upper = aggregate_with(array, EDDY_BOUNDED_MAX, options);
    assert_true(high == NULL ? upper->is_null : eddy_bytes_are(upper->bytes, high));
}

static void bounds_are_cut_between_characters(void **state) {
    (void)state;
    assert_bounds("abc", 3, "abc", "abc");
    assert_bounds("abcd", 3, "abc", "abd");
    assert_bounds("aéz", 2, "a", "b");
    assert_bounds("aÿz", 3, "aÿ", "aĀ");
    assert_bounds("a\x7fz", 2, "a\x7f", "b");
    assert_bounds("\U0010FFFFz", 4, "\U0010FFFF", NULL);
}

static void pairs_and_filters(void **state) {
    (void)state;
    eddy_array *sides[] = {plain_of(TEST_LIST, (uint64_t[]){1, TEST_NULL, 3, 4}, 4),
                           plain_of(TEST_LIST, (uint64_t[]){1, TEST_NULL, 3, TEST_NULL}, 4)};
    eddy_array *pairs = kept(
        make_table(pool.context,
                   (eddy_array *[]){eddy_array_retain(sides[0]), eddy_array_retain(sides[1])}, 2));
    assert_text(aggregate(pairs, EDDY_ALL_NON_DISTINCT), "false");
    assert_text(aggregate(slice_of(pairs, 0, 3), EDDY_ALL_NON_DISTINCT), "true");

    // Half of the numbers are in the filter, with about 16 bits for each.
    eddy_array *numbers = kept(make_column(pool.context, TEST_I64, rising, 2000));
    eddy_bytes filter = aggregate_with(slice_of(numbers, 0, 1000), EDDY_BLOOM_FILTER,
                                       (eddy_aggregate_options){.bloom_blocks = 64})
                            ->bytes;
    assert_int_equal(filter.size, 64 * 32);
    size_t passed[2] = {0, 0};
    for (size_t i = 0; i < 2000; i++) {
        bool may_hold = false;
        assert_ok(
            eddy_bloom_filter_may_contain(&may_hold, filter, row_of(numbers, i), &test_error));
        passed[i / 1000] += may_hold;
    }
    assert_int_equal(passed[0], 1000);
    assert_in_range(passed[1], 0, 10);
}

// Selects one item from a table whose column is `x`.
static eddy_status select_from(eddy_array **out, eddy_array *column, const char *text) {
    eddy_bytes name = eddy_bytes_of("x");
    eddy_array *table = NULL, *selected = NULL;
    eddy_expr *expr = NULL;
    assert_ok(
        eddy_array_pack(&table, pool.context, &name, &column, 1, column->length, &test_error));
    assert_ok(eddy_expr_parse(&expr, pool.context, text, &test_error));
    eddy_status status = eddy_expr_select(&selected, &name, &expr, 1, kept(table), &test_error);
    eddy_expr_release(expr);
    if (status == EDDY_OK) {
        assert_ok(eddy_array_field(out, kept(selected), 0, &test_error));
        kept(*out);
    }
    return status;
}

static void select_lists_run_in_memory(void **state) {
    (void)state;
    eddy_array *values = plain_of(TEST_I64, (uint64_t[]){4, 4, 9}, 3), *result = NULL;
    assert_ok(select_from(&result, values, "x * 2"));
    assert_int_equal(number_of(row_of(result, 2)), 18);
    assert_ok(select_from(&result, values, "sum(DISTINCT x) * 10 + count(*)"));
    assert_int_equal(result->length, 1);
    assert_int_equal(number_of(row_of(result, 0)), 133);
    assert_fails(select_from(&result, values, "x + sum(x)"), EDDY_EINVAL, "not an aggregate");
    assert_fails(select_from(&result, values, "max(1 / (x - 9))"), EDDY_EDIVISION, "zero");
}

static void bloom_filters_hold_uuids(void **state) {
    (void)state;
    eddy_array *uuids = NULL;
    assert_ok(select_from(&uuids, plain_of(TEST_I64, (uint64_t[]){1, 2, 3}, 3),
                          "('00000000-0000-0000-0000-00000000000' || x)::UUID"));
    eddy_bytes filter = aggregate(slice_of(uuids, 1, 3), EDDY_BLOOM_FILTER)->bytes;
    for (size_t row = 0; row < 3; row++) {
        bool may_hold = false;
        assert_ok(
            eddy_bloom_filter_may_contain(&may_hold, filter, row_of(uuids, row), &test_error));
        assert_int_equal(may_hold, row > 0);
    }
}

static void drop_accumulator(void *accumulator) {
    eddy_accumulator_release(accumulator);
}

static eddy_accumulator *accumulator_for(const eddy_array *values, eddy_aggregation aggregation) {
    eddy_accumulator *made = NULL;
    assert_ok(eddy_accumulator_new(&made, pool.context, values->dtype, aggregation, NULL, 2,
                                   &test_error));
    assert_ok(eddy_arena_defer(&pool, drop_accumulator, made, &test_error));
    return made;
}

static void accumulators_regroup_and_refuse_mistakes(void **state) {
    (void)state;
    eddy_array *values = doubles((double[]){1.5, 4}, 2), *result = NULL;
    eddy_array *swapped = plain_of(TEST_U8, (uint64_t[]){1, 0}, 2);
    eddy_accumulator *sum = accumulator_for(values, EDDY_SUM),
                     *other = accumulator_for(values, EDDY_SUM);
    assert_ok(eddy_accumulator_add(other, values, swapped, &test_error));
    assert_ok(eddy_accumulator_merge(sum, other, swapped, &test_error));
    assert_ok(eddy_accumulator_merge(sum, other, plain_of(TEST_U8, (uint64_t[]){TEST_NULL, 1}, 2),
                                     &test_error));
    assert_ok(eddy_accumulator_finish(&result, sum, &test_error));
    assert_text(row_of(kept(result), 0), "1.5");
    assert_text(row_of(result, 1), "5.5");

    assert_fails(eddy_accumulator_add(sum, swapped, NULL, &test_error), EDDY_ETYPE, "takes f64");
    assert_fails(eddy_accumulator_add(sum, values, values, &test_error), EDDY_ETYPE, "integers");
    assert_fails(eddy_accumulator_add(sum, values, slice_of(swapped, 0, 1), &test_error),
                 EDDY_EINVAL, "groups for 1 rows");
    eddy_accumulator *mean = accumulator_for(values, EDDY_MEAN);
    assert_fails(eddy_accumulator_merge(sum, mean, NULL, &test_error), EDDY_EINVAL, "differ");
    assert_fails(eddy_accumulator_merge(sum, sum, NULL, &test_error), EDDY_EINVAL, "itself");
    assert_ok(eddy_accumulator_partials(&result, sum, &test_error));
    assert_fails(eddy_accumulator_merge_partials(mean, kept(result), NULL, &test_error),
                 EDDY_ECORRUPT, "another type");
    result->buffers[0].data[3] ^= 1;
    assert_fails(eddy_accumulator_merge_partials(other, result, NULL, &test_error), EDDY_ECORRUPT,
                 "damaged");
    assert_fails(
        eddy_accumulator_add(sum, values, plain_of(TEST_I64, (uint64_t[]){0, -2}, 2), &test_error),
        EDDY_EINDEX, "group -2");
    assert_fails(eddy_accumulator_finish(&result, sum, &test_error), EDDY_EINVAL, "cannot be used");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        pool_test(constants_runs_and_patches_are_not_spelt_out),
        pool_test(sequences_need_only_their_ends),
        pool_test(reading_stops_once_the_result_is_known),
        pool_test(nan_is_a_value_unless_it_is_skipped),
        pool_test(the_mean_of_decimals_is_truncated),
        pool_test(bounds_are_cut_between_characters),
        pool_test(pairs_and_filters),
        pool_test(select_lists_run_in_memory),
        pool_test(bloom_filters_hold_uuids),
        pool_test(accumulators_regroup_and_refuse_mistakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
