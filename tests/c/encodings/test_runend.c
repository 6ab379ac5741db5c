#include "support/cursor_check.h"

enum {
    MOST_ROWS = 40000
};

static uint64_t ends[MOST_ROWS];
static uint64_t values[MOST_ROWS];
static uint64_t expected[2 * MOST_ROWS];

// Makes runs of 1 to `longest` rows that cover `row_count` or more, and returns how many.
static size_t fill_model(size_t row_count, size_t longest, bool with_nulls) {
    uint64_t seed = longest;
    size_t run = 0;
    for (size_t row = 0; row < row_count; run++) {
        ends[run] = row + 1 + test_random(&seed) % longest;
        values[run] = with_nulls && run % 5 == 1 ? TEST_NULL : test_random(&seed) % 200;
        while (row < ends[run])
            expected[row++] = values[run];
    }
    return run;
}

static test_node runend_node(eddy_ptype ptype, eddy_array *value_array, uint64_t offset,
                             uint64_t length) {
    size_t runs = value_array->length;
    eddy_array *end_array = test_integers(value_array->context, ptype, false, ends, runs, NULL);
    test_node node = {.id = "vortex.runend",
                      .dtype = value_array->dtype,
                      .length = length,
                      .children = {end_array, value_array}};
    test_put_varint(&node.metadata, 1, ptype);
    test_put_varint(&node.metadata, 2, runs);
    test_put_varint(&node.metadata, 3, offset);
    return node;
}

static eddy_array *make_runend(eddy_ptype ptype, eddy_array *value_array, uint64_t offset,
                               uint64_t length) {
    test_node node = runend_node(ptype, value_array, offset, length);
    return test_array(value_array->context, &node);
}

static void reads_every_shape_and_length_of_run(void **state) {
    const size_t longest[] = {1, 7, 100, 2500};
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(longest); i++) {
            size_t runs = fill_model(6000, longest[i], (i + shape) % 2);
            size_t offset = i == 0 ? 0 : ends[0]; // The first run may be used up.
            eddy_array *array =
                make_runend((eddy_ptype)(EDDY_U16 + i % 3),
                            test_shaped(*state, shape, values, runs), offset, 6000 - offset);
            test_expect_rows(array, shape, expected + offset);
        }
    }
}

static void finds_rows_among_very_uneven_runs(void **state) {
    size_t runs = fill_model(9000, 1, true);
    ends[runs - 1] = MOST_ROWS;
    for (size_t row = 9000; row < MOST_ROWS; row++)
        expected[row] = values[runs - 1];
    eddy_array *array =
        make_runend(EDDY_U32, test_shaped(*state, TEST_I64, values, runs), 0, MOST_ROWS);
    test_expect_rows(array, TEST_I64, expected);
}

// The rows are more than one window of bits, and its runs are fewer than a page of ends.
static void tests_many_blocks_at_a_time(void **state) {
    size_t runs = fill_model(MOST_ROWS, 150, true);
    eddy_array *array =
        make_runend(EDDY_U32, test_shaped(*state, TEST_U8, values, runs), 9, MOST_ROWS - 9);
    test_expect_rows(array, TEST_U8, expected + 9);
}

static void reads_rows_past_32_bits(void **state) {
    size_t runs = fill_model(3000, 9, false);
    uint64_t offset = ((uint64_t)1 << 32) - 1500;
    for (size_t i = 0; i < runs; i++)
        ends[i] += offset;
    eddy_array *array =
        make_runend(EDDY_U64, test_shaped(*state, TEST_I64, values, runs), offset, 3000);
    test_expect_rows(array, TEST_I64, expected);
}

// Each run's value is the entry of a dictionary with the same number.
static eddy_array *coded_values(eddy_context *context, test_shape shape, size_t runs) {
    uint64_t identity[200];
    for (size_t i = 0; i < 200; i++)
        identity[i] = i;
    eddy_array *entries = test_shaped(context, shape, identity, 200);
    test_node node = {
        .id = "vortex.dict",
        .dtype = entries->dtype,
        .length = runs,
        .children = {test_with_garbage(context, EDDY_U32, values, runs, 999), entries}};
    test_put_varint(&node.metadata, 1, 200);
    test_put_varint(&node.metadata, 2, EDDY_U32);
    return test_array(context, &node);
}

static void expands_coded_values(void **state) {
    size_t runs = fill_model(3000, 7, true);
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++)
        test_expect_rows(make_runend(EDDY_U16, coded_values(*state, shape, runs), 0, 3000), shape,
                         expected);
}

