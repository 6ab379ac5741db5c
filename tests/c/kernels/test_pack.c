#include <math.h>

#include "kernels/pack.h"
#include "support/fastlanes.h"
#include "support/harness.h"

enum {
    COUNT = EDDY_BLOCK + 333
};

typedef void check(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed);

static void for_each_width(check *run, unsigned least_log2) {
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (unsigned log2 = least_log2; log2 < 4 && eddy_cpu_has(isa); log2++)
            run(eddy_pack_kernels_for(isa), log2, &seed);
    }
}

// The low bytes of each value, with nothing after them. Free it with test_free().
static void *narrowed(const uint64_t *values, unsigned log2) {
    uint8_t *items = test_malloc((size_t)COUNT << log2);
    for (size_t i = 0; i < COUNT; i++)
        memcpy(items + (i << log2), &values[i], (size_t)1 << log2);
    return items;
}

static uint64_t item_at(const void *items, unsigned log2, size_t index) {
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)items + (index << log2), (size_t)1 << log2);
    return value;
}

static void check_pack(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    static uint64_t values[COUNT];
    static uint64_t distances[2 * EDDY_BLOCK];
    static uint8_t expected[2 * 64 * EDDY_PACKED_ROW];
    uint64_t base = test_random(seed);
    for (size_t i = 0; i < COUNT; i++) {
        distances[i] = test_random(seed);
        values[i] = distances[i] + base;
    }
    void *items = narrowed(values, log2);
    for (unsigned width = 1; width < 8U << log2; width++) {
        size_t size = (size_t)width * EDDY_PACKED_ROW;
        test_pack_block(expected, distances, 8U << log2, width);
        test_pack_block(expected + size, distances + EDDY_BLOCK, 8U << log2, width);
        uint8_t *out = test_malloc(2 * size);
        kernels->pack[log2](out, items, COUNT, width, base);
        assert_memory_equal(out, expected, 2 * size);
        test_free(out);
    }
    test_free(items);
}

static void packs_every_width_and_pads_with_zeros(void **state) {
    (void)state;
    for_each_width(check_pack, 0);
}

static void check_zigzag(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    static uint64_t folded[COUNT];
    static uint64_t values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        folded[i] = (i < 2 ? 0 - i : test_random(seed)) & eddy_low_bits(8U << log2);
        values[i] = folded[i] % 2 == 0 ? folded[i] / 2 : ~(folded[i] / 2);
    }
    void *items = narrowed(values, log2);
    kernels->zigzag[log2](items, items, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(item_at(items, log2, i), folded[i]);
    test_free(items);
}

static void puts_the_sign_in_the_lowest_bit(void **state) {
    (void)state;
    for_each_width(check_zigzag, 0);
}

static void check_divide(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    static uint64_t values[COUNT];
    static uint16_t expected[COUNT];
    static uint16_t out[COUNT];
    for (uint64_t step = 2; step <= 12; step++) {
        uint64_t base = test_random(seed);
        uint16_t greatest = (uint16_t)EDDY_MIN(eddy_low_bits(8U << log2) / step - 1, UINT16_MAX);
        for (size_t i = 0; i < COUNT; i++) {
            expected[i] = (uint16_t)(test_random(seed) % (greatest + 1U));
            values[i] = base + expected[i] * step;
        }
        for (uint64_t rest = 0; rest < step; rest++) {
            void *items = narrowed(values, log2);
            assert_int_equal(kernels->divide[log2](out, items, COUNT, base, step, greatest),
                             rest == 0);
            if (rest == 0)
                assert_memory_equal(out, expected, sizeof out);
            test_free(items);
            values[COUNT - step]++;
        }
    }
}

static void divides_only_what_divides_exactly(void **state) {
    (void)state;
    for_each_width(check_divide, 0);
}

// These two follow the format's formula, with e = 3 and f = 1. They give false for a miss.
static bool encode_f32(uint64_t *out, float value) {
    float whole = (value * 1e3F * 1e-1F + 12582912.0F) - 12582912.0F;
    if (!(fabsf(whole) < 2147483648.0F))
        return false;
    *out = (uint32_t)(int32_t)whole;
    float back = (float)(int32_t)whole * 1e1F * 1e-3F;
    return eddy_load_u32(&back) == eddy_load_u32(&value);
}

