// The bit, move, match and logic kernels against plain loops.
#include <math.h>

#include "kernels/bits.h"
#include "kernels/logic.h"
#include "kernels/match.h"
#include "kernels/move.h"
#include "support/harness.h"

static const size_t COUNTS[] = {1, 7, 63, 64, 65, 200, 1023, 1024};

typedef struct trial {
    eddy_isa isa;
    size_t count;
    uint64_t seed;
    eddy_block_bits bits;
    eddy_block_bits other;
    _Alignas(64) uint8_t in[32 * EDDY_BLOCK];
    _Alignas(64) uint8_t out[32 * EDDY_BLOCK + 128];
} trial;

// Runs `check` at each level, with bits that are empty, sparse, even, dense and full.
static void for_each_trial(void (*check)(trial *)) {
    static trial data = {.seed = 7};
    for (data.isa = 0; data.isa < EDDY_ISA_COUNT; data.isa++) {
        for (size_t i = 0; eddy_cpu_has(data.isa) && i < 5 * EDDY_COUNT_OF(COUNTS); i++) {
            static const uint64_t PERCENTS[] = {0, 3, 50, 97, 100};
            data.count = COUNTS[i / 5];
            for (size_t bit = 0; bit < EDDY_BLOCK; bit++)
                eddy_bit_put(data.bits.words, bit, test_random(&data.seed) % 100 < PERCENTS[i % 5]);
            test_random_bytes(&data.other, sizeof data.other, &data.seed);
            for (size_t at = 0; at < sizeof data.in; at += 8)
                memcpy(data.in + at, &(uint64_t){test_random(&data.seed)}, 8);
            check(&data);
        }
    }
}

static uint64_t unsigned_at(const uint8_t *values, unsigned log2, size_t index) {
    uint64_t value = 0;
    memcpy(&value, values + (index << log2), (size_t)1 << log2);
    return value;
}

static void check_bits(trial *data) {
    const eddy_bit_kernels *kernels = eddy_bit_kernels_for(data->isa);
    uint64_t *positions = (uint64_t *)data->out;
    eddy_block_bits packed;
    eddy_block_bits nonzero;
    for (size_t i = 0; i < data->count; i++)
        data->in[i] = (uint8_t)(eddy_bit_get(&data->bits, i) << (i % 8));
    size_t listed = kernels->positions(positions, data->bits.words, data->count, 500);
    kernels->compress(packed.words, data->other.words, data->bits.words, data->count);
    kernels->from_bytes(nonzero.words, data->in, data->count);
    size_t seen = 0;
    for (size_t i = 0; i < data->count; i++) {
        assert_int_equal(eddy_bit_get(&nonzero, i), eddy_bit_get(&data->bits, i));
        if (!eddy_bit_get(&data->bits, i))
            continue;
        assert_int_equal(positions[seen], 500 + i);
        assert_int_equal(eddy_bit_get(&packed, seen++), eddy_bit_get(&data->other, i));
    }
    assert_int_equal(listed, seen);
    assert_int_equal(kernels->count(data->bits.words, data->count), seen);

    for (size_t i = 0; i < listed; i++)
        positions[i] -= 500;
    kernels->ranks(positions, listed, data->bits.words);
    for (size_t i = 0; i < listed; i++)
        assert_int_equal(positions[i], i);

    size_t words = eddy_words_for(data->count);
    uint64_t *inverted = memcpy(data->out, &data->other, sizeof data->other);
    inverted[words] = 0;
    kernels->invert(inverted, inverted, data->count);
    for (size_t i = 0; i < data->count; i++)
        assert_int_not_equal(eddy_bit_get(inverted, i), eddy_bit_get(&data->other, i));
    assert_int_equal(inverted[words], 0);
}

static void check_convert(trial *data) {
    for (eddy_lane from = 0; from <= EDDY_LANE_I256; from++) {
        for (eddy_lane to = 0; to <= EDDY_LANE_I256 && eddy_lane_is_integer(from); to++) {
            if (!eddy_lane_is_integer(to))
                continue;
            eddy_move_kernels_for(data->isa)->convert(data->out, to, data->in, from, data->count);
            size_t size = eddy_lane_size(from);
            for (size_t i = 0; i < data->count; i += 1 + i / 80) {
                uint8_t wide[32];
                bool is_negative =
                    !eddy_lane_is_unsigned(from) && data->in[(i + 1) * size - 1] >= 0x80;
                memset(wide, is_negative ? 0xff : 0, sizeof wide);
                memcpy(wide, data->in + i * size, size);
                assert_memory_equal(data->out + i * eddy_lane_size(to), wide, eddy_lane_size(to));
            }
        }
    }
}

