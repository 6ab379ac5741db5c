#include "base/bitmap.h"
#include "kernels/lane_values.h"
#include "kernels/wide.h"

static eddy_i128 value_at(const void *values, bool is_constant, size_t row) {
    eddy_i128 value;
    memcpy(&value, (const uint8_t *)values + (is_constant ? 0 : row * sizeof value), sizeof value);
    return value;
}

// Each half is one of a few edge cases half of the time, so that many high halves tie.
static void check(const eddy_wide_kernels *kernels, eddy_operands shape, uint64_t *seed) {
    void *left = lane_values(EDDY_LANE_U64, shape.is_left_constant ? 2 : 2 * shape.count, seed);
    void *right = lane_values(EDDY_LANE_U64, shape.is_right_constant ? 2 : 2 * shape.count, seed);
    shape.left = left;
    shape.right = right;
    eddy_block_bits equal, less;
    kernels->equal(equal.words, &shape);
    kernels->less(less.words, &shape);
    for (size_t row = 0; row < shape.count; row++) {
        eddy_i128 a = value_at(left, shape.is_left_constant, row);
        eddy_i128 b = value_at(right, shape.is_right_constant, row);
        assert_int_equal(eddy_bit_get(equal.words, row), a == b);
        assert_int_equal(eddy_bit_get(less.words, row), a < b);
    }
    free(left);
    free(right);
}

static void comparisons_match_a_plain_loop(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 63, 64, 65, 1000, 1024};
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t trial = 0; trial < 300 && eddy_cpu_has(isa); trial++) {
            eddy_operands shape = {.is_left_constant = trial % 3 == 1,
                                   .is_right_constant = trial % 3 == 2,
                                   .count = COUNTS[trial / 3 % EDDY_COUNT_OF(COUNTS)]};
            check(eddy_wide_kernels_for(isa), shape, &seed);
        }
    }
}

// Values of at most `bits` bits beside their sign, whose low halves often carry.
static void *addends(size_t count, unsigned bits, uint64_t *seed) {
    eddy_i128 *values = lane_values(EDDY_LANE_U64, 2 * count, seed);
    for (size_t i = 0; i < count; i++)
        values[i] = (eddy_i128)((eddy_u128)values[i] << (127 - bits)) >> (127 - bits);
    return values;
}

static void check_sum(const eddy_wide_kernels *kernels, eddy_operands shape,
                      eddy_arithmetic operation, uint64_t *seed) {
    unsigned bits = test_random(seed) % 4 == 0 ? 127 : test_random(seed) % 128;
    void *left = addends(shape.is_left_constant ? 1 : shape.count, bits, seed);
    void *right = addends(shape.is_right_constant ? 1 : shape.count, bits, seed);
    shape.left = left;
    shape.right = right;
    eddy_i128 *out = malloc(shape.count * sizeof *out);
    unsigned found = kernels->sum[operation](out, &shape), needed = 0;
    for (size_t row = 0; row < shape.count; row++) {
        eddy_i128 a = value_at(left, shape.is_left_constant, row);
        eddy_i128 b = value_at(right, shape.is_right_constant, row);
        eddy_i128 result = 0;
        if (operation == EDDY_ADD ? __builtin_add_overflow(a, b, &result)
                                  : __builtin_sub_overflow(a, b, &result))
            needed = 128;
        assert_true(out[row] == result);
        while (needed < 128 && result >> needed != 0 && result >> needed != -1)
            needed++;
    }
    assert_int_equal(found, needed);
    free(left);
    free(right);
    free(out);
}

static void sums_match_a_plain_loop_and_know_their_size(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 2, 3, 7, 8, 9, 100};
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t trial = 0; trial < 3000 && eddy_cpu_has(isa); trial++) {
            eddy_operands shape = {.is_left_constant = trial % 3 == 1,
                                   .is_right_constant = trial % 3 == 2,
                                   .count = COUNTS[trial % EDDY_COUNT_OF(COUNTS)]};
            check_sum(eddy_wide_kernels_for(isa), shape, trial % 2, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(comparisons_match_a_plain_loop),
        cmocka_unit_test(sums_match_a_plain_loop_and_know_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
