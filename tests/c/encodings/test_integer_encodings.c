// Sequences, timestamps in parts, and the encodings that work block by block.
#include "array/constant.h"
#include "engine/run.h"
#include "support/fastlanes.h"
#include "support/number_check.h"

enum {
    MOST_STORED = 4 * EDDY_BLOCK
};

static test_numbers numbers;
static uint64_t seed = 1;

static test_node node_of(const char *id, eddy_ptype ptype, bool nullable) {
    return (test_node){
        .id = id, .dtype = eddy_dtype_primitive(ptype, nullable), .length = TEST_ROWS};
}

static eddy_array *random_child(eddy_context *context, eddy_ptype ptype, bool has_nulls) {
    for (size_t i = 0; i < TEST_ROWS; i++)
        numbers.values[i] = test_wrap(test_random(&seed), ptype);
    eddy_array *validity = test_choose_nulls(context, &numbers, has_nulls, &seed);
    return test_integers(context, ptype, has_nulls, numbers.values, TEST_ROWS, validity);
}

static test_node sequence_node(eddy_ptype ptype, test_message first, int64_t step) {
    test_node node = node_of("vortex.sequence", ptype, false);
    test_message step_scalar = test_integer_scalar((uint64_t)step, true);
    test_put_bytes(&node.metadata, 1, first.bytes, first.size);
    test_put_bytes(&node.metadata, 2, step_scalar.bytes, step_scalar.size);
    return node;
}

static void reads_sequences(void **state) {
    static const struct {
        eddy_ptype ptype;
        bool is_first_signed;
        uint64_t first;
        int64_t step;
    } CASES[] = {
        {EDDY_I32, true, 0, 1},
        {EDDY_U8, false, 200, 0},
        {EDDY_I16, true, 30000, -25},
        {EDDY_U16, false, 65535, -7},
        {EDDY_U64, false, UINT64_MAX, -7000000000000000},
        {EDDY_I64, true, (uint64_t)INT64_MIN, 7000000000000000},
        {EDDY_I16, false, 30000, 3}, // Unsigned, as it was under an old frame of reference.
    };
    test_choose_nulls(*state, &numbers, false, &seed);
    for (size_t trial = 0; trial < 4 * EDDY_COUNT_OF(CASES); trial++) {
        size_t k = trial / 4;
        for (size_t i = 0; i < TEST_ROWS; i++)
            numbers.values[i] = test_wrap(CASES[k].first + i * CASES[k].step, CASES[k].ptype);
        test_message first = test_integer_scalar(CASES[k].first, CASES[k].is_first_signed);
        test_node node = sequence_node(CASES[k].ptype, first, CASES[k].step);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
    eddy_array *array = NULL;
    test_node node = sequence_node(EDDY_U8, test_integer_scalar(0, false), 1);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "do not fit u8");
    node = sequence_node(EDDY_U8, (test_message){0}, 0);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "not an integer");
}

static eddy_array *constant_part(eddy_context *context, eddy_ptype ptype, int64_t value) {
    eddy_scalar *scalar = NULL;
    const eddy_dtype *dtype = eddy_dtype_primitive(ptype, false);
    assert_ok(eddy_scalar_int(&scalar, context, dtype, value, &test_error));
    eddy_array *array = NULL;
    assert_ok(eddy_constant_new(&array, dtype, scalar, TEST_ROWS, &test_error));
    eddy_scalar_release(scalar);
    for (size_t i = 0; i < TEST_ROWS; i++)
        numbers.values[i] = (uint64_t)value;
    return array;
}