static void check_selecting(trial *data) {
    const eddy_move_kernels *kernels = eddy_move_kernels_for(data->isa);
    for (unsigned log2 = 0; log2 < 6; log2++) {
        size_t size = (size_t)1 << log2;
        size_t kept = kernels->compress[log2](data->out, data->in, data->bits.words, data->count);
        size_t seen = 0;
        for (size_t i = 0; i < data->count; i++) {
            if (eddy_bit_get(&data->bits, i))
                assert_memory_equal(data->out + seen++ * size, data->in + i * size, size);
        }
        assert_int_equal(kept, seen);

        data->out[data->count * size] = 0xaa;
        kernels->fill[log2](data->out, &data->other, data->count);
        kernels->blend[log2](data->out, data->in, data->bits.words, data->count);
        for (size_t i = 0; i < data->count; i++) {
            const void *expected =
                eddy_bit_get(&data->bits, i) ? data->in + i * size : (void *)&data->other;
            assert_memory_equal(data->out + i * size, expected, size);
        }
        assert_int_equal(data->out[data->count * size], 0xaa);
    }
}

static void check_lookup(trial *data) {
    const eddy_move_kernels *kernels = eddy_move_kernels_for(data->isa);
    static const size_t TABLE_COUNTS[] = {1, 4, 8, 16, 17, 32, 200};
    static uint64_t storage[EDDY_BLOCK];
    uint8_t *codes = (uint8_t *)storage;
    for (unsigned code_log2 = 0; code_log2 < 4; code_log2++) {
        size_t table_count = TABLE_COUNTS[test_random(&data->seed) % EDDY_COUNT_OF(TABLE_COUNTS)];
        uint64_t greatest = 0;
        for (size_t i = 0; i < data->count; i++) {
            uint64_t code = test_random(&data->seed) % table_count;
            memcpy(codes + (i << code_log2), &code, (size_t)1 << code_log2);
            greatest = EDDY_MAX(greatest, code);
        }
        assert_int_equal(kernels->greatest[code_log2](codes, data->count), greatest);
        for (unsigned log2 = 0; log2 < 6; log2++) {
            kernels->lookup[log2][code_log2](data->out, data->in, codes, data->count);
            for (size_t i = 0; i < data->count; i++)
                assert_memory_equal(data->out + (i << log2),
                                    data->in + (unsigned_at(codes, code_log2, i) << log2),
                                    (size_t)1 << log2);
        }
    }
}

static void check_rebase(trial *data) {
    const eddy_move_kernels *kernels = eddy_move_kernels_for(data->isa);
    eddy_view *views = (eddy_view *)data->in;
    eddy_span *spans = (eddy_span *)(views + EDDY_BLOCK);
    for (size_t i = 0; i < data->count; i++) {
        views[i].size %= 26;
        spans[i].size %= 3;
    }
    eddy_view *kept = memset(data->out, 0xaa, (data->count + 1) * sizeof *views);
    kernels->keep_views(kept, views, data->bits.words, data->count);
    for (size_t i = 0; i < data->count; i++)
        assert_memory_equal(&kept[i], eddy_bit_get(&data->bits, i) ? &views[i] : &(eddy_view){0},
                            sizeof *views);
    assert_int_equal(kept[data->count].size, 0xaaaaaaaa);
    kernels->rebase_views((eddy_view *)data->out, views, 5, data->count);
    for (size_t i = 0; i < data->count; i++)
        views[i].source += views[i].size > 12 ? 5 : 0;
    assert_memory_equal(data->out, views, data->count * sizeof *views);
    kernels->rebase_spans((eddy_span *)data->out, spans, 9, data->count);
    for (size_t i = 0; i < data->count; i++)
        spans[i].source += spans[i].size > 0 ? 9 : 0;
    assert_memory_equal(data->out, spans, data->count * sizeof *spans);
}

static void check_integer_matches(trial *data) {
    const eddy_match_kernels *kernels = eddy_match_kernels_for(data->isa);
    static const uint64_t SIZES[] = {0, 1, 7, 16, 17, 50, 128, 129, 255, 256, 1000};
    for (unsigned log2 = 0; log2 < 4; log2++) {
        uint64_t all = eddy_low_bits((size_t)8 << log2);
        uint64_t low = test_random(&data->seed);
        uint64_t span = test_random(&data->seed) & all;
        if (test_random(&data->seed) % 4 == 0)
            span = all - span % 2;
        eddy_block_bits found;
        kernels->range[log2](found.words, data->in, data->count, low, span);
        for (size_t i = 0; i < data->count; i++)
            assert_int_equal(eddy_bit_get(&found, i),
                             ((unsigned_at(data->in, log2, i) - low) & all) <= span);

        uint64_t size = SIZES[test_random(&data->seed) % EDDY_COUNT_OF(SIZES)];
        for (size_t i = 0; i < data->count; i++)
            memcpy(data->out + (i << log2),
                   &(uint64_t){low - 20 + test_random(&data->seed) % (2 * size + 300)},
                   (size_t)1 << log2);
        kernels->table[log2](found.words, data->out, data->count, low, data->other.words, size);
        for (size_t i = 0; i < data->count; i++) {
            uint64_t index = (unsigned_at(data->out, log2, i) - low) & all;
            assert_int_equal(eddy_bit_get(&found, i),
                             index < size && eddy_bit_get(&data->other, index));
        }
    }
}

