#include "kernels/tokens.h"
#include "support/harness.h"

enum {
    TOKENS = 100,
    CODES = 333
};

static void check_expand(const eddy_token_kernels *kernels, size_t width, uint64_t *seed) {
    uint8_t text[(TOKENS + 1) * EDDY_LONGEST_TOKEN];
    uint32_t bounds[TOKENS + 1] = {0};
    uint8_t bytes[(TOKENS + 1) * EDDY_LONGEST_TOKEN] = {0};
    uint8_t sizes[TOKENS];
    test_random_bytes(text, sizeof text, seed);
    for (size_t i = 0; i < TOKENS; i++) {
        sizes[i] = (uint8_t)(1 + test_random(seed) % width);
        bounds[i + 1] = bounds[i] + sizes[i];
        memcpy(bytes + i * width, text + bounds[i], sizes[i]);
    }
    if (width == EDDY_LONGEST_TOKEN) {
        uint8_t filled_bytes[sizeof bytes];
        uint8_t filled_sizes[TOKENS];
        eddy_token_table filled = {filled_bytes, filled_sizes, TOKENS, width};
        eddy_bytes dictionary = {text, bounds[TOKENS - 1] + width};
        assert_true(kernels->fill_table(&filled, dictionary, bounds));
        assert_memory_equal(filled_bytes, bytes, TOKENS * width);
        assert_memory_equal(filled_sizes, sizes, TOKENS);
        assert_false(kernels->fill_table(&filled, (eddy_bytes){text, dictionary.size - 1}, bounds));
        filled.count = 2;
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){0, 17, 18}));
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){0, 1, 1}));
        assert_false(kernels->fill_table(&filled, dictionary, (uint32_t[]){UINT32_MAX, 1, 2}));
    }

    eddy_token_table table = {bytes, sizes, TOKENS, width};
    uint16_t codes[CODES];
    uint8_t expected[CODES * EDDY_LONGEST_TOKEN];
    uint8_t actual[CODES * EDDY_LONGEST_TOKEN];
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
    assert_int_equal(kernels->widen_fsst(actual, bytes, count, symbol_count, &is_escaped),
                     is_sound);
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

static void check_flag(const eddy_token_kernels *kernels, size_t token_count, uint64_t *seed) {
    uint64_t bits[128];
    uint8_t flags[64 * 128];
    test_random_bytes(bits, sizeof bits, seed);
    for (size_t i = 0; i < token_count; i++)
        flags[i] = (bits[i / 64] >> (i % 64)) & 1 ? 0xff : 0;
    for (size_t count = 0; count <= CODES; count++) {
        uint16_t codes[CODES];
        uint64_t out[CODES / 64 + 1];
        for (size_t i = 0; i < count; i++)
            codes[i] = (uint16_t)(test_random(seed) % token_count);
        kernels->flag(out, codes, count, &(eddy_token_set){flags, bits, token_count});
        for (size_t i = 0; i < eddy_align_up(count, 64); i++)
            assert_int_equal((out[i / 64] >> (i % 64)) & 1, i < count && flags[codes[i]] != 0);
    }
}

static void codes_are_looked_up_in_a_set(void **state) {
    (void)state;
    static const size_t TOKEN_COUNTS[] = {512, 3000, 4096, 4097, 8192};
    uint64_t seed = 3;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(TOKEN_COUNTS) && eddy_cpu_has(isa); i++)
            check_flag(eddy_token_kernels_for(isa), TOKEN_COUNTS[i], &seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_tabled_and_joined),
        cmocka_unit_test(escapes_become_codes),
        cmocka_unit_test(codes_are_looked_up_in_a_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
