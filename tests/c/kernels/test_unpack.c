#include "kernels/unpack.h"
#include "support/fastlanes.h"
#include "support/harness.h"

enum {
    BLOCKS = 2,
    COUNT = BLOCKS * EDDY_BLOCK
};

typedef struct sample {
    eddy_packing packing;
    uint64_t values[COUNT];
    const uint8_t *bytes;
    uint64_t seed;
} sample;

// Runs `check` on every width of every word size, at every level that the CPU has.
static void for_each_packing(void (*check)(const eddy_unpack_kernels *, sample *)) {
    static sample data = {.seed = 1};
    for (unsigned log2 = 0; log2 < 4; log2++) {
        for (unsigned width = 0; width <= 8U << log2; width++) {
            data.packing = (eddy_packing){log2, width};
            for (size_t i = 0; i < COUNT; i++)
                data.values[i] = test_random(&data.seed) & eddy_low_bits(width);
            // Misaligned, and with nothing after it.
            size_t size = (size_t)width * EDDY_PACKED_ROW;
            uint8_t *memory = test_malloc(1 + BLOCKS * size);
            for (size_t block = 0; block < BLOCKS; block++)
                test_pack_block(memory + 1 + block * size, data.values + block * EDDY_BLOCK,
                                8U << log2, width);
            data.bytes = memory + 1;
            for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
                if (eddy_cpu_has(isa))
                    check(eddy_unpack_kernels_for(isa), &data);
            }
            test_free(memory);
        }
    }
}

static void check_unpack(const eddy_unpack_kernels *kernels, sample *data) {
    static uint8_t out[8 * EDDY_BLOCK];
    static uint8_t expected[8 * EDDY_BLOCK];
    for (unsigned log2 = 0; log2 <= data->packing.word_log2; log2++) {
        if (data->packing.width > 8U << log2)
            continue;
        uint64_t base = test_random(&data->seed);
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            memcpy(expected + (i << log2), &(uint64_t){data->values[i] + base}, (size_t)1 << log2);
        kernels->unpack(out, log2, data->bytes, data->packing, base);
        assert_memory_equal(out, expected, (size_t)EDDY_BLOCK << log2);
    }
}

static void check_test(const eddy_unpack_kernels *kernels, sample *data) {
    uint64_t word_mask = eddy_low_bits(8U << data->packing.word_log2);
    bool may_wrap = data->packing.width == 8U << data->packing.word_log2;
    for (size_t trial = 0; trial < 6; trial++) {
        uint64_t first = data->values[trial];
        uint64_t second = data->values[trial * 100];
        uint64_t low = may_wrap ? first : EDDY_MIN(first, second);
        uint64_t span = ((may_wrap ? second : EDDY_MAX(first, second)) - low) & word_mask;
        eddy_block_bits bits;
        eddy_block_bits expected = {0};
        for (size_t i = 0; i < EDDY_BLOCK; i++)
            eddy_bit_put(expected.words, i, ((data->values[i] - low) & word_mask) <= span);
        kernels->test(bits.words, data->bytes, data->packing, low, span);
        assert_memory_equal(&bits, &expected, sizeof bits);
    }
}

static void check_gather(const eddy_unpack_kernels *kernels, sample *data) {
    static uint64_t indices[EDDY_BLOCK];
    static uint64_t out[EDDY_BLOCK];
    size_t count = 1 + test_random(&data->seed) % EDDY_BLOCK;
    uint64_t offset = test_random(&data->seed) % EDDY_BLOCK;
    for (size_t i = 0; i < count; i++)
        indices[i] = test_random(&data->seed) % (COUNT - offset);
    indices[0] = COUNT - offset - 1;
    kernels->gather(out, data->bytes, data->packing, 5, indices, offset, count);
    for (size_t i = 0; i < count; i++)
        assert_true(out[i] == data->values[offset + indices[i]] + 5);
}

static void check_total(const eddy_unpack_kernels *kernels, sample *data) {
    if (!eddy_packed_can_total(data->packing))
        return;
    uint64_t expected = 0;
    for (size_t i = 0; i < EDDY_BLOCK; i++)
        expected += data->values[i];
    assert_true(kernels->total(data->bytes, data->packing) == expected);

    static uint8_t full[64 * EDDY_PACKED_ROW];
    memset(full, 0xff, sizeof full);
    eddy_u128 most = (eddy_u128)eddy_low_bits(data->packing.width) * EDDY_BLOCK;
    assert_true(kernels->total(full, data->packing) == most);
}

static void totals_without_overflow(void **state) {
    (void)state;
    for_each_packing(check_total);
}

static void unpacks_into_every_lane_that_holds_the_width(void **state) {
    (void)state;
    for_each_packing(check_unpack);
}

static void tests_ranges(void **state) {
    (void)state;
    for_each_packing(check_test);
}

static void gathers_in_any_order(void **state) {
    (void)state;
    for_each_packing(check_gather);
}

// With 3 bits in 32-bit words, slot 328 is bits 30 and 31 of word 8, and then bit 0 of word 40.
static void finds_a_value_that_straddles_words(void **state) {
    (void)state;
    eddy_packed_place place = eddy_packed_locate((eddy_packing){2, 3}, 328);
    assert_int_equal(place.first, 8 * 4);
    assert_int_equal(place.last, 40 * 4);
    assert_int_equal(place.shift, 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_into_every_lane_that_holds_the_width),
        cmocka_unit_test(tests_ranges),
        cmocka_unit_test(totals_without_overflow),
        cmocka_unit_test(gathers_in_any_order),
        cmocka_unit_test(finds_a_value_that_straddles_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
