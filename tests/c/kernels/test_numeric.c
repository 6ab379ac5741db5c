#include "base/bitmap.h"
#include "kernels/numeric.h"
#include "support/fastlanes.h"
#include "support/harness.h"

static const size_t COUNTS[] = {0, 1, 7, 33, 1000, EDDY_BLOCK};

static uint64_t in[EDDY_BLOCK];
static uint64_t out[EDDY_BLOCK];

static uint64_t item(const void *values, unsigned log2, size_t index) {
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)values + (index << log2), (size_t)1 << log2);
    return value;
}

static void assert_item(unsigned log2, size_t index, uint64_t expected) {
    assert_true(item(out, log2, index) == (expected & eddy_low_bits(8U << log2)));
}

static void for_each_case(void (*check)(const eddy_numeric_kernels *, size_t)) {
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; eddy_cpu_has(isa) && i < EDDY_COUNT_OF(COUNTS); i++) {
            test_random_bytes(in, sizeof in, &seed);
            check(eddy_numeric_kernels_for(isa), COUNTS[i]);
        }
    }
}

static void check_integers(const eddy_numeric_kernels *kernels, size_t count) {
    for (unsigned log2 = 0; log2 < 4; log2++) {
        memcpy(out, in, sizeof out);
        kernels->add[log2](out, out, in[0], count);
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            assert_item(log2, i, item(in, log2, i) + (i < count ? in[0] : 0));

        kernels->unzigzag[log2](out, in, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t code = item(in, log2, i);
            assert_item(log2, i, code % 2 == 0 ? code / 2 : 0 - code / 2 - 1);
        }

        kernels->sequence[log2](out, in[0], in[1], count);
        for (size_t i = 0; i < count; i++)
            assert_item(log2, i, in[0] + i * in[1]);
    }
    kernels->scale(out, in, 86400, 7, count);
    kernels->accumulate(out, in, 1000, count);
    for (size_t i = 0; i < count; i++)
        assert_item(3, i, in[i] * 87400 + 7);
}

static void check_delta(const eddy_numeric_kernels *kernels, size_t count) {
    (void)count;
    static uint64_t bases[128];
    static uint64_t deltas[EDDY_BLOCK];
    for (unsigned log2 = 0; log2 < 4; log2++) {
        test_delta_block(bases, deltas, in, 8U << log2);
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            memmove((uint8_t *)deltas + (i << log2), &deltas[i], (size_t)1 << log2);
        for (size_t i = 0; i < 128U >> log2; i++)
            memmove((uint8_t *)bases + (i << log2), &bases[i], (size_t)1 << log2);
        kernels->undelta[log2](out, deltas, bases);
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            assert_item(log2, i, in[i]);
    }
}

static void check_alp(const eddy_numeric_kernels *kernels, size_t count) {
    const int32_t *narrow = (const int32_t *)in;
    kernels->alp_f32((float *)out, narrow, 1e3F, 1e-7F, count);
    for (size_t i = 0; i < count; i++) {
        volatile float scaled = (float)narrow[i] * 1e3F;
        assert_true(((float *)out)[i] == scaled * 1e-7F);
    }
    kernels->alp_f64_narrow((double *)out, narrow, 1e12, 1e-14, count);
    for (size_t i = 0; i < count; i++) {
        volatile double scaled = narrow[i] * 1e12;
        assert_true(((double *)out)[i] == scaled * 1e-14);
    }
    for (size_t i = 0; i < count; i++)
        in[i] = (uint64_t)((int64_t)in[i] >> (i % 64)); // Every magnitude.
    kernels->alp_f64((double *)out, (const int64_t *)in, 1e12, 1e-14, count);
    for (size_t i = 0; i < count; i++) {
        volatile double scaled = (double)(int64_t)in[i] * 1e12;
        assert_true(((double *)out)[i] == scaled * 1e-14);
    }
}

static void check_alprd(const eddy_numeric_kernels *kernels, size_t count) {
    static const uint16_t DICTIONARY[EDDY_ALPRD_CODES] = {9, 65535, 3, 4, 500, 6, 7, 32768};
    static uint16_t left[EDDY_BLOCK];
    for (size_t i = 0; i < count; i++)
        left[i] = (uint16_t)(in[i] % 10);
    kernels->alprd_left(left, left, DICTIONARY, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(left[i], in[i] % 10 < 8 ? DICTIONARY[in[i] % 10] : 0);
    for (unsigned log2 = 2; log2 < 4; log2++) {
        unsigned shift = (8U << log2) - 16;
        kernels->alprd_join[log2](out, left, in, shift, count);
        for (size_t i = 0; i < count; i++)
            assert_item(log2, i, (uint64_t)left[i] << shift | item(in, log2, i));
    }
}

static void integer_arithmetic_wraps(void **state) {
    (void)state;
    for_each_case(check_integers);
}

static void sums_and_untransposes_differences(void **state) {
    (void)state;
    for_each_case(check_delta);
}

static void alp_rounds_at_each_step(void **state) {
    (void)state;
    for_each_case(check_alp);
}

static void alprd_joins_both_parts(void **state) {
    (void)state;
    for_each_case(check_alprd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_arithmetic_wraps),
        cmocka_unit_test(sums_and_untransposes_differences),
        cmocka_unit_test(alp_rounds_at_each_step),
        cmocka_unit_test(alprd_joins_both_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
