#include "kernels/runs.h"

#include "base/bitmap.h"
#include "support/harness.h"

enum {
    WIDEST = 32,
    SLACK = 128,
    ROUNDS = 60
};

static uint32_t ends[EDDY_BLOCK];
static size_t run_of[EDDY_BLOCK];
static uint8_t values[EDDY_BLOCK * WIDEST];
static uint8_t out[EDDY_BLOCK * WIDEST + SLACK + 1];

static eddy_runs random_runs(size_t round, uint64_t *seed) {
    const size_t longest[] = {1, 3, 7, 20, 70, 2000};
    eddy_runs runs = {.ends = ends, .origin = UINT32_MAX - 300};
    runs.row_count = round % 5 == 0 ? EDDY_BLOCK : 1 + test_random(seed) % EDDY_BLOCK;
    for (size_t row = 0; row < runs.row_count; runs.count++) {
        size_t stop = row + 1 + test_random(seed) % longest[round % EDDY_COUNT_OF(longest)];
        ends[runs.count] = runs.origin + (uint32_t)stop;
        while (row < EDDY_MIN(stop, runs.row_count))
            run_of[row++] = runs.count;
    }
    return runs;
}

static void check_expand(const eddy_run_kernels *kernels, const eddy_runs *runs) {
    for (unsigned log2 = 0; log2 < 6; log2++) {
        size_t width = (size_t)1 << log2;
        out[runs->row_count * width + SLACK] = 0x5a;
        kernels->expand[log2](out, values, runs);
        for (size_t i = 0; i < runs->row_count; i++)
            assert_memory_equal(out + i * width, values + run_of[i] * width, width);
        assert_int_equal(out[runs->row_count * width + SLACK], 0x5a);
    }
}

static void check_bits(const eddy_run_kernels *kernels, const eddy_runs *runs,
                       const uint64_t *bits) {
    eddy_block_bits result;
    kernels->expand_bits(result.words, bits, runs);
    bool any[EDDY_BLOCK] = {false};
    for (size_t i = 0; i < runs->row_count; i++) {
        assert_int_equal(eddy_bit_get(result.words, i), eddy_bit_get(bits, run_of[i]));
        any[run_of[i]] |= eddy_bit_get(bits, i);
    }
    kernels->any_in_run(result.words, bits, runs);
    for (size_t i = 0; i < runs->count; i++)
        assert_int_equal(eddy_bit_get(result.words, i), any[i]);
}

static void check_spread(const eddy_run_kernels *kernels, const uint64_t *valid, size_t count) {
    static const uint8_t ZEROS[WIDEST] = {0};
    for (unsigned log2 = 0; log2 < 6; log2++) {
        size_t width = (size_t)1 << log2;
        kernels->spread[log2](out, values, valid, count);
        for (size_t i = 0, rank = 0; i < count; i++) {
            const uint8_t *expected = eddy_bit_get(valid, i) ? values + rank++ * width : ZEROS;
            assert_memory_equal(out + i * width, expected, width);
        }
    }
}

static void check_ascends(const eddy_run_kernels *kernels, size_t count, uint64_t *seed) {
    for (size_t i = 0; i < count; i++)
        ends[i] = (uint32_t)i * 4000000; // Past the sign bit.
    assert_true(kernels->ascends_u32(ends, count));
    if (count > 1) {
        size_t at = test_random(seed) % (count - 1);
        ends[at + 1] = ends[at];
        assert_false(kernels->ascends_u32(ends, count));
    }
}

static void kernels_match_plain_loops(void **state) {
    (void)state;
    uint64_t seed = 1;
    test_random_bytes(values, sizeof values, &seed);
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t round = 0; eddy_cpu_has(isa) && round < ROUNDS; round++) {
            eddy_runs runs = random_runs(round, &seed);
            eddy_block_bits bits;
            for (size_t i = 0; i < EDDY_BLOCK_WORDS; i++) {
                const uint64_t words[] = {0, UINT64_MAX, test_random(&seed),
                                          1ULL << (round + i) % 64};
                bits.words[i] = words[test_random(&seed) % EDDY_COUNT_OF(words)];
            }
            check_expand(eddy_run_kernels_for(isa), &runs);
            check_bits(eddy_run_kernels_for(isa), &runs, bits.words);
            check_spread(eddy_run_kernels_for(isa), bits.words, runs.row_count);
            check_ascends(eddy_run_kernels_for(isa), runs.row_count, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_match_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
