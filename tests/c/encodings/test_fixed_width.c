// The plain fixed-width encodings, and those that pass on a child's values unchanged.
#include "support/number_check.h"

static test_numbers numbers;
static uint64_t seed = 1;

static eddy_array *random_numbers(eddy_context *context, eddy_ptype ptype, bool has_nulls) {
    eddy_ptype bits = ptype > EDDY_I64 ? (eddy_ptype)eddy_lane_log2((eddy_lane)ptype) : ptype;
    for (size_t i = 0; i < TEST_ROWS; i++)
        numbers.values[i] = test_wrap(test_random(&seed), bits);
    eddy_array *validity = test_choose_nulls(context, &numbers, has_nulls, &seed);
    return test_integers(context, ptype, has_nulls, numbers.values, TEST_ROWS, validity);
}

static test_node node_of(const char *id, const eddy_dtype *dtype, eddy_array *child) {
    return (test_node){.id = id, .dtype = dtype, .length = TEST_ROWS, .children = {child}};
}

static void reads_primitives(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_F64; ptype++) {
        test_check_numbers(random_numbers(*state, ptype, false), &numbers);
        test_check_numbers(random_numbers(*state, ptype, true), &numbers);
    }
}

static void reads_bits_at_any_offset_and_bytes(void **state) {
    static uint8_t bytes[TEST_ROWS];
    for (size_t offset = 0; offset <= 8; offset++) {
        bool is_bytes = offset == 8;
        bool has_nulls = offset % 4 == 0;
        test_random_bytes(bytes, sizeof bytes, &seed);
        for (size_t i = 0; i < TEST_ROWS; i++) {
            bytes[i] &= is_bytes ? 0x42 : 0xff;
            numbers.values[i] = bytes[i] != 0;
        }
        for (size_t i = 0; !is_bytes && i < TEST_ROWS; i++)
            numbers.values[i] = eddy_bit_get(bytes, offset + i);
        test_node node =
            node_of(is_bytes ? "vortex.bytebool" : "vortex.bool", eddy_dtype_bool(has_nulls),
                    test_choose_nulls(*state, &numbers, has_nulls, &seed));
        node.buffers[node.buffer_count++] =
            (eddy_bytes){bytes, is_bytes ? TEST_ROWS : (offset + TEST_ROWS + 7) / 8};
        if (!is_bytes)
            test_put_varint(&node.metadata, 1, offset);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
}

static void reads_decimals_of_every_storage(void **state) {
    static uint8_t bytes[32 * TEST_ROWS];
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, *state, 40, 2, true, &test_error));
    for (unsigned log2 = 0; log2 < 6; log2++) {
        for (size_t i = 0; i < TEST_ROWS; i++) {
            numbers.values[i] = test_wrap(test_random(&seed), EDDY_I8 + EDDY_MIN(log2, 3));
            eddy_i256 wide = eddy_i256_of((int64_t)numbers.values[i]);
            memcpy(bytes + (i << log2), &wide, (size_t)1 << log2);
        }
        test_node node =
            node_of("vortex.decimal", dtype, test_choose_nulls(*state, &numbers, true, &seed));
        node.buffers[node.buffer_count++] = (eddy_bytes){bytes, (size_t)TEST_ROWS << log2};
        test_put_varint(&node.metadata, 1, log2);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
    eddy_dtype_release(dtype);
}

static void reads_nulls(void **state) {
    test_node node = node_of("vortex.null", eddy_dtype_null(), NULL);
    eddy_array *array = test_array(*state, &node);
    assert_int_equal(array->validity_kind, EDDY_ALL_INVALID);
    memset(&numbers, 0, sizeof numbers);
    test_check_numbers(array, &numbers);
}

static void passes_on_a_child(void **state) {
    test_node node = node_of("vortex.masked", eddy_dtype_primitive(EDDY_F64, true),
                             random_numbers(*state, EDDY_F64, false));
    node.children[1] = test_choose_nulls(*state, &numbers, true, &seed);
    test_check_numbers(test_array(*state, &node), &numbers);

    node = node_of("vortex.widen", eddy_dtype_primitive(EDDY_I64, true),
                   random_numbers(*state, EDDY_I8, true));
    test_put_varint(&node.metadata, 1, EDDY_I8);
    test_check_numbers(test_array(*state, &node), &numbers);

    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_temporal(&dtype, *state, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true,
                                  &test_error));
    node = node_of("vortex.ext", dtype, random_numbers(*state, EDDY_I32, true));
    test_check_numbers(test_array(*state, &node), &numbers);
    eddy_dtype_release(dtype);

    assert_ok(eddy_dtype_decimal(&dtype, *state, 15, 2, true, &test_error));
    node = node_of("vortex.decimal_byte_parts", dtype, random_numbers(*state, EDDY_I16, true));
    test_put_varint(&node.metadata, 1, EDDY_I16);
    test_check_numbers(test_array(*state, &node), &numbers);
    eddy_dtype_release(dtype);
}