static void joins_timestamps_with_any_constant_parts(void **state) {
    static const uint64_t UNITS[] = {1000000000, 1000000, 1000, 1};
    static const eddy_ptype PTYPES[] = {EDDY_I16, EDDY_I32, EDDY_I8};
    static uint64_t sums[TEST_ROWS];
    for (unsigned constants = 0; constants < 8; constants++) {
        eddy_time_unit unit = (eddy_time_unit)(constants % 4);
        bool has_nulls = constants % 2 == 0;
        test_node node = {.id = "vortex.datetimeparts", .length = TEST_ROWS};
        assert_ok(eddy_dtype_temporal(&node.dtype, *state, EDDY_TEMPORAL_TIMESTAMP, unit, NULL,
                                      has_nulls, &test_error));
        uint64_t factors[] = {86400 * UNITS[unit], UNITS[unit], 1};
        memset(sums, 0, sizeof sums);
        for (unsigned part = 3; part-- > 0;) {
            test_choose_nulls(*state, &numbers, false, &seed);
            node.children[part] = constants >> part & 1
                                      ? constant_part(*state, PTYPES[part], -9)
                                      : random_child(*state, PTYPES[part], has_nulls && part == 0);
            test_put_varint(&node.metadata, part + 1, PTYPES[part]);
            for (size_t i = 0; i < TEST_ROWS; i++)
                sums[i] += numbers.values[i] * factors[part];
        }
        memcpy(numbers.values, sums, sizeof sums);
        test_check_numbers(test_array(*state, &node), &numbers);
        eddy_dtype_release(node.dtype);
    }
}

// With `nulls_in_deltas`, the validity is in row order on the differences.
static test_node delta_node(eddy_context *context, eddy_ptype ptype, size_t offset, size_t stored,
                            bool nulls_in_deltas) {
    static uint64_t values[MOST_STORED];
    static uint64_t deltas[MOST_STORED];
    static uint64_t bases[MOST_STORED];
    static bool valid[MOST_STORED];
    size_t bits = 8 * eddy_lane_size((eddy_lane)ptype);
    for (size_t i = 0; i < stored; i++)
        values[i] = test_wrap(test_random(&seed), ptype);
    memcpy(numbers.values, values + offset, sizeof numbers.values);
    size_t base_count = 0;
    size_t row = 0;
    for (; row + EDDY_BLOCK <= stored; row += EDDY_BLOCK, base_count += EDDY_BLOCK / bits)
        test_delta_block(bases + base_count, deltas + row, values + row, bits);
    if (row < stored)
        bases[base_count++] = values[row];
    for (size_t i = row; i < stored; i++)
        deltas[i] = i == row ? 0 : values[i] - values[i - 1];

    test_node node = node_of("fastlanes.delta", ptype, true);
    test_put_varint(&node.metadata, 1, stored);
    test_put_varint(&node.metadata, 2, offset);
    eddy_array *validity = test_choose_nulls(context, &numbers, offset != 1, &seed);
    if (nulls_in_deltas) {
        eddy_array_release(validity);
        memcpy(valid + offset, numbers.valid, sizeof numbers.valid);
        validity = test_bools(context, valid, stored);
    }
    node.children[0] = test_integers(context, ptype, true, bases, base_count, NULL);
    node.children[1] =
        test_integers(context, ptype, true, deltas, stored, nulls_in_deltas ? validity : NULL);
    node.children[2] = nulls_in_deltas ? NULL : validity;
    return node;
}

static void sums_differences(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++) {
        test_node node = delta_node(*state, ptype, ptype * 141 % 987 + 1, MOST_STORED, false);
        test_check_numbers(test_array(*state, &node), &numbers);
        node = delta_node(*state, ptype, 30, 30 + TEST_ROWS, ptype % 2);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
    eddy_array *array = NULL;
    test_node node = delta_node(*state, EDDY_U32, 0, MOST_STORED, true);
    assert_fails(test_parse(&array, *state, &node), EDDY_EUNSUPPORTED, "before Vortex 0.90");
    node = delta_node(*state, EDDY_U32, 0, MOST_STORED, false);
    test_put_varint(&node.metadata, 1, 2048);
    assert_fails(test_parse(&array, *state, &node), EDDY_ECORRUPT, "outside its differences");
}

