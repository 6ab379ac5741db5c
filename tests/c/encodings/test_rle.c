#include "support/cursor_check.h"

enum {
    BLOCKS = 4,
    POSITIONS = BLOCKS * EDDY_BLOCK,
    FIRST_START = 17, // As after slicing.
    LONE_BLOCK = 2    // It owns one value, so its indices mean nothing.
};

static uint64_t values[POSITIONS];
static size_t value_count;
static uint64_t indices[POSITIONS];
static uint64_t starts[BLOCKS];
static uint64_t expected[POSITIONS];

static void fill_model(bool with_nulls) {
    uint64_t seed = 1;
    value_count = 0;
    for (size_t i = 0; i < POSITIONS; i++) {
        size_t block = i / EDDY_BLOCK;
        if (i % EDDY_BLOCK == 0)
            starts[block] = FIRST_START + value_count;
        if (i % EDDY_BLOCK == 0 || (block != LONE_BLOCK && test_random(&seed) % 8 == 0))
            values[value_count++] = test_random(&seed) % 200;
        indices[i] = block == LONE_BLOCK ? 9 : FIRST_START + value_count - 1 - starts[block];
        expected[i] = values[value_count - 1];
        if (with_nulls && test_random(&seed) % 6 == 0)
            indices[i] = expected[i] = TEST_NULL;
    }
}

static test_node rle_node(eddy_context *context, eddy_ptype ptype, eddy_ptype index_ptype,
                          uint64_t offset, uint64_t length) {
    test_node node = {
        .id = "fastlanes.rle",
        .dtype = eddy_dtype_primitive(ptype, true),
        .length = length,
        .children = {test_integers(context, ptype, false, values, value_count, NULL),
                     test_with_garbage(context, index_ptype, indices, POSITIONS, UINT16_MAX),
                     test_integers(context, EDDY_U32, false, starts, BLOCKS, NULL)}};
    const uint64_t fields[] = {value_count, POSITIONS, index_ptype, BLOCKS, EDDY_U32, offset};
    for (uint32_t i = 0; i < EDDY_COUNT_OF(fields); i++)
        if (fields[i] != 0)
            test_put_varint(&node.metadata, i + 1, fields[i]);
    return node;
}

static void reads_in_and_out_of_phase(void **state) {
    for (int variant = 0; variant < 8; variant++) {
        fill_model(variant & 1);
        uint64_t offset = variant & 2 ? 1000 : 0;
        bool is_wide = variant & 4;
        test_node node = rle_node(*state, is_wide ? EDDY_I64 : EDDY_U8,
                                  is_wide ? EDDY_U16 : EDDY_U8, offset, POSITIONS - offset - 5);
        test_expect_rows(test_array(*state, &node), is_wide ? TEST_I64 : TEST_U8,
                         expected + offset);
    }
}

static void reads_the_form_of_0_53(void **state) {
    fill_model(true);
    static bool valid[POSITIONS];
    for (size_t i = 0; i < POSITIONS; i++)
        valid[i] = expected[i] != TEST_NULL;
    test_node node = {.id = "fastlanes.rle",
                      .dtype = eddy_dtype_primitive(EDDY_I64, true),
                      .length = POSITIONS - 5,
                      .children = {test_shaped(*state, TEST_I64, values, value_count),
                                   test_integers(*state, EDDY_U16, false, indices, POSITIONS, NULL),
                                   test_integers(*state, EDDY_U64, false, starts, BLOCKS, NULL),
                                   test_bools(*state, valid, POSITIONS - 5)}};
    test_put_varint(&node.metadata, 1, value_count);
    test_put_varint(&node.metadata, 2, POSITIONS);
    test_put_varint(&node.metadata, 3, BLOCKS);
    test_expect_rows(test_array(*state, &node), TEST_I64, expected);
}

static void refuses_damage(void **state) {
    fill_model(false);
    indices[5] = starts[1] - starts[0];
    test_node node = rle_node(*state, EDDY_I64, EDDY_U16, 0, POSITIONS);
    eddy_array *array = test_array(*state, &node);
    test_probe probe;
    assert_ok(test_probe_open(&probe, array, NULL));
    assert_fails(test_probe_read(&probe, (eddy_rows){.indices = (uint64_t[]){5}, .count = 1}),
                 EDDY_ECORRUPT, "outside its block");
    test_probe_close(&probe);
    assert_fails(test_read_in_order(array), EDDY_ECORRUPT, "outside its block");

    fill_model(false);
    starts[3] = FIRST_START + value_count + 1;
    node = rle_node(*state, EDDY_I64, EDDY_U16, 0, POSITIONS);
    assert_fails(test_read_in_order(test_array(*state, &node)), EDDY_ECORRUPT,
                 "outside its values");

    node = rle_node(*state, EDDY_I64, EDDY_U16, 1, POSITIONS);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "rows lie outside");
    node = rle_node(*state, EDDY_I64, EDDY_U32, 0, POSITIONS);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "not u8 or u16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_in_and_out_of_phase),
        context_test(reads_the_form_of_0_53),
        context_test(refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
