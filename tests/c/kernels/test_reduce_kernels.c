#include "base/bitmap.h"
#include "kernels/lane_values.h"
#include "kernels/reduce.h"

static void check(const eddy_reduce_kernels *kernels, const void *values, eddy_lane lane,
                  size_t count) {
    long double least = lane_value(values, lane, 0), greatest = least;
    eddy_i128 total = 0;
    for (size_t i = 0; i < count; i++) {
        long double value = lane_value(values, lane, i);
        least = lane_order(value, least) < 0 ? value : least;
        greatest = lane_order(value, greatest) > 0 ? value : greatest;
        total += eddy_lane_is_integer(lane) ? (eddy_i128)value : 0;
    }
    uint64_t bits = kernels->extreme(values, lane, count, false);
    assert_int_equal(lane_order(lane_value(&bits, lane, 0), least), 0);
    bits = kernels->extreme(values, lane, count, true);
    assert_int_equal(lane_order(lane_value(&bits, lane, 0), greatest), 0);
    if (eddy_lane_is_integer(lane))
        assert_true(kernels->sum_integers(values, lane, count) == total);
}

static void reductions_match_a_plain_loop(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 1, 2, 2, 3, 3, 5, 9, 33, 200, 1023, EDDY_BLOCK};
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (eddy_lane lane = 0; lane <= EDDY_LANE_F64 && eddy_cpu_has(isa); lane++) {
            for (size_t i = 0; i < EDDY_COUNT_OF(COUNTS); i++) {
                void *values = lane_values(lane, COUNTS[i], &seed);
                check(eddy_reduce_kernels_for(isa), values, lane, COUNTS[i]);
                memset(values, 0xff, COUNTS[i] * eddy_lane_size(lane));
                check(eddy_reduce_kernels_for(isa), values, lane, COUNTS[i]);
                free(values);
            }
        }
    }
}

static void float_sums_are_the_same_everywhere(void **state) {
    (void)state;
    double doubles[EDDY_BLOCK];
    float floats[EDDY_BLOCK];
    uint64_t seed = 1;
    for (size_t i = 0; i < EDDY_BLOCK; i++) {
        doubles[i] = (double)(test_random(&seed) % 100000) / 7;
        floats[i] = (float)doubles[i];
    }
    for (size_t count = 1; count <= EDDY_BLOCK; count += 31) {
        for (eddy_lane lane = EDDY_LANE_F32; lane <= EDDY_LANE_F64; lane++) {
            const void *values = lane == EDDY_LANE_F64 ? (void *)doubles : floats;
            long double expected = 0;
            for (size_t i = 0; i < count; i++)
                expected += lane_value(values, lane, i);
            double total = eddy_reduce_kernels_baseline.sum_floats(values, lane, count);
            assert_true(fabsl(total - expected) <= expected * 1e-14);
            for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
                if (eddy_cpu_has(isa))
                    assert_true(eddy_reduce_kernels_for(isa)->sum_floats(values, lane, count) ==
                                total);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_a_plain_loop),
        cmocka_unit_test(float_sums_are_the_same_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
