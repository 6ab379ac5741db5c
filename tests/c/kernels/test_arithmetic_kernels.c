#include <stdlib.h>

#include "base/bitmap.h"
#include "kernels/arithmetic.h"
#include "support/harness.h"

static const size_t COUNTS[] = {1, 7, 64, 131, 1024};

static eddy_i128 value_at(const void *values, eddy_lane lane, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)values + index * eddy_lane_size(lane), eddy_lane_size(lane));
    return bits > eddy_lane_max(lane) ? bits + 2 * eddy_lane_min(lane) : bits;
}

// Exactly as long as it should be, so that a sanitizer sees any overrun.
static void *random_values(eddy_lane lane, size_t count, unsigned bits, uint64_t *seed) {
    uint8_t *values = malloc(count * eddy_lane_size(lane));
    for (size_t i = 0; i < count; i++) {
        uint64_t value = test_random(seed) & eddy_low_bits(bits);
        if (!eddy_lane_is_unsigned(lane) && test_random(seed) % 2 == 0)
            value = ~value;
        memcpy(values + i * eddy_lane_size(lane), &value, eddy_lane_size(lane));
    }
    return values;
}

static void check_integers(const eddy_arithmetic_kernels *kernels, eddy_lane lane,
                           eddy_arithmetic operation, const eddy_operands *operands) {
    size_t size = eddy_lane_size(lane), bytes = operands->count * size;
    uint8_t *expected = malloc(bytes), *actual = malloc(bytes);
    bool overflows = false;
    for (size_t i = 0; i < operands->count; i++) {
        eddy_i128 a = value_at(operands->left, lane, operands->is_left_constant ? 0 : i);
        eddy_i128 b = value_at(operands->right, lane, operands->is_right_constant ? 0 : i);
        eddy_i128 result = operation == EDDY_ADD ? a + b : a - b;
        if (operation == EDDY_MULTIPLY)
            result = (eddy_i128)((eddy_u128)a * (eddy_u128)b);
        overflows |= result < eddy_lane_min(lane) || result > eddy_lane_max(lane);
        memcpy(expected + i * size, &result, size);
    }
    kernels->wrapping[operation][eddy_lane_log2(lane)](actual, operands);
    assert_memory_equal(actual, expected, bytes);
    memset(actual, 0, bytes);
    assert_int_equal(kernels->checked[operation][lane](actual, operands), overflows);
    assert_memory_equal(actual, expected, bytes);
    free(expected);
    free(actual);
}

static void integers_match_wide_arithmetic(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        eddy_lane lane = (eddy_lane)(round % 8);
        unsigned width = 8 * (unsigned)eddy_lane_size(lane);
        unsigned choices[] = {width, width - 1, width - 2, width / 2, width / 2 - 1};
        size_t count = COUNTS[test_random(&seed) % EDDY_COUNT_OF(COUNTS)];
        uint64_t shape = test_random(&seed) % 4;
        void *left = random_values(lane, shape & 1 ? 1 : count, choices[round / 8 % 5], &seed);
        void *right = random_values(lane, shape & 2 ? 1 : count, choices[round / 40 % 5], &seed);
        eddy_operands operands = {left, right, shape & 1, shape & 2, count};
        for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
            if (eddy_cpu_has(isa))
                check_integers(eddy_arithmetic_kernels_for(isa), lane, round % 3, &operands);
        }
        free(left);
        free(right);
    }
}

// Every pair of values at which a product starts to overflow, alone in each lane of a register.
static void products_overflow_exactly_at_the_edges(void **state) {
    (void)state;
    enum {
        COUNT = 70
    };
    for (eddy_lane lane = 0; lane <= EDDY_LANE_I64; lane++) {
        size_t size = eddy_lane_size(lane);
        uint64_t root = (uint64_t)1 << (4 * size), top = (uint64_t)1 << (8 * size - 1);
        const uint64_t edges[] = {
            0,    1,        UINT64_MAX, 2,   0 - (uint64_t)2, root / 2, 0 - root / 2, root - 1,
            root, 0 - root, root + 1,   top, top - 1,         top / 2};
        size_t count = EDDY_COUNT_OF(edges);
        for (size_t pair = 0; pair < count * count; pair++) {
            uint64_t left[COUNT] = {0}, right[COUNT] = {0};
            memcpy((uint8_t *)left + pair % COUNT * size, &edges[pair / count], size);
            memcpy((uint8_t *)right + pair % COUNT * size, &edges[pair % count], size);
            eddy_operands operands = {left, right, false, false, COUNT};
            for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
                if (eddy_cpu_has(isa))
                    check_integers(eddy_arithmetic_kernels_for(isa), lane, EDDY_MULTIPLY,
                                   &operands);
            }
        }
    }
}

static void floats_match_the_operators(void **state) {
    (void)state;
    enum {
        COUNT = 45
    };
    double doubles[COUNT], double_results[COUNT], double_constant = 0.3;
    float floats[COUNT], float_results[COUNT], float_constant = 0.3F;
    for (int i = 0; i < COUNT; i++)
        doubles[i] = floats[i] = (float)(i - 20) / 7;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (int operation = 0; operation < 4 && eddy_cpu_has(isa); operation++) {
            const eddy_arithmetic_kernels *kernels = eddy_arithmetic_kernels_for(isa);
            kernels->floating[operation][0](
                float_results, &(eddy_operands){floats, &float_constant, false, true, COUNT});
            kernels->floating[operation][1](
                double_results, &(eddy_operands){&double_constant, doubles, true, false, COUNT});
            for (int i = 0; i < COUNT; i++) {
                float f = floats[i], narrow[] = {f + 0.3F, f - 0.3F, f * 0.3F, f / 0.3F};
                double d = doubles[i], wide[] = {0.3 + d, 0.3 - d, 0.3 * d, 0.3 / d};
                assert_true(float_results[i] == narrow[operation]);
                assert_true(double_results[i] == wide[operation]);
            }
        }
    }
}

static void check_magnitude(const eddy_arithmetic_kernels *kernels, eddy_lane lane, unsigned bits,
                            bool is_negative) {
    enum {
        COUNT = 77
    };
    size_t size = eddy_lane_size(lane);
    uint64_t values[COUNT * 4] = {0};
    uint8_t *largest = (uint8_t *)values + bits % COUNT * size;
    if (bits > 0)
        largest[(bits - 1) / 8] = (uint8_t)(1 << (bits - 1) % 8);
    for (size_t i = 0; i < size && is_negative; i++)
        largest[i] = (uint8_t)~largest[i];
    assert_int_equal(kernels->magnitude(values, lane, COUNT), bits);
}

static void magnitude_finds_the_highest_bit(void **state) {
    (void)state;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (eddy_lane lane = 0; lane <= EDDY_LANE_I256 && eddy_cpu_has(isa); lane++) {
            if (!eddy_lane_is_integer(lane))
                continue;
            bool is_signed = !eddy_lane_is_unsigned(lane);
            for (unsigned bits = 0; bits + is_signed <= 8 * eddy_lane_size(lane); bits++) {
                check_magnitude(eddy_arithmetic_kernels_for(isa), lane, bits, false);
                check_magnitude(eddy_arithmetic_kernels_for(isa), lane, bits, is_signed);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_wide_arithmetic),
        cmocka_unit_test(products_overflow_exactly_at_the_edges),
        cmocka_unit_test(floats_match_the_operators),
        cmocka_unit_test(magnitude_finds_the_highest_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
