#include "kernels/lane_values.h"
#include "kernels/rounding.h"

enum {
    COUNT = 203
};

// Halves and their neighbours, where adding 0.5 goes wrong, and values that scaling overflows.
static void fill(double doubles[COUNT], float floats[COUNT]) {
    static const double EDGES[] = {
        0.0,   0x1.fffffffffffffp-2, 0x1.0000000000001p-1,   0x1p52 + 1, 0x1p52 - 0.5, 0x1p23 + 1,
        1.005, 0x1.fffffep127,       0x1.fffffffffffffp1023, 0x1p-1074,  INFINITY,     NAN};
    for (size_t i = 0; i < COUNT; i++) {
        double magnitude = i / 2 < EDDY_COUNT_OF(EDGES) ? EDGES[i / 2] : (double)(i * i) / 8;
        doubles[i] = i % 2 == 0 ? magnitude : -magnitude;
        floats[i] = (float)doubles[i];
    }
    for (size_t i = 0; i < 8; i++)
        doubles[COUNT - 1 - i] = floats[COUNT - 1 - i] = (float)i - 3.5F;
}

static void assert_same(double actual, double expected) {
    if (isnan(expected))
        assert_true(isnan(actual));
    else
        assert_memory_equal(&actual, &expected, sizeof actual);
}

static double rounded(double value, int places) {
    double factor = pow(10, abs(places));
    return places < 0 ? round(value / factor) * factor : round(value * factor) / factor;
}

static void check_nearest(const eddy_rounding_kernels *kernels, int places) {
    double doubles[COUNT], from_doubles[COUNT];
    float floats[COUNT], from_floats[COUNT];
    fill(doubles, floats);
    kernels->nearest[0](from_floats, floats, COUNT, places);
    kernels->nearest[1](from_doubles, doubles, COUNT, places);
    for (size_t i = 0; i < COUNT; i++) {
        float narrow = (float)rounded(floats[i], places);
        double wide = rounded(doubles[i], places);
        assert_same(from_floats[i], isfinite(narrow) ? narrow : floats[i]);
        assert_same(from_doubles[i], isfinite(wide) ? wide : doubles[i]);
    }
}

static void check_against(double (*function)(double),
                          void (*const kernels[2])(void *, const void *, size_t)) {
    double doubles[COUNT], from_doubles[COUNT];
    float floats[COUNT], from_floats[COUNT];
    fill(doubles, floats);
    kernels[0](from_floats, floats, COUNT);
    kernels[1](from_doubles, doubles, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        assert_same(from_floats[i], function(floats[i]));
        assert_same(from_doubles[i], function(doubles[i]));
    }
}

static void rounding_matches_libm(void **state) {
    (void)state;
    static const int PLACES[] = {0, 1, 2, -1, -3, -35, 128, -128};
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (!eddy_cpu_has(isa))
            continue;
        const eddy_rounding_kernels *kernels = eddy_rounding_kernels_for(isa);
        check_against(floor, kernels->down);
        check_against(ceil, kernels->up);
        for (size_t i = 0; i < EDDY_COUNT_OF(PLACES); i++)
            check_nearest(kernels, PLACES[i]);
    }
}

static void square_roots_match_libm(void **state) {
    (void)state;
    double doubles[COUNT], roots[COUNT];
    float floats[COUNT];
    fill(doubles, floats);
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (!eddy_cpu_has(isa))
            continue;
        eddy_rounding_kernels_for(isa)->square_root(roots, doubles, COUNT);
        for (size_t i = 0; i < COUNT; i++)
            assert_same(roots[i], sqrt(doubles[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounding_matches_libm),
        cmocka_unit_test(square_roots_match_libm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
