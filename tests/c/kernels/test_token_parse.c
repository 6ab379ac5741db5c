#include <stdlib.h>

#include "base/bitmap.h"
#include "kernels/token_parse.h"
#include "support/harness.h"

enum {
    MOST_TOKENS = 600,
    MOST_ROWS = 2100,
    LONGEST_ROW = 40,
    LITERALS = 1000
};

typedef struct sample {
    eddy_token tokens[MOST_TOKENS];
    size_t token_count;
    uint8_t bytes[MOST_ROWS * LONGEST_ROW + 16];
    uint32_t bounds[MOST_ROWS + 1];
    uint16_t codes[MOST_ROWS * LONGEST_ROW + EDDY_PARSE_LANES];
    uint32_t offsets[MOST_ROWS + 1];
    eddy_token_prefix prefixes[256 + 4 * MOST_TOKENS];
    uint16_t prefix_codes[256 + 4 * MOST_TOKENS];
    uint32_t slots[4096]; // Few, so that they collide.
} sample;

// Zeros look like padding, and bytes that differ only in their top bit make hashes agree.
static uint8_t random_byte(uint64_t *seed) {
    static const uint8_t BYTES[] = {0, 0, 0, 0, 0x80, 0x80, 'a', 0xff};
    return BYTES[test_random(seed) % sizeof BYTES];
}

static void make_tokens(sample *self, size_t longest, size_t tries, uint64_t *seed) {
    self->token_count = 0;
    for (size_t i = 0; i < tries; i++) {
        eddy_token token = {.size = (uint32_t)(1 + i * longest / tries)};
        for (size_t j = 0; j < token.size; j++)
            ((uint8_t *)token.words)[j] = random_byte(seed);
        bool is_new = true;
        for (size_t j = 0; j < self->token_count; j++) {
            const eddy_token *other = &self->tokens[j];
            is_new &= other->size != token.size || memcmp(other->words, token.words, 16) != 0;
        }
        token.code = (uint32_t)self->token_count;
        if (is_new)
            self->tokens[self->token_count++] = token;
    }
}

// Tokens, parts of tokens and noise, cut into rows anywhere.
static void make_rows(sample *self, size_t count, uint64_t *seed) {
    for (size_t row = 0; row < count; row++) {
        size_t size = test_random(seed) % 4 == 0 ? 0 : test_random(seed) % LONGEST_ROW;
        self->bounds[row + 1] = self->bounds[row] + (uint32_t)size;
    }
    for (size_t at = 0; at < self->bounds[count];) {
        self->bytes[at] = random_byte(seed);
        if (self->token_count == 0 || test_random(seed) % 4 == 0) {
            at++;
            continue;
        }
        const eddy_token *token = &self->tokens[test_random(seed) % self->token_count];
        memcpy(self->bytes + at, token->words, sizeof token->words);
        at += token->size - test_random(seed) % 2;
    }
}

static void expect_greedy(const sample *self, size_t count) {
    size_t next = 0;
    assert_int_equal(self->offsets[0], 0);
    for (size_t row = 0; row < count; row++) {
        for (size_t at = self->bounds[row]; at < self->bounds[row + 1];) {
            eddy_token best = {.size = 1, .code = LITERALS + self->bytes[at]};
            for (size_t i = 0; i < self->token_count; i++) {
                const eddy_token *token = &self->tokens[i];
                if (at + token->size <= self->bounds[row + 1] &&
                    memcmp(token->words, self->bytes + at, token->size) == 0)
                    best = *token;
            }
            assert_int_equal(self->codes[next++], best.code);
            at += best.size;
        }
        assert_int_equal(self->offsets[row + 1], next);
    }
}

static void the_longest_token_is_always_taken(void **state) {
    (void)state;
    static const struct {
        unsigned longest;
        size_t tokens;
        size_t rows;
    } CASES[] = {{16, MOST_TOKENS, 300}, {16, 60, MOST_ROWS}, {8, 255, 65}, {8, 30, EDDY_BLOCK},
                 {16, 100, 1},           {8, 0, 10},          {16, 9, 0}};
    sample *self = calloc(1, sizeof *self);
    assert_non_null(self);
    uint64_t seed = 1;
    for (eddy_isa isa = 0; isa < EDDY_ISA_COUNT; isa++) {
        for (size_t i = 0; i < EDDY_COUNT_OF(CASES) && eddy_cpu_has(isa); i++) {
            make_tokens(self, CASES[i].longest, CASES[i].tokens, &seed);
            make_rows(self, CASES[i].rows, &seed);
            const eddy_token_parse_kernels *kernels = eddy_token_parse_kernels_for(isa);
            eddy_token_index index = {self->prefixes, self->prefix_codes, self->slots, 12,
                                      CASES[i].longest};
            kernels->index(&index, self->tokens, self->token_count, LITERALS);
            kernels->parse(self->codes, self->offsets, &index, self->bytes, self->bounds,
                           CASES[i].rows);
            expect_greedy(self, CASES[i].rows);
        }
    }
    free(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_token_is_always_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
