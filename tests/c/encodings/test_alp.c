// Both ALP encodings.
#include <stdio.h>
#include <stdlib.h>

#include "support/number_check.h"

static test_numbers numbers;
static uint64_t seed = 1;

// The bits of `integer * 10^f * 10^-e`, with the factors as the C library reads them.
static uint64_t decode(int64_t integer, int e, int f, bool is_single) {
    char up[16];
    char down[16];
    assert_true(snprintf(up, sizeof up, "1e%d", f) > 0);
    assert_true(snprintf(down, sizeof down, "1e-%d", e) > 0);
    if (is_single)
        return eddy_load_u32(&(float){(float)integer * strtof(up, NULL) * strtof(down, NULL)});
    return eddy_load_u64(&(double){(double)integer * strtod(up, NULL) * strtod(down, NULL)});
}

static test_node alp_node(eddy_context *context, bool is_single, int e, int f) {
    static uint64_t integers[TEST_ROWS];
    uint64_t choice = test_random(&seed);
    bool has_nulls = choice & 1;
    eddy_ptype wide = is_single ? EDDY_I32 : EDDY_I64;
    // Wide integers lose bits as floats, so that many decode alike.
    eddy_ptype stored = choice & 2 ? wide : EDDY_I16;
    for (size_t i = 0; i < TEST_ROWS; i++) {
        integers[i] = test_wrap(i % 2 ? integers[i - 1] + 1 : test_random(&seed), stored);
        numbers.values[i] = decode((int64_t)integers[i], e, f, is_single);
    }
    eddy_array *validity = test_choose_nulls(context, &numbers, has_nulls, &seed);
    test_node child = {
        .id = "vortex.widen",
        .dtype = eddy_dtype_primitive(wide, has_nulls),
        .length = TEST_ROWS,
        .children = {test_integers(context, stored, has_nulls, integers, TEST_ROWS, validity)},
    };
    test_put_varint(&child.metadata, 1, stored);
    test_node node = {
        .id = "vortex.alp",
        .dtype = eddy_dtype_primitive(is_single ? EDDY_F32 : EDDY_F64, has_nulls),
        .length = TEST_ROWS,
        .children = {test_array(context, &child)},
    };
    test_put_varint(&node.metadata, 1, (uint64_t)e);
    test_put_varint(&node.metadata, 2, (uint64_t)f);
    if (choice & 4)
        test_add_patches(&node, context, &numbers, 3, 1, &seed);
    return node;
}

static void decodes_and_tests_with_every_exponent(void **state) {
    for (int is_single = 0; is_single < 2; is_single++) {
        int greatest = is_single ? 10 : 18;
        for (int e = 0; e <= greatest; e++) {
            test_node node = alp_node(*state, is_single, e, e / 2);
            test_check_numbers(test_array(*state, &node), &numbers);
            node = alp_node(*state, is_single, greatest, e);
            test_check_numbers(test_array(*state, &node), &numbers);
        }
        eddy_array *array = NULL;
        test_node node = alp_node(*state, is_single, greatest + 1, 0);
        assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "exponent");
    }
}

