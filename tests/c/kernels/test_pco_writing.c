#include <math.h>
#include <stdlib.h>

#include "base/bitmap.h"
#include "kernels/pco_pack.h"
#include "kernels/pco_split.h"
#include "kernels/pco_survey.h"
#include "support/harness.h"

enum {
    MOST = 256
};

static uint64_t seed = 1;

static size_t below(size_t limit) {
    return test_random(&seed) % limit;
}

// Joining is tested against the format, and splitting must undo it.
static void check_split(eddy_isa isa, eddy_pco_join join) {
    size_t size = eddy_lane_size(join.lane);
    size_t count = 1 + below(MOST);
    uint64_t numbers[MOST];
    test_random_bytes(numbers, sizeof numbers, &seed);
    for (size_t i = 0; join.mode == EDDY_PCO_FLOAT_MULT && i < count; i += 2) {
        if (size == 4)
            ((float *)numbers)[i] = (float)i * 0.1f;
        else
            ((double *)numbers)[i] = (double)i * 0.1;
    }
    uint64_t latents[2][MOST] = {{0}};
    eddy_pco_split_kernels_for(isa)->split(latents[0], latents[1], &join, numbers, count);

    uint32_t narrow[2][MOST];
    uint64_t centre = (uint64_t)1 << (8 * size - 1);
    for (size_t i = 0; i < count; i++) {
        assert_true((latents[0][i] | latents[1][i]) <= eddy_low_bits(8 * size));
        if (join.mode == EDDY_PCO_INT_MULT)
            assert_true(latents[1][i] < join.parameter);
        if (join.mode == EDDY_PCO_FLOAT_MULT && i % 2 == 0)
            assert_true(latents[0][i] == centre + i && latents[1][i] == centre);
        narrow[0][i] = (uint32_t)latents[0][i];
        narrow[1][i] = (uint32_t)latents[1][i];
    }
    uint64_t joined[MOST];
    eddy_pco_join_kernels_for(isa)->join(joined, &join, size == 8 ? (void *)latents[0] : narrow[0],
                                         size == 8 ? (void *)latents[1] : narrow[1], count);
    assert_memory_equal(joined, numbers, count * size);
}

static void check_splits(eddy_isa isa) {
    for (eddy_lane lane = EDDY_LANE_U16; lane <= EDDY_LANE_F64; lane++) {
        if (lane == EDDY_LANE_I8)
            continue;
        size_t width = 8 * eddy_lane_size(lane);
        uint64_t base = test_random(&seed) >> (64 - width + below(width));
        check_split(isa, (eddy_pco_join){EDDY_PCO_CLASSIC, lane, 0});
        if (eddy_lane_is_float(lane))
            check_split(isa, (eddy_pco_join){EDDY_PCO_FLOAT_QUANT, lane, 1 + below(10)});
        else
            check_split(isa, (eddy_pco_join){EDDY_PCO_INT_MULT, lane, EDDY_MAX(base, 2)});
    }
    check_split(isa, (eddy_pco_join){EDDY_PCO_FLOAT_MULT, EDDY_LANE_F32, 0x3dcccccd});
    check_split(isa, (eddy_pco_join){EDDY_PCO_FLOAT_MULT, EDDY_LANE_F64, 0x3fb999999999999a});
}

static void check_deltas(eddy_isa isa) {
    const eddy_pco_split_kernels *kernels = eddy_pco_split_kernels_for(isa);
    size_t count = 1 + below(MOST - 3);
    size_t period = 2 + below(9);
    uint64_t latents[MOST];
    for (size_t i = 0; i < count; i++)
        latents[i] = i < period ? (uint32_t)test_random(&seed) : latents[i - period];
    uint64_t moved[MOST];
    size_t gap = below(3);
    memcpy(moved + gap, latents, count * sizeof *latents);
    kernels->difference(moved, moved + gap, count, 5, UINT32_MAX);

    static eddy_pco_recent recent;
    memset(&recent, 0, sizeof recent);
    uint64_t lookbacks[MOST];
    uint64_t differences[MOST];
    kernels->find_lookbacks(lookbacks, differences, &recent, latents, count, 32);
    for (size_t i = 1; i < count; i++) {
        assert_int_equal(moved[i - 1], (uint32_t)(latents[i] - latents[i - 1] + 5));
        uint64_t lookback = lookbacks[i - 1];
        assert_true(lookback >= 1 && lookback <= i && (i < 2 * period || lookback == period));
        assert_int_equal(differences[i - 1],
                         (uint32_t)(latents[i] - latents[i - lookback] + (1U << 31)));
    }
}

