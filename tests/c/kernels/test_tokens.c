#include "base/bitmap.h"
#include "kernels/tokens.h"
#include "support/harness.h"

enum {
    TOKENS = 100,
    CODES = 333
};

typedef struct sample_table {
    eddy_token_bytes tokens[EDDY_TOKEN_TABLE_MARGIN + TOKENS + EDDY_TOKEN_TABLE_MARGIN];
    uint8_t sizes[TOKENS];
    eddy_token_table table;
} sample_table;

static void clear_table(sample_table *sample) {
    memset(sample, 0, sizeof *sample);
    sample->table = (eddy_token_table){.tokens = sample->tokens + EDDY_TOKEN_TABLE_MARGIN,
                                       .sizes = sample->sizes,
                                       .count = TOKENS};
}

static void check_expand(const eddy_token_kernels *kernels, size_t width, uint64_t *seed) {
    uint8_t text[(TOKENS + 1) * EDDY_LONGEST_TOKEN];
    uint32_t bounds[TOKENS + 1] = {0};
    sample_table sample;
    clear_table(&sample);
    eddy_token_table table = sample.table;
    uint8_t *sizes = table.sizes;
    table.are_short = width == EDDY_FSST_TOKEN_WIDTH;
    test_random_bytes(text, sizeof text, seed);
    for (size_t i = 0; i < TOKENS; i++) {
        sizes[i] = (uint8_t)(table.are_short && i % 9 == 0 ? 0 : 1 + test_random(seed) % width);
        bounds[i + 1] = bounds[i] + sizes[i];
        memcpy(&table.tokens[i], text + bounds[i], sizes[i]);
    }
    if (width == EDDY_LONGEST_TOKEN) {
        sample_table other;
        clear_table(&other);
        eddy_token_table filled = other.table;
        eddy_bytes dictionary = {text, bounds[TOKENS - 1] + width};
        assert_true(kernels->fill_table(&filled, dictionary, bounds));
        assert_memory_equal(other.tokens, sample.tokens, sizeof sample.tokens);
        assert_memory_equal(other.sizes, sizes, TOKENS);
        assert_false(kernels->fill_table(&filled, (eddy_bytes){text, dictionary.size - 1}, bounds));
        filled.count = 2;
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){0, 17, 18}));
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){0, 1, 1}));
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){UINT32_MAX, 1, 2}));
    }

    uint16_t codes[CODES];
    uint8_t expected[CODES * EDDY_LONGEST_TOKEN];
    uint8_t actual[(CODES + 1) * EDDY_LONGEST_TOKEN];
    size_t size = 0;
    for (size_t count = 0; count < CODES; count++) {
        codes[count] = (uint16_t)(test_random(seed) % TOKENS);
        memcpy(expected + size, text + bounds[codes[count]], sizes[codes[count]]);
        size += sizes[codes[count]];
        assert_int_equal(kernels->expand(actual, &table, codes, count + 1), size);
        assert_memory_equal(actual, expected, size);
    }
}

static void tokens_are_tabled_and_joined(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t width = 8; width <= 16 && eddy_cpu_has(isa); width += 8)
            check_expand(eddy_token_kernels_for(isa), width, &seed);
    }
}

