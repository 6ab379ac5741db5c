#include "base/bitmap.h"
#include "kernels/compare.h"
#include "kernels/lane_values.h"

static void check(const eddy_compare_kernels *kernels, eddy_lane lane, size_t count,
                  uint64_t *seed) {
    void *left = lane_values(lane, count, seed), *right = lane_values(lane, count, seed);
    eddy_block_bits equal, less;
    kernels->equal[lane](equal.words, left, right, count);
    kernels->less[lane](less.words, left, right, count);
    for (size_t i = 0; i < count; i++) {
        int order = lane_order(lane_value(left, lane, i), lane_value(right, lane, i));
        assert_int_equal(eddy_bit_get(equal.words, i), order == 0);
        assert_int_equal(eddy_bit_get(less.words, i), order < 0);
    }
    free(left);
    free(right);
}

static void comparisons_match_a_plain_loop(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 63, 64, 65, 1000, 1024};
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (eddy_lane lane = 0; lane <= EDDY_LANE_F64 && eddy_cpu_has(isa); lane++) {
            for (size_t i = 0; i < EDDY_COUNT_OF(COUNTS) && lane != EDDY_LANE_F16; i++)
                check(eddy_compare_kernels_for(isa), lane, COUNTS[i], &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(comparisons_match_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
