// Dynamic bounds, on arrays and in scans, and the work that scans of aggregates are spared.
#include "aggregates/columns.h"

enum {
    ROWS = 1 << 20,
    ZONE = 8192
};

static eddy_scalar *integer(int64_t value) {
    eddy_scalar *scalar = NULL;
    assert_ok(eddy_scalar_int(&scalar, pool.context, eddy_dtype_primitive(EDDY_I64, false), value,
                              &test_error));
    return kept_scalar(scalar);
}

static void drop_bound(void *bound) {
    eddy_dynamic_bound_release(bound);
}

static eddy_dynamic_bound *new_bound(void) {
    eddy_dynamic_bound *bound = NULL;
    assert_ok(eddy_dynamic_bound_new(&bound, pool.context, integer(0)->dtype, &test_error));
    assert_ok(eddy_arena_defer(&pool, drop_bound, bound, &test_error));
    return bound;
}

// `expected` has 't', 'f' or 'n' for each row.
static void assert_truths(const eddy_array *array, const char *expected) {
    for (size_t i = 0; expected[i] != '\0'; i++) {
        const eddy_scalar *row = row_of(array, i);
        assert_int_equal(row->is_null ? 'n' : "ft"[number_of(row)], expected[i]);
    }
    assert_int_equal(number_of(aggregate(array, EDDY_NULL_COUNT)), strchr(expected, 'n') != NULL);
}

static void an_array_follows_the_bound(void **state) {
    (void)state;
    static const char *const AGAINST_TWO[] = {"ftfn", "tftn", "tffn", "ttfn", "fftn", "fttn"};
    eddy_array *values = runs_of(TEST_I64, (uint64_t[]){1, 2, 3, TEST_NULL}, 4), *array = NULL;
    eddy_dynamic_bound *bound = new_bound();
    for (eddy_comparison comparison = 0; comparison <= EDDY_GREATER_EQUAL; comparison++) {
        bool otherwise = comparison % 2;
        assert_ok(
            eddy_array_compare_dynamic(&array, values, comparison, bound, otherwise, &test_error));
        assert_truths(kept(array), otherwise ? "tttt" : "ffff");
        assert_ok(eddy_dynamic_bound_set(bound, integer(2), &test_error));
        assert_truths(array, AGAINST_TWO[comparison]);
        assert_ok(eddy_dynamic_bound_set(bound, NULL, &test_error));
    }
    assert_null(eddy_dynamic_bound_get(bound));
    eddy_array *text = plain_of(TEST_STRING, (uint64_t[]){1}, 1);
    assert_fails(eddy_dynamic_bound_set(bound, row_of(text, 0), &test_error), EDDY_ETYPE, "utf8");
    assert_fails(eddy_array_compare_dynamic(&array, text, EDDY_LESS, bound, true, &test_error),
                 EDDY_ETYPE, "utf8");
}

static uint64_t falling(uint64_t row) {
    return row == ROWS - 5 ? TEST_NULL : 4 * (ROWS - row) + scrambled(row) % 4;
}

static uint64_t steps(uint64_t row) {
    return scrambled(row / 500) % 1000;
}

// Column c0 falls, but for one late null, and c1 has runs.
static written bytes;

static eddy_file *open_table(void) {
    if (bytes.data == NULL) {
        eddy_array *columns[] = {make_column(pool.context, TEST_I64, falling, ROWS),
                                 make_column(pool.context, TEST_I64, steps, ROWS)};
        bytes =
            write_table(kept(make_table(pool.context, columns, 2)), (eddy_writer_options){0}, ROWS);
    }
    return open_written(pool.context, bytes);
}

static eddy_expr *above(const eddy_dynamic_bound *bound, bool otherwise, bool or_null) {
    eddy_expr *column = NULL, *tests[2] = {NULL, NULL}, *either = NULL;
    assert_ok(eddy_expr_parse(&column, pool.context, "c0", &test_error));
    assert_ok(
        eddy_expr_compare_dynamic(&tests[0], column, EDDY_GREATER, bound, otherwise, &test_error));
    eddy_expr_release(column);
    if (!or_null)
        return tests[0];
    assert_ok(eddy_expr_parse(&tests[1], pool.context, "c0 IS NULL", &test_error));
    assert_ok(eddy_expr_call(&either, "or", tests, 2, &test_error));
    eddy_expr_release(tests[0]);
    eddy_expr_release(tests[1]);
    return either;
}

// Releases `filter`.
static eddy_scan *start_scan(eddy_expr *filter, eddy_scan_options options) {
    eddy_file *file = open_table();
    options.struct_size = sizeof options;
    options.filter = filter;
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
    eddy_expr_release(filter);
    eddy_file_release(file);
    return scan;
}

static const eddy_array *next_batch(eddy_scan *scan) {
    eddy_array *batch = NULL;
    assert_ok(eddy_scan_next(&batch, scan, &test_error));
    return batch != NULL ? kept(batch) : NULL;
}

static uint64_t rows_left(eddy_scan *scan) {
    uint64_t count = 0;
    for (const eddy_array *batch = next_batch(scan); batch != NULL; batch = next_batch(scan))
        count += batch->length;
    return count;
}