static void joins_the_parts_of_wide_decimals(void **state) {
    eddy_context *context = *state;
    for (size_t lower = 1; lower <= 3; lower++) {
        const eddy_dtype *dtype = NULL;
        assert_ok(eddy_dtype_decimal(&dtype, context, lower == 1 ? 38 : 76, 0, false, &test_error));
        test_node node = {.id = "vortex.decimal_byte_parts.v2", .dtype = dtype, .length = 2};
        node.children[0] = test_primitive(context, EDDY_I8, false, (int8_t[]){-2, 3}, 2, NULL);
        for (size_t i = 1; i <= lower; i++)
            node.children[i] =
                test_integers(context, EDDY_U8, false, (uint64_t[]){200 + i, i}, 2, NULL);
        test_put_varint(&node.metadata, 1, EDDY_I8);
        test_put_bytes(&node.metadata, 2, "\0\0\0", lower);
        eddy_array *array = test_array(context, &node);

        eddy_reader reader = {.context = context, .isa = context->isa};
        eddy_binding binding = {.reader = &reader, .arena = {.context = context}};
        eddy_vector all;
        assert_ok(eddy_array_read_all(&all, array, NULL, EDDY_LANE_I256, &binding, &test_error));
        static const int64_t EXPECTED[3][8] = {
            {201, -2, -1, -1, 1, 3, 0, 0},
            {202, 201, -2, -1, 2, 1, 3, 0},
            {203, 202, 201, -2, 3, 2, 1, 3},
        };
        assert_memory_equal(all.data, EXPECTED[lower - 1], sizeof EXPECTED[0]);
        eddy_arena_reset(&binding.arena);
        eddy_array_release(array);
        eddy_dtype_release(dtype);
    }
}

static void refuses_damage(void **state) {
    static const uint8_t BYTES[TEST_ROWS / 8];
    const eddy_dtype *decimal = NULL;
    assert_ok(eddy_dtype_decimal(&decimal, *state, 5, 0, false, &test_error));
    const eddy_dtype *i16 = eddy_dtype_primitive(EDDY_I16, false);
    const struct {
        const char *id;
        const eddy_dtype *dtype;
        bool has_child; // Otherwise it has a buffer.
        uint64_t field;
        const char *message;
    } cases[] = {
        {"vortex.bool", eddy_dtype_bool(false), false, 0, "fewer bits"},
        {"vortex.bool", eddy_dtype_bool(false), false, 8, "offset"},
        {"vortex.bytebool", eddy_dtype_bool(false), false, 0, "312 bytes"},
        {"vortex.primitive", i16, false, 0, "312 bytes"},
        {"vortex.primitive", i16, false, 1, "metadata"},
        {"vortex.primitive", decimal, false, 0, "decimal"},
        {"vortex.decimal", decimal, false, 6, "storage type"},
        {"vortex.null", i16, false, 0, "i16"},
        {"vortex.masked", i16, true, 0, "i16"},
        {"vortex.ext", i16, true, 0, "i16"},
        {"vortex.widen", i16, true, EDDY_I32, "narrower"},
        {"vortex.widen", i16, true, EDDY_U8, "narrower"},
        {"vortex.decimal_byte_parts", decimal, true, EDDY_U16, "signed"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(cases); i++) {
        test_node node = node_of(cases[i].id, cases[i].dtype, NULL);
        if (cases[i].has_child)
            node.children[0] = random_numbers(*state, EDDY_I16, false);
        else
            node.buffers[node.buffer_count++] = (eddy_bytes){BYTES, sizeof BYTES};
        if (cases[i].field != 0)
            test_put_varint(&node.metadata, 1, cases[i].field);
        eddy_array *array = NULL;
        assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, cases[i].message);
    }
    eddy_dtype_release(decimal);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_primitives),
        context_test(reads_bits_at_any_offset_and_bytes),
        context_test(reads_decimals_of_every_storage),
        context_test(reads_nulls),
        context_test(passes_on_a_child),
        context_test(joins_the_parts_of_wide_decimals),
        context_test(refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