static int compare_latents(const void *left, const void *right) {
    return (eddy_load_u64(left) > eddy_load_u64(right)) -
           (eddy_load_u64(left) < eddy_load_u64(right));
}

static void check_sorting(eddy_isa isa) {
    const eddy_pco_survey_kernels *kernels = eddy_pco_survey_kernels_for(isa);
    size_t count = (size_t)1 << below(9);
    size_t shift = below(64);
    uint64_t latents[MOST];
    uint64_t expected[MOST];
    uint64_t spare[MOST];
    for (size_t i = 0; i < count; i++)
        expected[i] = latents[i] = test_random(&seed) >> shift;
    qsort(expected, count, sizeof *expected, compare_latents);
    eddy_pco_cell all = kernels->enclose(latents, count);
    assert_true(all.least == expected[0] && all.greatest == expected[count - 1]);
    assert_memory_equal(kernels->sort(latents, spare, count), expected, count * sizeof *expected);
}

static void check_counting(eddy_isa isa) {
    const eddy_pco_survey_kernels *kernels = eddy_pco_survey_kernels_for(isa);
    size_t count = 1 + below(MOST);
    eddy_pco_grid grid = {.first = 10, .slot_count = 4, .shift = 2};
    const uint64_t tree[] = {0, 47, 43, 51};
    uint64_t latents[MOST];
    uint16_t expected_slots[MOST];
    eddy_pco_cell expected[4];
    eddy_pco_cell cells[4];
    for (size_t i = 0; i < 4; i++)
        cells[i] = expected[i] = (eddy_pco_cell){.least = UINT64_MAX};
    for (size_t i = 0; i < count; i++) {
        expected_slots[i] = (uint16_t)below(4);
        latents[i] = 40 + 4 * expected_slots[i] + below(4);
        eddy_pco_cell *cell = &expected[expected_slots[i]];
        *cell = (eddy_pco_cell){EDDY_MIN(cell->least, latents[i]),
                                EDDY_MAX(cell->greatest, latents[i]), cell->count + 1};
    }
    uint16_t slots[2][MOST];
    uint32_t counts[16] = {0};
    kernels->count(slots[0], counts, grid, below(2), latents, count);
    kernels->classify(slots[1], cells, tree, 2, latents, count);
    assert_memory_equal(slots[0], expected_slots, count * sizeof *expected_slots);
    assert_memory_equal(slots[1], expected_slots, count * sizeof *expected_slots);
    assert_memory_equal(cells, expected, sizeof cells);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(counts[i], expected[i].count);

    uint32_t rows[MOST];
    uint32_t narrow_counts[2] = {0};
    kernels->count(slots[0], narrow_counts, (eddy_pco_grid){11, 2, 2}, false, latents, count);
    assert_int_equal(kernels->find_slot(rows, slots[0], count, 1), count - expected[1].count);
    for (size_t i = 0, found = 0; i < count; i++)
        if (expected_slots[i] != 1)
            assert_int_equal(rows[found++], i);
}

static void check_search(eddy_isa isa) {
    uint64_t least[64] = {0};
    float before[64] = {0};
    float cost[64] = {0};
    size_t stop = 1 + below(63);
    size_t shift = 6 + below(58);
    for (size_t i = 1; i <= stop; i++) {
        least[i] = least[i - 1] + 1 + (test_random(&seed) >> shift);
        before[i] = before[i - 1] + (float)(1 + below(100));
        cost[i] = before[i] * (float)(70 - shift + below(3));
    }
    uint64_t greatest = least[stop] - 1;
    eddy_pco_search search = {least, before, cost, 2 * before[stop]};
    size_t start = eddy_pco_survey_kernels_for(isa)->best_start(&search, stop, greatest);
    float found = cost[stop];
    assert_true(start < stop);
    for (size_t i = 0; i < stop; i++) {
        double count = before[stop] - before[i];
        int offset_bits = greatest == least[i] ? 0 : 64 - __builtin_clzll(greatest - least[i]);
        double exact = cost[i] + count * (offset_bits + log2(search.total / count));
        assert_true(i == start ? fabs(found - exact) < 0.2 : found < exact + 0.2);
    }
    assert_int_equal(eddy_pco_survey_kernels_baseline.best_start(&search, stop, greatest), start);
    assert_true(cost[stop] == found);
}