static void decodes_the_entries_of_a_dictionary(void **state) {
    enum {
        ENTRIES = 1500
    };
    static uint64_t entries[ENTRIES];
    static uint64_t codes[TEST_ROWS];
    for (int is_single = 0; is_single < 2; is_single++) {
        eddy_ptype ptype = is_single ? EDDY_I32 : EDDY_I64;
        for (size_t i = 0; i < ENTRIES; i++)
            entries[i] = test_wrap(test_random(&seed), EDDY_I16);
        for (size_t i = 0; i < TEST_ROWS; i++) {
            codes[i] = test_random(&seed) % ENTRIES;
            numbers.values[i] = decode((int64_t)entries[codes[i]], 3, 1, is_single);
        }
        eddy_array *validity = test_choose_nulls(*state, &numbers, true, &seed);
        test_node child = {
            .id = "vortex.dict",
            .dtype = eddy_dtype_primitive(ptype, true),
            .length = TEST_ROWS,
            .children = {test_integers(*state, EDDY_U16, true, codes, TEST_ROWS, validity),
                         test_integers(*state, ptype, true, entries, ENTRIES, NULL)},
        };
        test_put_varint(&child.metadata, 1, ENTRIES);
        test_put_varint(&child.metadata, 2, EDDY_U16);
        test_node node = {
            .id = "vortex.alp",
            .dtype = eddy_dtype_primitive(is_single ? EDDY_F32 : EDDY_F64, true),
            .length = TEST_ROWS,
            .children = {test_array(*state, &child)},
        };
        test_put_varint(&node.metadata, 1, 3);
        test_put_varint(&node.metadata, 2, 1);
        test_add_patches(&node, *state, &numbers, 3, 1, &seed);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
}

static test_node alprd_node(eddy_context *context, bool is_single, bool has_patches,
                            bool has_nulls) {
    static const uint16_t DICTIONARY[] = {0x4041, 5, 0xc0ff};
    static uint64_t codes[TEST_ROWS];
    static uint64_t right[TEST_ROWS];
    unsigned width = is_single ? 16 : 48;
    eddy_array *validity = test_choose_nulls(context, &numbers, has_nulls, &seed);
    for (size_t i = 0; i < TEST_ROWS; i++) {
        codes[i] = numbers.valid[i] ? test_random(&seed) % 3 : 999;
        numbers.values[i] = DICTIONARY[codes[i] % 3];
    }
    test_node node = {
        .id = "vortex.alprd",
        .dtype = eddy_dtype_primitive(EDDY_U16, has_nulls), // For the patches.
        .length = TEST_ROWS,
    };
    test_put_varint(&node.metadata, 1, width);
    test_put_varint(&node.metadata, 2, 3);
    test_put_bytes(&node.metadata, 3, "\xc1\x80\x01\x05\xff\x81\x03", 7);
    test_put_varint(&node.metadata, 4, EDDY_U16);
    if (has_patches)
        test_add_patches(&node, context, &numbers, 5, 2, &seed);
    for (size_t i = 0; i < TEST_ROWS; i++) {
        right[i] = test_random(&seed) & eddy_low_bits(width);
        numbers.values[i] = numbers.values[i] << width | right[i];
    }
    node.dtype = eddy_dtype_primitive(is_single ? EDDY_F32 : EDDY_F64, has_nulls);
    node.children[0] = test_integers(context, EDDY_U16, has_nulls, codes, TEST_ROWS, validity);
    node.children[1] =
        test_integers(context, is_single ? EDDY_U32 : EDDY_U64, false, right, TEST_ROWS, NULL);
    return node;
}

static void joins_left_and_right_parts(void **state) {
    for (unsigned choice = 0; choice < 8; choice++) {
        test_node node = alprd_node(*state, choice & 1, choice & 2, choice & 4);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
}

static void refuses_a_damaged_dictionary(void **state) {
    static const struct {
        uint32_t field;
        uint64_t value;
        const char *message;
    } CASES[] = {{1, 32, "no room"}, {2, 9, "more than 8"}, {2, 4, "missing"}, {4, 5, "unsigned"}};
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        eddy_array *array = NULL;
        test_node node = alprd_node(*state, true, false, false);
        test_put_varint(&node.metadata, CASES[i].field, CASES[i].value);
        assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, CASES[i].message);
    }
    test_node node = alprd_node(*state, true, true, true);
    test_put_varint(&node.metadata, 2, 2);
    assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT,
                 "past its dictionary");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(decodes_and_tests_with_every_exponent),
        context_test(decodes_the_entries_of_a_dictionary),
        context_test(joins_left_and_right_parts),
        context_test(refuses_a_damaged_dictionary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