static void check_widen(const eddy_token_kernels *kernels, size_t count, uint64_t *seed) {
    size_t symbol_count = 253 + test_random(seed) % 3;
    size_t escape_odds = 2 + test_random(seed) % 30;
    bool is_escaped = test_random(seed) % 2;
    bool expected_escaped = is_escaped;
    bool is_sound = true;
    uint8_t bytes[CODES];
    uint16_t expected[CODES];
    uint16_t actual[CODES];
    for (size_t i = 0; i < count; i++) {
        bytes[i] = test_random(seed) % escape_odds == 0 ? 255 : (uint8_t)test_random(seed);
        expected[i] = (uint16_t)(expected_escaped ? 256 + bytes[i] : bytes[i]);
        is_sound &= expected_escaped || bytes[i] == 255 || bytes[i] < symbol_count;
        expected_escaped = !expected_escaped && bytes[i] == 255;
    }
    size_t ceiling = kernels->widen_fsst(actual, bytes, count, symbol_count, &is_escaped);
    assert_true(is_sound ? ceiling < 512 : ceiling == SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        assert_true(expected[i] <= ceiling);
    assert_int_equal(is_escaped, expected_escaped);
    assert_memory_equal(actual, expected, count * sizeof *actual);
}

static void escapes_become_codes(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t count = 1; count <= CODES && eddy_cpu_has(isa); count++)
            check_widen(eddy_token_kernels_for(isa), count, &seed);
    }
}

// About one token in `odds` is a member.
static void check_flag(const eddy_token_kernels *kernels, size_t token_count, size_t odds,
                       uint64_t *seed) {
    uint64_t bits[128] = {0};
    uint8_t flags[64 * 128] = {0};
    bool is_member[64 * 128];
    eddy_token_set set = {.flags = flags, .bits = bits, .count = token_count};
    uint16_t member = 0;
    for (size_t i = 0; i < token_count; i++) {
        is_member[i] = test_random(seed) % odds == 0;
        if (is_member[i])
            eddy_token_set_add(&set, i);
        member = is_member[i] ? (uint16_t)i : member;
    }
    for (size_t count = 0; count <= CODES; count++) {
        uint16_t codes[CODES];
        uint64_t out[CODES / 64 + 1];
        for (size_t i = 0; i < count; i++)
            codes[i] = i % 7 == 0 ? member : (uint16_t)(test_random(seed) % token_count);
        kernels->flag(out, codes, count, &set);
        for (size_t i = 0; i < eddy_align_up(count, 64); i++)
            assert_int_equal(eddy_bit_get(out, i), i < count && is_member[codes[i]]);
    }
}

static void codes_are_looked_up_in_a_set(void **state) {
    (void)state;
    static const size_t TOKEN_COUNTS[] = {512, 3000, 4096, 4097, 8192};
    static const size_t ODDS[] = {2, 12, 16, 400};
    uint64_t seed = 3;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(TOKEN_COUNTS) && eddy_cpu_has(isa); i++) {
            for (size_t k = 0; k < EDDY_COUNT_OF(ODDS); k++)
                check_flag(eddy_token_kernels_for(isa), TOKEN_COUNTS[i], ODDS[k], &seed);
        }
    }
}

static void check_triple(const eddy_token_kernels *kernels, uint64_t *seed) {
    sample_table sample;
    clear_table(&sample);
    sample.table.count -= test_random(seed) % 4;
    uint8_t *bytes = (uint8_t *)sample.table.tokens;
    for (size_t i = 0; i < sample.table.count * EDDY_LONGEST_TOKEN; i++)
        bytes[i] = (uint8_t)(test_random(seed) % 4);
    eddy_byte_triple triple;
    for (size_t k = 0; k < 3; k++) {
        triple.bytes[k] = (uint8_t)(test_random(seed) % 4);
        triple.masks[k] = (uint8_t)(0xfc + test_random(seed) % 4);
    }
    uint16_t out[TOKENS + EDDY_TOKEN_TABLE_MARGIN];
    kernels->find_triple(out, &sample.table, triple);
    for (size_t i = 0; i < sample.table.count * EDDY_LONGEST_TOKEN; i++) {
        bool agrees[3];
        for (size_t k = 0; k < 3; k++)
            agrees[k] = (((bytes - 1)[i + k] ^ triple.bytes[k]) & triple.masks[k]) == 0;
        bool expected = (agrees[0] || i % 16 == 0) && agrees[1] &&
                        (agrees[2] || i % 16 == 15 || bytes[i + 1] == 0);
        assert_int_equal((out[i / 16] >> (i % 16)) & 1, expected);
    }
}

