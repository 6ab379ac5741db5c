#include "kernels/pco.h"

#include "base/bitmap.h"
#include "kernels/pco_join.h"
#include "support/harness.h"
#include "types/half.h"

static uint64_t seed = 1;
static uint8_t bytes[EDDY_PCO_BATCH * 10 + EDDY_PCO_OVERREAD];

static uint64_t read_bits(size_t *at, unsigned count) {
    uint64_t value = 0;
    for (unsigned i = 0; i < count; i++)
        value |= (uint64_t)eddy_bit_get(bytes, (*at)++) << i;
    return value;
}

static uint64_t item_of(const void *items, size_t i, size_t size) {
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)items + i * size, size);
    return value;
}

static size_t random_count(void) {
    return test_random(&seed) % 2 ? EDDY_PCO_BATCH : 1 + test_random(&seed) % EDDY_PCO_BATCH;
}

static void check_reading(const eddy_pco_kernels *kernels, unsigned max_bits, bool is_wide) {
    static uint64_t entries[1 << 14];
    uint64_t lowers[8];
    test_random_bytes(lowers, sizeof lowers, &seed);
    test_random_bytes(bytes, sizeof bytes, &seed);
    bool has_lowers = is_wide && (max_bits > 31 || max_bits % 5 == 4);
    eddy_pco_bins bins = {entries, max_bits % 15, max_bits, has_lowers ? lowers : NULL, lowers[0]};
    size_t size = (size_t)1 << bins.table_log;
    for (size_t i = 0; i < size; i++) {
        unsigned state_bits = (unsigned)(test_random(&seed) % (bins.table_log + 1));
        uint64_t next = test_random(&seed) % size >> state_bits << state_bits;
        uint64_t offset_bits = max_bits % 2 ? max_bits : test_random(&seed) % (max_bits + 1);
        uint64_t bin = test_random(&seed) % (has_lowers ? 8 : (uint64_t)1 << 31);
        entries[i] =
            eddy_pco_entry(state_bits, (unsigned)offset_bits, (uint32_t)next, (uint32_t)bin);
    }

    uint64_t states[4];
    uint64_t expected_states[4];
    for (size_t i = 0; i < 4; i++)
        states[i] = expected_states[i] = entries[test_random(&seed) % size];
    size_t count = random_count();
    size_t at = test_random(&seed) % 8;
    uint64_t symbols[EDDY_PCO_BATCH];
    size_t middle = kernels->read_symbols(symbols, states, &bins, bytes, at, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = expected_states[i % 4];
        assert_int_equal(symbols[i], entry);
        expected_states[i % 4] = entries[(uint16_t)(entry >> 16) + read_bits(&at, (uint8_t)entry)];
    }
    assert_int_equal(middle, at);
    assert_memory_equal(states, expected_states, sizeof states);

    uint64_t latents[EDDY_PCO_BATCH];
    size_t stop = kernels->read_offsets[is_wide](latents, symbols, &bins, bytes, at, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t latent = has_lowers ? lowers[symbols[i] >> 32] : bins.base + (symbols[i] >> 32);
        latent += read_bits(&at, (uint8_t)(symbols[i] >> 8));
        assert_int_equal(item_of(latents, i, is_wide ? 8 : 4), is_wide ? latent : (uint32_t)latent);
    }
    assert_int_equal(stop, at);
}

static void check_deltas(const eddy_pco_kernels *kernels, bool is_wide) {
    size_t size = is_wide ? 8 : 4;
    uint64_t mask = eddy_low_bits(8 * size);
    size_t count = random_count();
    uint64_t before[EDDY_PCO_BATCH + 4];
    uint64_t after[EDDY_PCO_BATCH + 4];
    test_random_bytes(before, sizeof before, &seed);
    memcpy(after, before, sizeof after);
    uint64_t sum = test_random(&seed) & mask;
    uint64_t total = kernels->running_sum[is_wide](after, sum, count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(item_of(after, i, size), sum);
        sum = (sum + item_of(before, i, size)) & mask;
    }
    assert_int_equal(total, sum);

    uint32_t lookbacks[EDDY_PCO_BATCH];
    for (size_t i = 0; i < count; i++)
        lookbacks[i] = 1 + (uint32_t)(test_random(&seed) % 20);
    memcpy(after, before, sizeof after);
    kernels->look_back[is_wide](after, 4, lookbacks, count);
    for (size_t i = 4; i < 4 + count; i++) {
        uint64_t earlier = lookbacks[i - 4] > i ? 0 : item_of(after, i - lookbacks[i - 4], size);
        assert_int_equal(item_of(after, i, size), (item_of(before, i, size) + earlier) & mask);
    }
}