static void check_float_matches(trial *data) {
    static const double VALUES[] = {NAN, -INFINITY, -2, -0.0, 0, 1.5, 2, INFINITY};
    static const bool IS_INSIDE[] = {false, false, false, true, true, true, false, false};
    float *singles = (float *)data->out;
    double *doubles = (double *)(singles + EDDY_BLOCK);
    for (size_t i = 0; i < data->count; i++)
        doubles[i] = singles[i] = (float)VALUES[data->in[i] % 8];
    for (int with_nan = 0; with_nan < 2; with_nan++) {
        eddy_block_bits found[2];
        eddy_match_kernels_for(data->isa)->range_f32(found[0].words, singles, data->count, 0, 1.5F,
                                                     with_nan);
        eddy_match_kernels_for(data->isa)->range_f64(found[1].words, doubles, data->count, 0, 1.5,
                                                     with_nan);
        for (size_t i = 0; i < data->count; i++) {
            bool expected = data->in[i] % 8 == 0 ? with_nan : IS_INSIDE[data->in[i] % 8];
            assert_int_equal(eddy_bit_get(&found[0], i), expected);
            assert_int_equal(eddy_bit_get(&found[1], i), expected);
        }
    }
}

static void check_logic(trial *data) {
    const eddy_logic_kernels *kernels = eddy_logic_kernels_for(data->isa);
    const eddy_block_bits *in = (const eddy_block_bits *)data->in;
    eddy_block_bits out;
    eddy_block_bits valid;
    eddy_block_bits one = EDDY_NO_BITS;
    size_t row = data->count % EDDY_BLOCK;
    eddy_bit_put(one.words, row, true);
    assert_int_equal(kernels->overlap(one.words, in[0].words, EDDY_BLOCK_WORDS),
                     eddy_bit_get(&in[0], row));
    for (int decisive = 0; decisive < 2; decisive++) {
        uint64_t flip = decisive ? UINT64_MAX : 0;
        kernels->kleene(out.words, valid.words, in[0].words, in[1].words, in[2].words, in[3].words,
                        flip, EDDY_BLOCK_WORDS);
        for (size_t i = 0; i < EDDY_BLOCK; i++) {
            bool is_decided = (eddy_bit_get(&in[1], i) && eddy_bit_get(&in[0], i) == decisive) ||
                              (eddy_bit_get(&in[3], i) && eddy_bit_get(&in[2], i) == decisive);
            assert_int_equal(eddy_bit_get(&valid, i),
                             is_decided || (eddy_bit_get(&in[1], i) && eddy_bit_get(&in[3], i)));
            if (eddy_bit_get(&valid, i))
                assert_int_equal(eddy_bit_get(&out, i), is_decided == decisive);
        }
        kernels->combine(out.words, in[0].words, in[1].words, flip, EDDY_BLOCK_WORDS);
        for (size_t i = 0; i < EDDY_BLOCK; i++) {
            bool left = eddy_bit_get(&in[0], i), right = eddy_bit_get(&in[1], i);
            assert_int_equal(eddy_bit_get(&out, i), decisive ? left || right : left && right);
        }

        eddy_coverage coverage = kernels->narrow(out.words, EDDY_ALL_BITS.words, data->bits.words,
                                                 EDDY_ALL_BITS.words, flip, 0, data->count);
        size_t kept = 0;
        for (size_t i = 0; i < data->count; i++)
            kept += eddy_bit_get(&data->bits, i) != decisive;
        assert_int_equal(coverage, (kept > 0) + (kept == data->count));
        kernels->narrow(out.words, in[0].words, in[1].words, in[2].words, flip, UINT64_MAX,
                        data->count);
        for (size_t i = 0; i < data->count; i++) {
            bool holds = eddy_bit_get(&in[2], i) && eddy_bit_get(&in[1], i) != decisive;
            assert_int_equal(eddy_bit_get(&out, i), eddy_bit_get(&in[0], i) && !holds);
        }
    }
}

static void kernels_agree_with_plain_loops(void **state) {
    void (**check)(trial *) = (void (**)(trial *)) * state;
    for_each_trial(*check);
}

#define TRIALS(check)                                                                              \
    {                                                                                              \
#check, kernels_agree_with_plain_loops, NULL, NULL, (void *)&(void (*)(trial *)) {         \
            check                                                                                  \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIALS(check_bits),          TRIALS(check_convert), TRIALS(check_selecting),
        TRIALS(check_lookup),        TRIALS(check_rebase),  TRIALS(check_integer_matches),
        TRIALS(check_float_matches), TRIALS(check_logic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