static void demands_only_wanted_runs(void **state) {
    size_t runs = fill_model(1000, 7, false);
    values[20] = 500; // Outside the dictionary.
    eddy_array *array = make_runend(EDDY_U16, coded_values(*state, TEST_I64, runs), 0, 1000);
    eddy_block_bits demand = EDDY_ALL_BITS;
    eddy_bits_fill(demand.words, ends[19], ends[20], false);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = 1000, .demand = demand.words}));
    assert_fails(test_probe_read(&probe, (eddy_rows){.start = ends[19], .count = 1}), EDDY_ECORRUPT,
                 "code 500");
    test_probe_close(&probe);
    eddy_array_release(array);
}

static void a_block_within_a_run_is_constant(void **state) {
    ends[0] = 2000;
    ends[1] = 5000;
    const uint64_t odd[] = {1, 3};
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        eddy_array *array = make_runend(EDDY_U16, test_shaped(*state, shape, odd, 2), 0, 5000);
        test_probe probe;
        assert_ok(test_probe_open(&probe, array, NULL));
        assert_ok(test_probe_read(&probe, (eddy_rows){.start = 976, .count = EDDY_BLOCK}));
        assert_int_equal(probe.vector.form, EDDY_FORM_CONSTANT);
        assert_ok(test_probe_read(&probe, (eddy_rows){.start = 977, .count = EDDY_BLOCK}));
        assert_int_equal(probe.vector.form == EDDY_FORM_CONSTANT, shape == TEST_BOOL);
        test_probe_close(&probe);
        eddy_array_release(array);
    }
}

static void a_gather_reads_few_ends_and_a_test_runs_once_a_run(void **state) {
    size_t runs = fill_model(MOST_ROWS, 2, false);
    eddy_array *array =
        make_runend(EDDY_U32, test_shaped(*state, TEST_I64, values, runs), 0, MOST_ROWS);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    assert_ok(
        test_probe_read(&probe, (eddy_rows){.indices = (uint64_t[]){31000, 900}, .count = 2}));
    assert_true(probe.reader.counters.of[EDDY_COUNTER_VALUES_DECODED] < runs / 5);
    test_probe_close(&probe);

    eddy_predicate predicate = test_between(5, 50);
    assert_ok(test_probe_open(&probe, array, &predicate));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = ends[300]}));
    assert_int_equal(probe.reader.counters.of[EDDY_COUNTER_VALUES_TESTED], 301);
    test_probe_close(&probe);
    eddy_array_release(array);
}

static void refuses_damage(void **state) {
    const size_t repeated[] = {1, 700, 1024};
    for (size_t i = 0; i < 2 * EDDY_COUNT_OF(repeated); i++) {
        size_t runs = fill_model(5000, 3, false);
        ends[repeated[i / 2]] = ends[repeated[i / 2] - 1];
        eddy_array *array = make_runend(i % 2 ? EDDY_U32 : EDDY_U64,
                                        test_shaped(*state, TEST_I64, values, runs), 0, 5000);
        assert_fails(test_read_in_order(array), EDDY_ECORRUPT, "do not ascend");
    }
    size_t runs = fill_model(2048, 1, false);
    for (size_t missing = 0; missing < 2; missing++) {
        eddy_array *short_values = test_shaped(*state, TEST_I64, values, runs - missing);
        assert_fails(test_read_in_order(make_runend(EDDY_U16, short_values, 0, 2049)),
                     EDDY_ECORRUPT, "end before row");
    }

    eddy_array *array = NULL;
    test_node node = runend_node(EDDY_I32, test_shaped(*state, TEST_I64, values, 5), 0, 5);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "not unsigned");
    node = runend_node(EDDY_U8, test_shaped(*state, TEST_I64, values, 0), 0, 5);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "no runs");
    node = runend_node(EDDY_U8, test_shaped(*state, TEST_I64, values, 5), UINT64_MAX, 5);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "too large");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_every_shape_and_length_of_run),
        context_test(finds_rows_among_very_uneven_runs),
        context_test(tests_many_blocks_at_a_time),
        context_test(reads_rows_past_32_bits),
        context_test(expands_coded_values),
        context_test(demands_only_wanted_runs),
        context_test(a_block_within_a_run_is_constant),
        context_test(a_gather_reads_few_ends_and_a_test_runs_once_a_run),
        context_test(refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
