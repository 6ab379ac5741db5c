// 256-bit integers, against the compiler's 128-bit ones and the laws of division.
#include "support/harness.h"
#include "types/i256.h"

static void assert_same(eddy_i256 left, eddy_i256 right) {
    assert_memory_equal(&left, &right, sizeof left);
}

static eddy_i256 random_of_size(size_t size, uint64_t *seed) {
    uint8_t bytes[32];
    test_random_bytes(bytes, sizeof bytes, seed);
    return eddy_i256_from_bytes((eddy_bytes){bytes, size});
}

static void small_values_match_the_compiler(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < 5000; i++) {
        eddy_i256 left = random_of_size(1 + i % 14, &seed);
        eddy_i256 right = random_of_size(15 - (1 + i % 14), &seed);
        eddy_i128 a = eddy_i256_low(left);
        eddy_i128 b = eddy_i256_low(right);
        eddy_i256 out;
        assert_false(eddy_i256_add(&out, left, right));
        assert_same(out, eddy_i256_of(a + b));
        assert_false(eddy_i256_subtract(&out, left, right));
        assert_same(out, eddy_i256_of(a - b));
        assert_false(eddy_i256_multiply(&out, left, right));
        assert_same(out, eddy_i256_of(a * b));
        if (b != 0) {
            assert_same(eddy_i256_divide(left, right, &out), eddy_i256_of(a / b));
            assert_same(out, eddy_i256_of(a % b));
        }
    }
}

static void wide_division_can_be_undone(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (size_t i = 0; i < 5000; i++) {
        eddy_i256 dividend = random_of_size(32, &seed);
        eddy_i256 divisor = random_of_size(1 + i % 32, &seed);
        divisor.limbs[0] |= 1;
        eddy_i256 rest;
        eddy_i256 out = eddy_i256_divide(dividend, divisor, &rest);
        assert_false(eddy_i256_multiply(&out, out, divisor));
        assert_false(eddy_i256_add(&out, out, rest));
        assert_same(out, dividend);
        assert_same(eddy_i256_divide(rest, divisor, NULL), eddy_i256_of(0));
    }
}

static void the_edges_are_exact(void **state) {
    (void)state;
    eddy_i256 out;
    eddy_i256 quarter = {{0, 0, 0, (uint64_t)1 << 62}};
    assert_true(eddy_i256_add(&out, EDDY_I256_MAX, eddy_i256_of(1)));
    assert_true(eddy_i256_subtract(&out, EDDY_I256_MIN, eddy_i256_of(1)));
    assert_true(eddy_i256_multiply(&out, EDDY_I256_MIN, eddy_i256_of(-1)));
    assert_true(eddy_i256_multiply(&out, quarter, eddy_i256_of(2)));
    assert_true(eddy_i256_multiply(&out, quarter, eddy_i256_of(-4)));
    assert_false(eddy_i256_multiply(&out, quarter, eddy_i256_of(-2)));
    assert_same(out, EDDY_I256_MIN);
    assert_true(eddy_i256_to_double(EDDY_I256_MIN) == -0x1p255);
    assert_true(eddy_i256_to_double((eddy_i256){{0, 0, 0, ((uint64_t)1 << 53) + 1}}) == 0x1p245);
    assert_true(eddy_i256_to_double((eddy_i256){{1, 0, 0, ((uint64_t)1 << 53) + 1}}) ==
                0x1.0000000000001p245);

    eddy_i256 power = eddy_i256_of(1);
    for (unsigned digits = 1; digits <= EDDY_MAX_PRECISION; digits++) {
        assert_false(eddy_i256_multiply(&power, power, eddy_i256_of(10)));
        assert_same(eddy_i256_power_of_ten(digits), power);
        assert_false(eddy_i256_fits_precision(eddy_i256_negate(power), digits));
        eddy_i256_subtract(&out, power, eddy_i256_of(1));
        assert_true(eddy_i256_fits_precision(out, digits));
    }
    assert_false(eddy_i256_fits_precision(EDDY_I256_MIN, EDDY_MAX_PRECISION));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_values_match_the_compiler),
        cmocka_unit_test(wide_division_can_be_undone),
        cmocka_unit_test(the_edges_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