static void three_bytes_are_found_in_tokens(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t trial = 0; trial < 50 && eddy_cpu_has(isa); trial++)
            check_triple(eddy_token_kernels_for(isa), &seed);
    }
}

enum {
    LONGEST_ROW = 130,
    ROW_CODES = EDDY_BLOCK * LONGEST_ROW
};

static void check_marks(const eddy_token_kernels *kernels, const uint32_t *bounds, size_t count,
                        uint64_t *seed) {
    uint64_t bits[ROW_CODES / 64 + 2] = {0};
    for (size_t i = 0; i < bounds[count] + 8; i++)
        eddy_bit_put(bits, i, test_random(seed) % 60 == 0);
    uint8_t marks[EDDY_BLOCK];
    kernels->mark_rows(marks, bits, bounds, count);
    for (size_t row = 0; row < count; row++) {
        bool expected = false;
        for (size_t i = bounds[row]; i < bounds[row + 1]; i++)
            expected |= eddy_bit_get(bits, i);
        assert_int_equal(marks[row], expected);
    }
}

static void check_places(const eddy_token_kernels *kernels, const uint32_t *bounds, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (bounds[row] == bounds[row + 1])
            continue;
        uint32_t found[2];
        kernels->find_rows(found, (uint32_t[]){bounds[row + 1] - 1, bounds[row]}, 2, bounds, count);
        assert_int_equal(found[0], row);
        assert_int_equal(found[1], row);
    }
}

static void check_outermost(const eddy_token_kernels *kernels, const uint32_t *bounds, size_t count,
                            uint64_t *seed) {
    static uint16_t padded[1 + ROW_CODES + 1];
    uint16_t *codes = padded + 1;
    uint8_t table[TOKENS];
    test_random_bytes(table, sizeof table, seed);
    for (size_t i = 0; i < bounds[count]; i++)
        codes[i] = (uint16_t)(test_random(seed) % TOKENS);
    uint8_t firsts[EDDY_BLOCK];
    uint8_t lasts[EDDY_BLOCK];
    kernels->look_up_outermost(firsts, table, codes, bounds, count, false, 77);
    kernels->look_up_outermost(lasts, table, codes, bounds, count, true, 78);
    for (size_t row = 0; row < count; row++) {
        bool is_empty = bounds[row] == bounds[row + 1];
        assert_int_equal(firsts[row], is_empty ? 77 : table[codes[bounds[row]]]);
        assert_int_equal(lasts[row], is_empty ? 78 : table[codes[bounds[row + 1] - 1]]);
    }
}

static void codes_are_related_to_their_rows(void **state) {
    (void)state;
    static const size_t COUNTS[] = {1, 2, 31, 32, 33, 64, 500, EDDY_BLOCK - 1, EDDY_BLOCK};
    uint64_t seed = 5;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; i < 2 * EDDY_COUNT_OF(COUNTS) && eddy_cpu_has(isa); i++) {
            size_t count = COUNTS[i / 2];
            uint32_t bounds[EDDY_BLOCK + 1 + EDDY_BOUNDS_OVERREAD] = {0};
            size_t longest = i % 2 == 0 ? 3 : LONGEST_ROW;
            for (size_t row = 0; row < count; row++)
                bounds[row + 1] = bounds[row] + (uint32_t)(test_random(&seed) % longest);
            check_marks(eddy_token_kernels_for(isa), bounds, count, &seed);
            check_places(eddy_token_kernels_for(isa), bounds, count);
            check_outermost(eddy_token_kernels_for(isa), bounds, count, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_tabled_and_joined),
        cmocka_unit_test(escapes_become_codes),
        cmocka_unit_test(codes_are_looked_up_in_a_set),
        cmocka_unit_test(three_bytes_are_found_in_tokens),
        cmocka_unit_test(codes_are_related_to_their_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