static uint64_t take_bits(const uint8_t *bytes, size_t *at, unsigned count) {
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value |= (uint64_t)eddy_bit_get(bytes, (*at)++) << i;
    return value;
}

// With the example table of the format's description: weights 4, 3 and 1.
static void check_packing(eddy_isa isa) {
    static const uint16_t BIN_OF_STATE[] = {0, 1, 0, 2, 1, 0, 1, 0};
    static const unsigned STATE_BITS[] = {1, 2, 1, 3, 1, 1, 1, 1};
    static const unsigned NEXT[] = {0, 4, 2, 0, 0, 4, 2, 6};
    static const uint16_t NEXT_STATES[] = {8, 10, 13, 15, 9, 12, 14, 11};
    uint16_t widest = (uint16_t)below(65);
    const eddy_pco_code of_bin[] = {{7, (1 << 16) - 8, -4, widest},
                                    {test_random(&seed), (2 << 16) - 12, 1, widest / 2},
                                    {0, (3 << 16) - 8, 6, 0}};
    eddy_pco_codes codes = {of_bin, NEXT_STATES, widest};
    size_t count = 1 + below(MOST);
    uint16_t bins[MOST];
    uint64_t latents[MOST];
    for (size_t i = 0; i < count; i++) {
        bins[i] = BIN_OF_STATE[below(8)];
        latents[i] = of_bin[bins[i]].lower +
                     (test_random(&seed) & eddy_low_bits(of_bin[bins[i]].offset_bits));
    }

    const eddy_pco_pack_kernels *kernels = eddy_pco_pack_kernels_for(isa);
    uint8_t room[9 * MOST] = {0};
    uint8_t *end = room + sizeof room - 1;
    eddy_pco_backwards out = {.at = end};
    uint32_t states[4] = {8, 8, 8, 8};
    kernels->write_offsets(&out, &codes, bins, latents, count);
    kernels->write_symbols(&out, states, &codes, bins, count);
    unsigned skip = 8 - (unsigned)out.pending_count;
    out.at[-1] = (uint8_t)(out.pending << skip);
    uint8_t bytes[sizeof room];
    kernels->shift_down(bytes, out.at - 1, (size_t)(end - out.at) + 1, skip);

    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        size_t state = states[i % 4] - 8;
        assert_int_equal(BIN_OF_STATE[state], bins[i]);
        states[i % 4] = 8 + NEXT[state] + (uint32_t)take_bits(bytes, &at, STATE_BITS[state]);
    }
    for (size_t i = 0; i < count; i++) {
        const eddy_pco_code *code = &of_bin[bins[i]];
        assert_int_equal(code->lower + take_bits(bytes, &at, code->offset_bits), latents[i]);
    }
    assert_int_equal(at, 8 * (size_t)(end - out.at) + out.pending_count);
    assert_int_equal(take_bits(bytes, &at, skip), 0);
}

static void at_every_level(void (*check)(eddy_isa)) {
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++)
        for (size_t round = 0; round < 200 && eddy_cpu_has(isa); round++)
            check(isa);
}

static void numbers_become_latents(void **state) {
    (void)state;
    at_every_level(check_splits);
    at_every_level(check_deltas);
}

static void latents_are_surveyed(void **state) {
    (void)state;
    at_every_level(check_sorting);
    at_every_level(check_counting);
    at_every_level(check_search);
}

static void latents_become_bits(void **state) {
    (void)state;
    at_every_level(check_packing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_become_latents),
        cmocka_unit_test(latents_are_surveyed),
        cmocka_unit_test(latents_become_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
