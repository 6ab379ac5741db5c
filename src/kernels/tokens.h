// Strings that are stored as codes for short tokens, as in FSST and OnPair.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_LONGEST_TOKEN = 16,
    EDDY_FSST_TOKEN_WIDTH = 8,
    EDDY_FSST_ESCAPE = 255,
    EDDY_FSST_LITERALS = 256, // The code of an escaped byte is this plus the byte.
    EDDY_MIN_TOKEN_BITS = 4096,
    EDDY_TOKEN_SET_LAYERS = 24,
    EDDY_BOUNDS_OVERREAD = 32,
    EDDY_TOKEN_TABLE_MARGIN = 8 // In tokens.
};

typedef uint8_t eddy_token_bytes
    __attribute__((vector_size(EDDY_LONGEST_TOKEN), aligned(1), may_alias));

// Token `t` is the first `sizes[t]` bytes of `tokens[t]`. The rest are zero, as is a margin on
// either side of the tokens.
typedef struct eddy_token_table {
    eddy_token_bytes *tokens;
    uint8_t *sizes;
    size_t count;
    bool are_short; // Known to have at most EDDY_FSST_TOKEN_WIDTH bytes each.
} eddy_token_table;

// A set of tokens, in the forms that different sizes and instruction sets prefer. It starts as
// zeros.
typedef struct eddy_token_set {
    uint8_t *flags; // 1 for a member.
    uint64_t *bits; // At least EDDY_MIN_TOKEN_BITS.
    size_t count;   // Of tokens, members or not.
    // A hash table for byte shuffles. A code's low four bits choose one of 16 columns, which lists
    // the next eight bits of its members. Each row is there twice, to fill a register.
    uint8_t layers[EDDY_TOKEN_SET_LAYERS][32];
    uint8_t heights[32];
    size_t height; // The greatest. Above EDDY_TOKEN_SET_LAYERS, members are missing from `layers`.
} eddy_token_set;

// Three bytes in a row, of which only the bits in `masks` count.
typedef struct eddy_byte_triple {
    uint8_t bytes[3];
    uint8_t masks[3];
} eddy_byte_triple;

typedef struct eddy_token_kernels {
    // Fills a table from the tokens between `table->count + 1` bounds in `bytes`. Returns false
    // unless each has 1 to 16 bytes, and starts 16 or more before the end.
    bool (*fill_table)(const eddy_token_table *table, eddy_bytes bytes, const uint32_t *bounds);
    // Joins tokens and returns their size. EDDY_LONGEST_TOKEN more bytes may be written.
    size_t (*expand)(uint8_t *out, const eddy_token_table *table, const uint16_t *codes,
                     size_t count);
    // Gives a code for each of one or more FSST bytes, so that escapes need no branch: the escape
    // itself stays, as an empty token. `*is_escaped` carries over from one call to the next.
    // Returns a number that no code is above: SIZE_MAX if one names no symbol.
    size_t (*widen_fsst)(uint16_t *out, const uint8_t *bytes, size_t count, size_t symbol_count,
                         bool *is_escaped);
    // A bit for each code, all below `set->count`: whether it is in the set. Writes whole words,
    // with zeros past `count`.
    void (*flag)(uint64_t *out, const uint16_t *codes, size_t count, const eddy_token_set *set);
    // For each token, a bit for each of its 16 bytes: whether that is the middle of the triple. A
    // neighbour outside the 16, or a zero after it, may stand for any byte. Writes up to
    // EDDY_TOKEN_TABLE_MARGIN more.
    void (*find_triple)(uint16_t *out, const eddy_token_table *table, eddy_byte_triple triple);
    // A byte for each of `count` rows between `bounds`: whether any of its bits is set. A word can
    // be read after those that hold them.
    void (*mark_rows)(uint8_t *out, const uint64_t *bits, const uint32_t *bounds, size_t count);
    // Writes which of up to EDDY_BLOCK rows between `bounds` each place lies in, as all of them do.
    // No bound is above INT32_MAX, and EDDY_BOUNDS_OVERREAD more bounds can be read.
    void (*find_rows)(uint32_t *out, const uint32_t *places, size_t count, const uint32_t *bounds,
                      size_t row_count);
    // out[i] = table[codes[bounds[i]]], or `if_empty` where `bounds[i + 1]` is the same. With
    // `from_end`, it is the code before `bounds[i + 1]`. That code is read in any case.
    void (*look_up_outermost)(uint8_t *out, const uint8_t *table, const uint16_t *codes,
                              const uint32_t *bounds, size_t count, bool from_end,
                              uint8_t if_empty);
} eddy_token_kernels;

EDDY_DECLARE_KERNELS(eddy_token_kernels)

// Sixteen bytes, of which the first `size` are all ones.
static inline const uint8_t *eddy_token_mask(size_t size) {
    static const uint64_t ONES_THEN_ZEROS[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return (const uint8_t *)ONES_THEN_ZEROS + EDDY_LONGEST_TOKEN - size;
}

static inline eddy_token_bytes eddy_token_load(const uint8_t *from) {
    return *(const eddy_token_bytes *)from;
}

// `token` is not a member yet.
static inline void eddy_token_set_add(eddy_token_set *set, size_t token) {
    set->flags[token] = 1;
    set->bits[token / 64] |= (uint64_t)1 << (token % 64);
    if (set->height > EDDY_TOKEN_SET_LAYERS)
        return;
    size_t column = token % 16;
    size_t height = set->heights[column];
    // A column's first member also fills the layers that it has no others for.
    size_t stop = height == 0 ? EDDY_TOKEN_SET_LAYERS : EDDY_MIN(height + 1, EDDY_TOKEN_SET_LAYERS);
    for (size_t layer = height; layer < stop; layer++)
        set->layers[layer][column] = set->layers[layer][16 + column] = (uint8_t)(token / 16);
    set->heights[column] = set->heights[16 + column] = (uint8_t)(height + 1);
    set->height = EDDY_MAX(set->height, height + 1);
}
