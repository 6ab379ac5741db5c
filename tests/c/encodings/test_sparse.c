#include "eddy/aggregate.h"
#include "support/cursor_check.h"

enum {
    ROWS = 4000,
    PATCHES = 60
};

static uint64_t indices[PATCHES];
static uint64_t values[PATCHES];
static uint64_t expected[ROWS];

// The patches leave the rows from 2,400 on alone, but for the last.
static void fill_model(uint64_t fill, bool null_patches, uint64_t offset) {
    uint64_t seed = 1;
    for (size_t i = 0; i < ROWS; i++)
        expected[i] = fill;
    for (size_t i = 0; i < PATCHES; i++) {
        size_t row = i + 1 < PATCHES ? 40 * i + test_random(&seed) % 40 : ROWS - 1;
        indices[i] = row + offset;
        values[i] = null_patches && i % 3 == 0 ? TEST_NULL : test_random(&seed) % 200;
        expected[row] = values[i];
    }
}

static eddy_array *make_sparse(eddy_context *context, test_shape shape, uint64_t fill,
                               uint64_t offset, size_t count) {
    test_message patches = {0};
    test_put_varint(&patches, 1, count);
    test_put_varint(&patches, 2, offset);
    test_put_varint(&patches, 3, EDDY_U16);
    test_message scalar = test_shaped_scalar(shape, fill);
    eddy_array *value_array = test_shaped(context, shape, values, count);
    test_node node = {
        .id = "vortex.sparse",
        .dtype = value_array->dtype,
        .length = ROWS,
        .buffers = {test_message_bytes(&scalar)},
        .buffer_count = 1,
        .children = {test_integers(context, EDDY_U16, false, indices, count, NULL), value_array}};
    test_put_bytes(&node.metadata, 1, patches.bytes, patches.size);
    return test_array(context, &node);
}

static void reads_every_shape_with_nulls_on_either_side(void **state) {
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        for (int nulls = 0; nulls < 4; nulls++) {
            uint64_t fill = nulls & 1 ? TEST_NULL : 31;
            uint64_t offset = nulls & 2 ? 16384 : 0;
            fill_model(fill, nulls & 2, offset);
            eddy_array *array = make_sparse(*state, shape, fill, offset, PATCHES);
            assert_int_equal(array->validity_kind, nulls ? EDDY_VALIDITY_ARRAY : EDDY_ALL_VALID);
            test_expect_rows(array, shape, expected);
        }
    }
}

static void a_block_without_patches_is_constant(void **state) {
    fill_model(31, false, 0);
    eddy_array *array = make_sparse(*state, TEST_I64, 31, 0, PATCHES);
    eddy_predicate predicate = test_between(5, 50);
    for (int is_test = 0; is_test < 2; is_test++) {
        test_probe probe;
        assert_ok(test_probe_open(&probe, array, is_test ? &predicate : NULL));
        assert_ok(test_probe_read(&probe, (eddy_rows){.count = EDDY_BLOCK}));
        assert_ok(test_probe_read(&probe, (eddy_rows){.start = 2500, .count = EDDY_BLOCK}));
        assert_int_equal(probe.vector.form, EDDY_FORM_CONSTANT);
        assert_true(probe.reader.counters.of[EDDY_COUNTER_VALUES_TESTED] <= PATCHES + 1);
        test_probe_close(&probe);
    }
    eddy_array_release(array);
}

static void aggregates_the_fill_when_there_are_no_patches(void **state) {
    eddy_array *array = make_sparse(*state, TEST_I64, 31, 16384, 0);
    eddy_scalar *sum = NULL;
    assert_ok(eddy_array_aggregate(&sum, array, EDDY_SUM, NULL, &test_error));
    assert_int_equal(eddy_scalar_as_int(sum), 31 * ROWS);
    eddy_scalar_release(sum);
    eddy_array_release(array);
}

static void refuses_patches_out_of_place(void **state) {
    fill_model(31, false, 0);
    indices[PATCHES - 1] = ROWS;
    assert_fails(test_read_in_order(make_sparse(*state, TEST_STRING, 31, 0, PATCHES)),
                 EDDY_ECORRUPT, "patch");
    fill_model(31, false, 0);
    indices[9] = indices[7];
    assert_fails(test_read_in_order(make_sparse(*state, TEST_I64, 31, 0, PATCHES)), EDDY_ECORRUPT,
                 "patch");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_every_shape_with_nulls_on_either_side),
        context_test(a_block_without_patches_is_constant),
        context_test(aggregates_the_fill_when_there_are_no_patches),
        context_test(refuses_patches_out_of_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
