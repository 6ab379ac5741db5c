#include "kernels/floats.h"
#include "kernels/lane_values.h"

enum {
    COUNT = 203
};

static void conversions_round_once(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (eddy_lane lane = 0; lane <= EDDY_LANE_F64 && eddy_cpu_has(isa); lane++) {
            if (lane == EDDY_LANE_F16)
                continue;
            void *values = lane_values(lane, COUNT, &seed);
            float floats[COUNT];
            double doubles[COUNT];
            eddy_float_kernels_for(isa)->from[lane][0](floats, values, COUNT);
            eddy_float_kernels_for(isa)->from[lane][1](doubles, values, COUNT);
            for (size_t i = 0; i < COUNT; i++) {
                assert_int_equal(lane_order(floats[i], (float)lane_value(values, lane, i)), 0);
                assert_int_equal(lane_order(doubles[i], (double)lane_value(values, lane, i)), 0);
            }
            free(values);
        }
    }
}

static void check_rounding(const eddy_float_kernels *kernels, bool is_nearest) {
    float floats[COUNT];
    double doubles[COUNT];
    for (int i = 0; i < COUNT; i++)
        doubles[i] = floats[i] = (float)(i - 100) / 4;
    int64_t from_floats[COUNT], from_doubles[COUNT];
    assert_true(kernels->to_integers(from_floats, floats, EDDY_LANE_F32, COUNT, is_nearest));
    assert_true(kernels->to_integers(from_doubles, doubles, EDDY_LANE_F64, COUNT, is_nearest));
    for (int i = 0; i < COUNT; i++) {
        int64_t expected = is_nearest ? llrint(doubles[i]) : (i - 100) / 4;
        assert_int_equal(from_floats[i], expected);
        assert_int_equal(from_doubles[i], expected);
    }
    floats[7] = NAN;
    doubles[COUNT - 1] = 0x1p63;
    assert_false(kernels->to_integers(from_floats, floats, EDDY_LANE_F32, COUNT, is_nearest));
    assert_false(kernels->to_integers(from_doubles, doubles, EDDY_LANE_F64, COUNT, is_nearest));
}

static void rounding_refuses_what_does_not_fit(void **state) {
    (void)state;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (!eddy_cpu_has(isa))
            continue;
        check_rounding(eddy_float_kernels_for(isa), false);
        check_rounding(eddy_float_kernels_for(isa), true);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_round_once),
        cmocka_unit_test(rounding_refuses_what_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