static void adds_a_reference_for_each_block(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++) {
        size_t offset = (size_t)ptype * 140;
        uint64_t references[4];
        test_random_bytes(references, sizeof references, &seed);
        test_node node = node_of("fastlanes.for.v2", ptype, ptype % 2);
        test_put_varint(&node.metadata, 1, offset);
        node.children[0] = random_child(*state, ptype, ptype % 2);
        node.children[1] = test_integers(*state, ptype, false, references,
                                         eddy_divide_up(offset + TEST_ROWS, EDDY_BLOCK), NULL);
        for (size_t i = 0; i < TEST_ROWS; i++)
            numbers.values[i] =
                test_wrap(numbers.values[i] + references[(offset + i) / EDDY_BLOCK], ptype);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
}

static test_node patched_node(eddy_context *context, eddy_ptype ptype, uint64_t last_offset,
                              uint64_t last_index) {
    test_node node = node_of("vortex.patched", ptype, true);
    node.children[0] = random_child(context, ptype, true);
    // Two lanes and an offset of 10, so the first patch and the last fall outside the rows.
    uint64_t offsets[] = {0, 2, 3, 3, 3, 4, last_offset};
    uint64_t indices[] = {4, 10, 1023, 0, last_index};
    uint64_t values[] = {1, 2, 3, 4, 5};
    numbers.values[0] = 2;
    numbers.values[1013] = 3;
    numbers.values[2038] = 4;
    test_put_varint(&node.metadata, 1, 5);
    test_put_varint(&node.metadata, 2, 2);
    test_put_varint(&node.metadata, 3, 10);
    node.children[1] = test_integers(context, EDDY_U32, false, offsets, 7, NULL);
    node.children[2] = test_integers(context, EDDY_U16, false, indices, 5, NULL);
    node.children[3] = test_integers(context, ptype, true, values, 5, NULL);
    return node;
}

static void applies_patches_listed_by_block(void **state) {
    for (eddy_ptype ptype = EDDY_U8; ptype <= EDDY_I64; ptype++) {
        test_node node = patched_node(*state, ptype, 5, 1001);
        test_check_numbers(test_array(*state, &node), &numbers);
    }
    test_node node = patched_node(*state, EDDY_I32, 6, 1001);
    assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, "impossible offsets");
    node = patched_node(*state, EDDY_I32, 5, EDDY_BLOCK);
    assert_fails(test_read_through(test_array(*state, &node)), EDDY_ECORRUPT, "outside its block");
}

// Only the second block has a difference that its operands' own lane cannot hold.
static void subtracts_in_a_narrow_lane_until_it_overflows(void **state) {
    static uint64_t sides[2][TEST_ROWS];
    eddy_array *wide[2];
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < TEST_ROWS; i++)
            sides[k][i] = test_wrap(test_random(&seed), EDDY_I8);
        sides[k][1500] = (uint64_t)(k == 0 ? INT16_MIN : 1);
        test_node node = node_of("vortex.widen", EDDY_I64, false);
        node.children[0] = test_integers(*state, EDDY_I16, false, sides[k], TEST_ROWS, NULL);
        test_put_varint(&node.metadata, 1, EDDY_I16);
        wide[k] = test_array(*state, &node);
    }
    eddy_array *lazy = NULL;
    eddy_array *plain = NULL;
    assert_ok(eddy_array_arithmetic(&lazy, wide[0], EDDY_SUBTRACT, wide[1], &test_error));
    assert_ok(eddy_array_materialize(&plain, lazy, EDDY_STRINGS_DEFAULT, &test_error));
    for (size_t i = 0; i < TEST_ROWS; i++)
        assert_int_equal(((const uint64_t *)plain->buffers[0].data)[i], sides[0][i] - sides[1][i]);
    eddy_array_release(plain);
    eddy_array_release(lazy);
    eddy_array_release(wide[0]);
    eddy_array_release(wide[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(reads_sequences),
        context_test(joins_timestamps_with_any_constant_parts),
        context_test(sums_differences),
        context_test(adds_a_reference_for_each_block),
        context_test(applies_patches_listed_by_block),
        context_test(subtracts_in_a_narrow_lane_until_it_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
