#include "support/cursor_check.h"

enum {
    ROWS = 3000,
    MOST_VALUES = 20000
};

static uint64_t codes[ROWS];
static uint64_t values[MOST_VALUES];
static uint64_t expected[ROWS];

static test_node dict_node(eddy_array *code_array, eddy_array *value_array) {
    test_node node = {.id = "vortex.dict",
                      .dtype = value_array->dtype,
                      .length = code_array->length,
                      .children = {code_array, value_array}};
    test_put_varint(&node.metadata, 1, value_array->length);
    test_put_varint(&node.metadata, 2, code_array->dtype->lane);
    if (!code_array->dtype->is_nullable) // Older files have no such field.
        test_put_varint(&node.metadata, 3, false);
    return node;
}

static eddy_array *make_dict(eddy_array *code_array, eddy_array *value_array) {
    test_node node = dict_node(code_array, value_array);
    return test_array(code_array->context, &node);
}

static void fill_model(size_t value_count, bool null_codes, bool null_values) {
    uint64_t seed = value_count;
    for (size_t i = 0; i < value_count; i++)
        values[i] = null_values && i % 7 == 3 ? TEST_NULL : test_random(&seed) % 300;
    for (size_t i = 0; i < ROWS; i++) {
        codes[i] = null_codes && i % 11 == 0 ? TEST_NULL : test_random(&seed) % value_count;
        expected[i] = codes[i] == TEST_NULL ? TEST_NULL : values[codes[i]];
    }
}

static eddy_array *model_dict(eddy_context *context, eddy_ptype ptype, test_shape shape,
                              size_t value_count) {
    return make_dict(test_with_garbage(context, ptype, codes, ROWS, UINT64_MAX - 1),
                     test_shaped(context, shape, values, value_count));
}

static void reads_every_shape(void **state) {
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        for (int nulls = 0; nulls < 4; nulls++) {
            size_t value_count = nulls == 3 ? MOST_VALUES : 100;
            fill_model(value_count, nulls & 1, nulls & 2);
            test_expect_rows(model_dict(*state, EDDY_U16, shape, value_count), shape, expected);
        }
    }
}

static void reads_every_type_of_code(void **state) {
    fill_model(120, true, true);
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++)
        test_expect_rows(model_dict(*state, ptype, TEST_I64, 120), TEST_I64, expected);
}

static void keeps_integers_of_every_size(void **state) {
    const int64_t extremes[] = {-128, 128, -32769, INT32_MAX, (int64_t)INT32_MIN - 1, INT64_MIN};
    for (size_t i = 0; i < EDDY_COUNT_OF(extremes); i++) {
        const uint64_t pair[] = {5, (uint64_t)extremes[i]};
        const uint64_t both[] = {0, 1};
        test_expect_rows(make_dict(test_integers(*state, EDDY_U8, false, both, 2, NULL),
                                   test_shaped(*state, TEST_I64, pair, 2)),
                         TEST_I64, pair);
    }
}

static void takes_codes_that_are_coded_or_constant(void **state) {
    fill_model(100, true, true);
    uint64_t identity[100];
    for (size_t i = 0; i < 100; i++)
        identity[i] = i;
    eddy_array *coded = make_dict(test_with_garbage(*state, EDDY_U8, codes, ROWS, 200),
                                  test_with_garbage(*state, EDDY_I64, identity, 100, 0));
    test_expect_rows(make_dict(coded, test_shaped(*state, TEST_STRING, values, 100)), TEST_STRING,
                     expected);

    for (uint64_t code = 2; code <= 3; code++) { // A valid value, and a null one.
        test_message scalar = test_integer_scalar(code, true);
        test_node constant = {.id = "vortex.constant",
                              .dtype = eddy_dtype_primitive(EDDY_I16, false),
                              .length = ROWS,
                              .buffers = {test_message_bytes(&scalar)},
                              .buffer_count = 1};
        for (size_t i = 0; i < ROWS; i++)
            expected[i] = values[code];
        test_expect_rows(
            make_dict(test_array(*state, &constant), test_shaped(*state, TEST_STRING, values, 100)),
            TEST_STRING, expected);
    }
}

static void an_empty_dictionary_suits_only_nulls(void **state) {
    for (size_t i = 0; i < ROWS; i++)
        codes[i] = TEST_NULL;
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++)
        test_expect_rows(model_dict(*state, EDDY_U8, shape, 0), shape, codes);
    codes[2000] = 0;
    assert_fails(test_read_in_order(model_dict(*state, EDDY_U8, TEST_I64, 0)), EDDY_ECORRUPT,
                 "code 0 is outside a dictionary of 0 values");
}

static void a_bad_code_fails_only_where_it_is_wanted(void **state) {
    fill_model(300, false, false);
    for (size_t i = 0; i < ROWS; i++)
        codes[i] %= 128;
    codes[5] = (uint64_t)-2; // As a byte it would be in range.
    eddy_array *array = model_dict(*state, EDDY_I8, TEST_STRING, 300);
    eddy_block_bits demand = EDDY_ALL_BITS;
    eddy_bit_put(demand.words, 5, false);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    assert_ok(test_probe_read(&probe, (eddy_rows){.count = 100, .demand = demand.words}));
    assert_int_equal(probe.vector.form, EDDY_FORM_CODED);
    assert_true(eddy_vector_slot(&probe.vector, 5) < 128);
    test_probe_close(&probe);
    assert_fails(test_read_in_order(array), EDDY_ECORRUPT, "code -2 is outside");
}

static eddy_counters work_for(const eddy_array *array, const eddy_predicate *predicate,
                              eddy_rows rows) {
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, predicate));
    for (int i = 0; i < 3; i++)
        assert_ok(test_probe_read(&probe, rows));
    test_probe_close(&probe);
    return probe.reader.counters;
}

static void does_no_needless_work(void **state) {
    fill_model(MOST_VALUES, false, true);
    eddy_array *array = model_dict(*state, EDDY_U16, TEST_I64, MOST_VALUES);
    const uint64_t indices[] = {7, 2900};
    eddy_rows few = {.indices = indices, .count = 2};
    eddy_rows block = {.count = EDDY_BLOCK};
    assert_in_range(work_for(array, NULL, few).of[EDDY_COUNTER_VALUES_DECODED], 1, 12);
    assert_int_equal(work_for(array, NULL, block).of[EDDY_COUNTER_VALUES_DECODED],
                     MOST_VALUES + 3 * EDDY_BLOCK);
    assert_true(work_for(array, &EDDY_IS_VALID, block).of[EDDY_COUNTER_VALUES_DECODED] <=
                3 * EDDY_BLOCK);
    eddy_predicate none = test_between(1000, 2000);
    assert_int_equal(work_for(array, &none, block).of[EDDY_COUNTER_VALUES_TESTED], MOST_VALUES);
    eddy_array_release(array);
}

static void refuses_nullable_codes_under_a_dtype_that_is_not(void **state) {
    const uint64_t zero = 0;
    test_node node = dict_node(test_with_garbage(*state, EDDY_U8, &zero, 1, 0),
                               test_integers(*state, EDDY_I32, false, &zero, 1, NULL));
    test_put_varint(&node.metadata, 3, true);
    eddy_array *array = NULL;
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "codes are nullable");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_every_shape),
        context_test(reads_every_type_of_code),
        context_test(keeps_integers_of_every_size),
        context_test(takes_codes_that_are_coded_or_constant),
        context_test(an_empty_dictionary_suits_only_nulls),
        context_test(a_bad_code_fails_only_where_it_is_wanted),
        context_test(does_no_needless_work),
        context_test(refuses_nullable_codes_under_a_dtype_that_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
