// Dividing 64-bit integers by way of doubles, against the integer operators.
#include "kernels/divide.h"
#include "kernels/lane_values.h"

static const int64_t LIMIT = (int64_t)1 << 51;

static int64_t random_operand(uint64_t *seed) {
    const int64_t edges[] = {-LIMIT, LIMIT - 1, -1, 1};
    if (test_random(seed) % 8 == 0)
        return edges[test_random(seed) % EDDY_COUNT_OF(edges)];
    int64_t value = (int64_t)test_random(seed);
    return value >> (12 + test_random(seed) % 52);
}

// Most dividends lie at a multiple of their divisor or next to one, where rounding would show.
static int64_t random_dividend(int64_t divisor, uint64_t *seed) {
    int64_t value = random_operand(seed);
    if (divisor == 0 || test_random(seed) % 4 == 0)
        return value;
    value = value / divisor * divisor + (int64_t)(test_random(seed) % 3) - 1;
    return EDDY_MAX(-LIMIT, EDDY_MIN(value, LIMIT - 1));
}

static void check(const eddy_divide_kernels *kernels, eddy_operands shape, bool is_remainder,
                  uint64_t *seed) {
    size_t left_count = shape.is_left_constant ? 1 : shape.count;
    size_t right_count = shape.is_right_constant ? 1 : shape.count;
    int64_t *left = calloc(left_count, sizeof *left);
    int64_t *right = calloc(right_count, sizeof *right);
    int64_t *out = calloc(shape.count, sizeof *out);
    for (size_t i = 0; i < right_count; i++)
        right[i] = random_operand(seed);
    for (size_t i = 0; i < left_count; i++)
        left[i] = random_dividend(right[i % right_count], seed);
    shape.left = left;
    shape.right = right;

    bool has_zero = false, expects_zero = false;
    assert_true(kernels->moderate[is_remainder](out, &has_zero, &shape));
    for (size_t row = 0; row < shape.count; row++) {
        int64_t a = left[row % left_count], b = right[row % right_count];
        expects_zero |= b == 0;
        if (b != 0)
            assert_int_equal(out[row], is_remainder ? a % b : a / b);
    }
    assert_int_equal(has_zero, expects_zero);

    const int64_t beyond[] = {LIMIT, -LIMIT - 1, INT64_MAX, INT64_MIN};
    size_t row = test_random(seed) % shape.count;
    int64_t *spoilt = test_random(seed) % 2 ? &left[row % left_count] : &right[row % right_count];
    *spoilt = beyond[test_random(seed) % EDDY_COUNT_OF(beyond)];
    assert_false(kernels->moderate[is_remainder](out, &has_zero, &shape));
    free(left);
    free(right);
    free(out);
}

static void moderate_operands_divide_exactly_and_others_are_declined(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 2, 3, 7, 8, 9, 1024};
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t trial = 0; trial < 2000 && eddy_cpu_has(isa); trial++) {
            eddy_operands shape = {.is_left_constant = trial % 3 == 1,
                                   .is_right_constant = trial % 3 == 2,
                                   .count = COUNTS[trial % EDDY_COUNT_OF(COUNTS)]};
            check(eddy_divide_kernels_for(isa), shape, trial % 2, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moderate_operands_divide_exactly_and_others_are_declined)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
