// Comparing the tokens of FSST and OnPair rows with a needle, however the writer parsed the text.
#pragma once

#include "base/arena.h"
#include "kernels/tokens.h"

// Consecutive rows as codes. Row `i` has those from `bounds[i]` up to `bounds[i + 1]`, and
// `bounds[0]` is 0. One more valid code can be read on either side, and so can
// EDDY_BOUNDS_OVERREAD more bounds.
typedef struct eddy_coded_rows {
    const uint16_t *codes;
    const uint32_t *bounds;
    size_t count;
} eddy_coded_rows;

enum {
    EDDY_NEEDLE_MARGIN = 2 * EDDY_LONGEST_TOKEN
};

typedef struct eddy_token_needle {
    eddy_token_table table;
    ptrdiff_t size;
    // The needle, and the bits of it that count. Both have a margin of zeros on either side.
    const uint8_t *bytes;
    const uint8_t *mask;
} eddy_token_needle;

// `text` is not empty. With `ignores_case`, its lower-case ASCII letters also match their capitals.
// The needle lives as long as `arena` and the table.
eddy_status eddy_token_needle_init(eddy_token_needle *out, eddy_arena *arena,
                                   const eddy_token_table *table, eddy_bytes text,
                                   bool ignores_case, eddy_error *err);

typedef uint64_t eddy_token_words __attribute__((vector_size(EDDY_LONGEST_TOKEN)));

// The bits in which a token differs from the needle where they overlap, if it starts `at` bytes
// into the needle. All 16 bytes from there must lie within the margins.
static inline eddy_token_words eddy_token_differences(const eddy_token_needle *needle, size_t token,
                                                      ptrdiff_t at) {
    eddy_token_bytes wanted = eddy_token_load(needle->bytes + at);
    eddy_token_bytes mask = eddy_token_load(needle->mask + at);
    mask &= eddy_token_load(eddy_token_mask(needle->table.sizes[token]));
    return (eddy_token_words)((needle->table.tokens[token] ^ wanted) & mask);
}

static inline bool eddy_token_words_are_zero(eddy_token_words words) {
    return (words[0] | words[1]) == 0;
}

static inline bool eddy_token_agrees(const eddy_token_needle *needle, size_t token, ptrdiff_t at) {
    return eddy_token_words_are_zero(eddy_token_differences(needle, token, at));
}
