// Cutting strings into tokens, taking the longest that matches at each step.
//
// A match is a binary search on its size, so it takes the same three or four hash probes whatever
// the tokens are, and no branch. For that the table also holds the prefixes of each token at which
// the search must turn towards longer ones, each with the best token that it starts with.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

typedef struct eddy_token {
    uint64_t words[2]; // Its bytes, and then zeros.
    uint32_t size;
    uint32_t code;
} eddy_token;

typedef struct eddy_token_prefix {
    uint64_t low; // Its bytes, and then zeros.
    uint64_t high;
} eddy_token_prefix;

typedef struct eddy_token_index {
    eddy_token_prefix *prefixes; // Room for eddy_token_prefix_room(),
    uint16_t *codes;             // and as many: of the longest token that each starts with.
    uint32_t *slots;             // 2^slot_bits, which is more than that.
    unsigned slot_bits;          // At most 16.
    unsigned longest;            // No token has more bytes: 8 or 16.
} eddy_token_index;

static inline size_t eddy_token_prefix_room(size_t token_count) {
    return 256 + 4 * token_count;
}

typedef struct eddy_token_parse_kernels {
    // Fills an index with up to 4,096 different tokens, shortest first. A byte that is not among
    // them is a token too, whose code is `first_literal` plus its value.
    void (*index)(const eddy_token_index *index, const eddy_token *tokens, size_t count,
                  unsigned first_literal);
    // Parses the `count` strings between `bounds`, which start at 0. Writes their codes, and the
    // `count + 1` offsets of those. 16 more bytes can be read, and `codes` has room for one for
    // each byte and EDDY_PARSE_LANES more.
    void (*parse)(uint16_t *codes, uint32_t *offsets, const eddy_token_index *index,
                  const uint8_t *bytes, const uint32_t *bounds, size_t count);
    // Goes on with later strings of the same text, whose first offset is in place already.
    void (*resume)(uint16_t *codes, uint32_t *offsets, const eddy_token_index *index,
                   const uint8_t *bytes, const uint32_t *bounds, size_t count);
} eddy_token_parse_kernels;

enum {
    EDDY_PARSE_LANES = 64
};

EDDY_DECLARE_KERNELS(eddy_token_parse_kernels)