static void check_convolve(const eddy_pco_kernels *kernels) {
    // (2 - 3 * 10 + 5 * 20) / 4 is 18. Then 2 - 3 * 20 + 5 * 1 is below 0, and counts as 0.
    eddy_pco_filter filter = {.bias = 2, .weights = {-3, 5}, .order = 2, .shift = 2};
    uint32_t history[] = {10, 20, 0x10000 - 17, 7, 0};
    kernels->convolve(history, &filter, 0xffff, 3);
    assert_memory_equal(history, ((uint32_t[]){10, 20, 1, 7, 8}), sizeof history);
}

static uint64_t float_product(uint64_t primary, uint64_t base, unsigned width) {
    uint64_t top = (uint64_t)1 << (width - 1);
    double whole = primary >= top ? (double)(primary - top) : -(double)(top - 1 - primary);
    if (width == 16)
        return eddy_half_from_double(whole * eddy_half_to_float((uint16_t)base));
    union {
        uint64_t bits;
        float f32;
        double f64;
    } number = {.bits = base};
    if (width == 32)
        number.f32 *= (float)whole;
    else
        number.f64 *= whole;
    return number.bits;
}

static uint64_t plain_join(const eddy_pco_join *join, uint64_t primary, uint64_t secondary) {
    unsigned width = 8 * (unsigned)eddy_lane_size(join->lane);
    uint64_t top = (uint64_t)1 << (width - 1);
    uint64_t latent = primary;
    if (join->mode == EDDY_PCO_INT_MULT) {
        latent = primary * join->parameter + secondary;
    } else if (join->mode == EDDY_PCO_FLOAT_QUANT) {
        bool is_positive = primary >= top >> join->parameter;
        latent = primary << join->parameter;
        latent += is_positive ? secondary : eddy_low_bits(join->parameter) - secondary;
    } else if (join->mode == EDDY_PCO_FLOAT_MULT) {
        uint64_t product = float_product(primary, join->parameter, width);
        latent = (product & top ? ~product : product ^ top) + secondary + top;
    }
    if (eddy_lane_is_float(join->lane) && (latent & top) == 0)
        latent = ~latent;
    else if (!eddy_lane_is_unsigned(join->lane))
        latent ^= top;
    return latent & eddy_low_bits(width);
}

static void check_join(eddy_isa isa, eddy_pco_join join) {
    size_t size = eddy_lane_size(join.lane);
    size_t held = EDDY_MAX(size, 4);
    size_t count = random_count();
    uint64_t primary[EDDY_PCO_BATCH];
    uint64_t secondary[EDDY_PCO_BATCH];
    uint64_t out[EDDY_PCO_BATCH];
    test_random_bytes(primary, sizeof primary, &seed);
    test_random_bytes(secondary, sizeof secondary, &seed);
    for (size_t i = 0; i < count && join.mode != EDDY_PCO_CLASSIC; i++) {
        uint64_t middle = (uint64_t)1 << (8 * size - 1);
        middle >>= join.mode == EDDY_PCO_FLOAT_QUANT ? join.parameter : 0;
        uint64_t latent = middle + test_random(&seed) % 4000 - 2000;
        memcpy((uint8_t *)primary + i * held, &latent, size);
    }
    eddy_pco_join_kernels_for(isa)->join(out, &join, primary, secondary, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t latent = item_of(primary, i, held) & eddy_low_bits(8 * size);
        assert_int_equal(item_of(out, i, size),
                         plain_join(&join, latent, item_of(secondary, i, held)));
    }
}

static void check_joins(eddy_isa isa) {
    const uint64_t tenths[] = {0x2e66, 0x3dcccccd, 0x3fb999999999999a};
    for (eddy_lane lane = EDDY_LANE_U16; lane <= EDDY_LANE_F64; lane++) {
        if (lane == EDDY_LANE_I8)
            continue;
        check_join(isa, (eddy_pco_join){EDDY_PCO_CLASSIC, lane, 0});
        if (eddy_lane_is_float(lane)) {
            check_join(isa, (eddy_pco_join){EDDY_PCO_FLOAT_QUANT, lane, 3});
            check_join(isa,
                       (eddy_pco_join){EDDY_PCO_FLOAT_MULT, lane, tenths[lane - EDDY_LANE_F16]});
        } else {
            check_join(isa, (eddy_pco_join){EDDY_PCO_INT_MULT, lane, 60001});
        }
    }
}

static void kernels_match_plain_loops(void **state) {
    (void)state;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        if (!eddy_cpu_has(isa))
            continue;
        const eddy_pco_kernels *kernels = eddy_pco_kernels_for(isa);
        for (unsigned bits = 0; bits <= 64; bits++) {
            check_reading(kernels, bits, true);
            check_reading(kernels, bits / 2, false);
            check_deltas(kernels, bits % 2);
        }
        check_convolve(kernels);
        check_joins(isa);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_match_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