static bool encode_f64(uint64_t *out, double value) {
    double whole = (value * 1e3 * 1e-1 + 6755399441055744.0) - 6755399441055744.0;
    if (!(fabs(whole) < 9223372036854775808.0))
        return false;
    *out = (uint64_t)(int64_t)whole;
    double back = (double)(int64_t)whole * 1e1 * 1e-3;
    return eddy_load_u64(&back) == eddy_load_u64(&value);
}

static void check_alp(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    static const double ODD[] = {0.0, -0.0, NAN, -INFINITY, 1e30, 0.001, 3e7, 9e16, -5e15};
    static float singles[COUNT];
    static double doubles[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double usual = ((double)(test_random(seed) % 200000) - 100000) / 100;
        doubles[i] = i % 7 == 0 ? ODD[i / 7 % EDDY_COUNT_OF(ODD)] : usual;
        singles[i] = (float)doubles[i];
    }
    bool is_single = log2 == 2;
    eddy_alp_factors factors = is_single ? (eddy_alp_factors){1e3F, 1e-1F, 1e1F, 1e-3F}
                                         : (eddy_alp_factors){1e3, 1e-1, 1e1, 1e-3};
    void *out = test_malloc((size_t)COUNT << log2);
    uint64_t missed[COUNT / 64 + 1];
    kernels->alp[log2](out, missed, is_single ? (void *)singles : doubles, COUNT, &factors);
    size_t hits = 0;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t integer = 0;
        bool is_hit =
            is_single ? encode_f32(&integer, singles[i]) : encode_f64(&integer, doubles[i]);
        assert_int_equal(eddy_bit_get(missed, i), !is_hit);
        if (is_hit)
            assert_int_equal(item_at(out, log2, i), integer);
        hits += is_hit;
    }
    assert_in_range(hits, COUNT / 4, COUNT - 50);
    assert_int_equal(missed[COUNT / 64] >> (COUNT % 64), 0);
    test_free(out);
}

static void encodes_floats_by_the_formula(void **state) {
    (void)state;
    for_each_width(check_alp, 2);
}

// The rounding formula does not round these, and no integer stands for them.
static void check_halves(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    (void)seed;
    float singles[] = {-5594037.5F, -5594037.0F};
    double doubles[] = {-0x1.4p51 - 0.5, -0x1.4p51};
    uint64_t out[2];
    uint64_t missed = 0;
    kernels->alp[log2](out, &missed, log2 == 2 ? (void *)singles : doubles, 2,
                       &(eddy_alp_factors){1, 1, 1, 1});
    assert_int_equal(missed, 1);
}

static void misses_large_negative_halves(void **state) {
    (void)state;
    for_each_width(check_halves, 2);
}

static void check_split(const eddy_pack_kernels *kernels, unsigned log2, uint64_t *seed) {
    static uint64_t values[COUNT];
    static uint16_t left[COUNT];
    test_random_bytes(values, sizeof values, seed);
    void *items = narrowed(values, log2);
    void *right = test_malloc((size_t)COUNT << log2);
    for (unsigned shift = (8U << log2) - 16; shift < 8U << log2; shift += 5) {
        kernels->split[log2](left, right, items, COUNT, shift);
        for (size_t i = 0; i < COUNT; i++) {
            assert_int_equal(left[i], item_at(items, log2, i) / ((uint64_t)1 << shift));
            assert_int_equal(item_at(right, log2, i), values[i] % ((uint64_t)1 << shift));
        }
    }
    test_free(right);
    test_free(items);
}

static void splits_bits_in_two(void **state) {
    (void)state;
    for_each_width(check_split, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packs_every_width_and_pads_with_zeros),
        cmocka_unit_test(puts_the_sign_in_the_lowest_bit),
        cmocka_unit_test(divides_only_what_divides_exactly),
        cmocka_unit_test(encodes_floats_by_the_formula),
        cmocka_unit_test(misses_large_negative_halves),
        cmocka_unit_test(splits_bits_in_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