static void tightening_skips_the_zones_that_are_left(void **state) {
    (void)state;
    for (int round = 0; round < 4; round++) {
        bool or_null = round % 2, prunes = round < 2;
        eddy_dynamic_bound *bound = new_bound();
        eddy_scan *scan = start_scan(above(bound, true, or_null),
                                     (eddy_scan_options){.select = "c0", .no_pruning = !prunes});
        uint64_t first = next_batch(scan)->length;
        assert_in_range(first, ZONE, ROWS / 4);
        uint64_t decoded = eddy_scan_counter(scan, EDDY_COUNTER_VALUES_DECODED);
        uint64_t segments = eddy_scan_counter(scan, EDDY_COUNTER_SEGMENTS_READ);
        assert_ok(
            eddy_dynamic_bound_set(bound, integer((int64_t)falling(first + 10)), &test_error));
        assert_int_equal(rows_left(scan), 10 + or_null);
        uint64_t skipped = eddy_scan_counter(scan, EDDY_COUNTER_ZONES_SKIPPED);
        if (prunes) {
            assert_true(skipped >= (ROWS - first) / ZONE - 1);
            assert_in_range(eddy_scan_counter(scan, EDDY_COUNTER_SEGMENTS_READ) - segments, 0, 3);
            assert_in_range(eddy_scan_counter(scan, EDDY_COUNTER_VALUES_DECODED) - decoded, 0,
                            3 * ZONE);
        } else {
            assert_int_equal(skipped, 0);
        }
        eddy_scan_release(scan);
    }
}

static void without_a_value_the_default_decides(void **state) {
    (void)state;
    for (int otherwise = 0; otherwise < 2; otherwise++) {
        eddy_scan *scan =
            start_scan(above(new_bound(), otherwise, false), (eddy_scan_options){.select = "c1"});
        assert_int_equal(rows_left(scan), otherwise ? ROWS : 0);
        assert_int_equal(eddy_scan_counter(scan, EDDY_COUNTER_SEGMENTS_READ) > 0, otherwise);
        eddy_scan_release(scan);
    }
}

// The bound rises while helpers work ahead, so they may give rows below it, but lose none above.
static void threads_lose_no_row_above_the_last_bound(void **state) {
    (void)state;
    eddy_dynamic_bound *bound = new_bound();
    eddy_scan *scan =
        start_scan(above(bound, true, false), (eddy_scan_options){.select = "c0", .threads = 3});
    uint64_t seen = 0;
    int64_t limit = 0;
    for (const eddy_array *batch = next_batch(scan); batch != NULL; batch = next_batch(scan)) {
        assert_int_equal(number_of(row_of(batch->children[0], 0)), falling(seen));
        seen += batch->length;
        limit = EDDY_MIN(limit + ROWS, (int64_t)falling(ROWS / 2));
        assert_ok(eddy_dynamic_bound_set(bound, integer(limit), &test_error));
    }
    assert_in_range(seen, ROWS / 2, ROWS);
    eddy_scan_release(scan);
}

static void scans_reduce_runs_under_a_filter(void **state) {
    (void)state;
    uint64_t deleted[] = {5, 700, ROWS - 1};
    int64_t total = 0, count = 0, greatest = 0;
    for (uint64_t row = 0; row < ROWS - 1; row++) {
        if (row != 5 && row != 700 && steps(row) < 600) {
            total += (int64_t)steps(row);
            greatest = EDDY_MAX(greatest, (int64_t)steps(row));
            count++;
        }
    }
    eddy_expr *sum = NULL;
    assert_ok(eddy_expr_parse(&sum, pool.context, "sum(c1) - count(*)", &test_error));
    eddy_named_expr output = {eddy_bytes_of("rest"), sum};
    eddy_scan *scan = start_scan(NULL, (eddy_scan_options){.select = "max(c1)",
                                                           .where = "c1 < 600",
                                                           .deleted_rows = deleted,
                                                           .deleted_row_count = 3,
                                                           .outputs = &output,
                                                           .output_count = 1,
                                                           .has_outputs = true});
    eddy_expr_release(sum);
    const eddy_array *batch = next_batch(scan);
    assert_true(eddy_bytes_are(batch->dtype->fields[1].name, "rest"));
    assert_int_equal(number_of(row_of(batch->children[0], 0)), greatest);
    assert_int_equal(number_of(row_of(batch->children[1], 0)), total - count);
    assert_in_range(eddy_scan_counter(scan, EDDY_COUNTER_VALUES_DECODED), 1, ROWS / 50);
    eddy_scan_release(scan);

    scan = start_scan(NULL, (eddy_scan_options){.select = "first(c0), is_sorted(c0)"});
    assert_int_equal(number_of(row_of(next_batch(scan)->children[0], 0)), falling(0));
    assert_in_range(eddy_scan_counter(scan, EDDY_COUNTER_VALUES_DECODED), 1, 2 * ZONE);
    eddy_scan_release(scan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        pool_test(an_array_follows_the_bound),
        pool_test(tightening_skips_the_zones_that_are_left),
        pool_test(without_a_value_the_default_decides),
        pool_test(threads_lose_no_row_above_the_last_bound),
        pool_test(scans_reduce_runs_under_a_filter),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(bytes.data);
    return failures;
}
