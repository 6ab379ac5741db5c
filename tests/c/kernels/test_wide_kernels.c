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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(comparisons_match_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
