#include "functions/columns.h"

static bool passes(eddy_comparison comparison, int order) {
    bool outcomes[] = {order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0};
    return outcomes[comparison];
}

static eddy_array *compare(const eddy_array *left, eddy_comparison comparison,
                           const eddy_array *right) {
    eddy_array *result = NULL;
    assert_ok(eddy_array_compare(&result, left, comparison, right, &test_error));
    return kept(result);
}

static void numbers_match_a_row_loop(void **state) {
    (void)state;
    for (int round = 0; round < 600; round++) {
        const eddy_dtype *dtype =
            round % 25 == 0 ? temporal(EDDY_TEMPORAL_DATE, EDDY_DAYS) : random_dtype(false);
        sample *left = random_sample(dtype), *right = random_sample(dtype);
        outcome *expected = new_outcome();
        for (size_t i = 0; i < ROWS; i++) {
            int order = order_of(dtype->lane, left->values[i], right->values[i]);
            expected->valid[i] = left->valid[i] && right->valid[i];
            expected->values[i] = integer(passes(round % 6, order));
        }
        assert_rows(compare(left->array, round % 6, right->array), expected);
        eddy_arena_reset(&pool);
    }
}

static void text_matches_strcmp(void **state) {
    (void)state;
    static const char *const WORDS[] = {
        "",  "a", "ab", "abcd", "abcde", "abcdefghijkl", "é", "abcdefghijklm", "abcdefghijkln",
        NULL};
    for (int round = 0; round < 18; round++) {
        const char *words[2][ROWS];
        eddy_array *sides[2];
        for (int side = 0; side < 2; side++) {
            bool is_constant = round / 6 == side;
            for (size_t i = 0; i < ROWS; i++)
                words[side][i] = WORDS[is_constant ? (size_t)round % 9 : pick(10)];
            sides[side] = strings(words[side], ROWS);
            if (is_constant)
                sides[side] = repeated(row_of(sides[side], 0), ROWS);
        }
        outcome *expected = new_outcome();
        for (size_t i = 0; i < ROWS; i++) {
            expected->valid[i] = words[0][i] != NULL && words[1][i] != NULL;
            if (expected->valid[i])
                expected->values[i] = integer(passes(round % 6, strcmp(words[0][i], words[1][i])));
        }
        assert_rows(compare(sides[0], round % 6, sides[1]), expected);
    }
}

static void false_is_below_true(void **state) {
    (void)state;
    eddy_array *left = booleans((bool[]){false, false, true, true}, NULL, 4);
    eddy_array *right = booleans((bool[]){false, true, false, true}, NULL, 4);
    assert_reads(compare(left, EDDY_EQUAL, right), "true|false|false|true");
    assert_reads(compare(left, EDDY_LESS, right), "false|true|false|false");
    assert_reads(compare(left, EDDY_GREATER_EQUAL, right), "true|false|true|true");
    assert_reads(compare(repeated(row_of(right, 1), 4), EDDY_GREATER, left),
                 "true|true|false|false");
}

static eddy_array *one_two_null(void) {
    eddy_number values[] = {integer(1), integer(2), integer(1)};
    return numbers(primitive(EDDY_I32), EDDY_LANE_I32, values, (bool[]){true, true, false}, 3);
}

static void between_is_three_valued(void **state) {
    (void)state;
    eddy_array *column = one_two_null(), *result = NULL;
    eddy_array *one = repeated(row_of(column, 0), 3), *null = repeated(row_of(column, 2), 3);
    assert_ok(eddy_array_between(&result, column, one, one, EDDY_OPEN_NEITHER, &test_error));
    assert_reads(kept(result), "true|false|null");
    assert_ok(eddy_array_between(&result, column, null, one, EDDY_OPEN_NEITHER, &test_error));
    assert_reads(kept(result), "null|false|null");
}

static eddy_array *in_list(const eddy_array *array, eddy_scalar *const *items, size_t count) {
    eddy_array *result = NULL;
    assert_ok(eddy_array_in_list(&result, array, items, count, &test_error));
    return kept(result);
}

static void in_follows_sql_on_nulls(void **state) {
    (void)state;
    eddy_array *column = one_two_null();
    eddy_scalar *items[] = {row_of(column, 2), row_of(column, 0)};
    assert_reads(in_list(column, items, 2), "true|null|null");
    assert_reads(in_list(column, items + 1, 1), "true|false|null");
    assert_reads(in_list(column, NULL, 0), "false|false|null");
    assert_reads(in_list(repeated(items[1], 2), items + 1, 1), "true|true");
}

static void in_takes_ten_thousand_decimals(void **state) {
    enum {
        ITEMS = 10000
    };
    static eddy_scalar *items[ITEMS];
    const eddy_dtype *dtype = decimal(20, 2);
    for (int i = 0; i < ITEMS; i++) {
        assert_ok(eddy_scalar_int(&items[i], *state, dtype, 3 * (ITEMS - i), &test_error));
        kept_scalar(items[i]);
    }
    outcome *expected = new_outcome();
    static eddy_number values[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t value = pick(4 * ITEMS);
        values[i] = integer(value);
        expected->valid[i] = true;
        expected->values[i] = integer(value % 3 == 0 && value > 0 && value <= 3 * ITEMS);
    }
    assert_rows(in_list(numbers(dtype, EDDY_LANE_I64, values, NULL, ROWS), items, ITEMS), expected);
}

static void like_takes_a_constant_or_a_column(void **state) {
    (void)state;
    eddy_array *text = strings((const char *[]){"50%", "50 x", "é", NULL}, 4), *result = NULL;
    eddy_array *patterns = strings((const char *[]){"%\\%", "5_", "_", "%"}, 4);
    assert_ok(eddy_array_like(&result, text, patterns, 0, &test_error));
    assert_reads(kept(result), "true|false|true|null");
    assert_ok(eddy_array_like(&result, text, repeated(row_of(patterns, 0), 4), 0, &test_error));
    assert_reads(kept(result), "true|false|false|null");
    assert_ok(eddy_array_like(&result, repeated(row_of(text, 0), 4), patterns, 0, &test_error));
    assert_reads(kept(result), "true|false|false|true");
}

static void wrong_types_are_refused(void **state) {
    eddy_array *column = one_two_null(), *text = strings((const char *[]){"a", "b", "c"}, 3);
    eddy_array *result = NULL, *rows = NULL;
    eddy_scalar *item = row_of(text, 0);
    eddy_bytes name = eddy_bytes_of("a");
    assert_ok(eddy_array_pack(&rows, *state, &name, &column, 1, 3, &test_error));
    assert_fails(eddy_array_compare(&result, kept(rows), EDDY_LESS, text, &test_error), EDDY_ETYPE,
                 "cannot compare");
    assert_fails(eddy_array_compare(&result, column, EDDY_LESS, text, &test_error), EDDY_ETYPE,
                 "cannot compare");
    assert_fails(eddy_array_in_list(&result, column, &item, 1, &test_error), EDDY_ETYPE,
                 "cannot compare");
    assert_fails(eddy_array_like(&result, column, text, 0, &test_error), EDDY_ETYPE, "needs text");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(numbers_match_a_row_loop),
        column_test(text_matches_strcmp),
        column_test(false_is_below_true),
        column_test(between_is_three_valued),
        column_test(in_follows_sql_on_nulls),
        column_test(in_takes_ten_thousand_decimals),
        column_test(like_takes_a_constant_or_a_column),
        column_test(wrong_types_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
