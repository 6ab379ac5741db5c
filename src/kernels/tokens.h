// Strings that are stored as codes for short tokens, as in FSST and OnPair.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

enum {
    EDDY_LONGEST_TOKEN = 16,
    EDDY_FSST_TOKEN_WIDTH = 8,
    EDDY_FSST_ESCAPE = 255,
    EDDY_FSST_LITERALS = 256, // The code of an escaped byte is this plus the byte.
    EDDY_MIN_TOKEN_BITS = 4096
};

// Token `t` is the first `sizes[t]` of the `width` bytes at `bytes + t * width`. The rest are zero.
typedef struct eddy_token_table {
    uint8_t *bytes; // EDDY_LONGEST_TOKEN more can be read.
    uint8_t *sizes;
    size_t count;
    size_t width; // 8 or 16.
} eddy_token_table;

// A set of tokens, in the two forms that different instruction sets prefer.
typedef struct eddy_token_set {
    uint8_t *flags; // 0xff for a member, or else 0.
    uint64_t *bits; // At least EDDY_MIN_TOKEN_BITS.
    size_t count;
} eddy_token_set;

typedef struct eddy_token_kernels {
    // Fills a table of width 16 from the tokens between `table->count + 1` bounds in `bytes`.
    // Returns false unless each has 1 to 16 bytes, and starts 16 or more before the end.
    bool (*fill_table)(const eddy_token_table *table, eddy_bytes bytes, const uint32_t *bounds);
    // Joins tokens and returns their size. `out` has room for `count` of the table's width.
    size_t (*expand)(uint8_t *out, const eddy_token_table *table, const uint16_t *codes,
                     size_t count);
    // Gives a code for each of one or more FSST bytes, so that escapes need no branch: the escape
    // itself stays, as an empty token. `*is_escaped` carries over from one call to the next.
    // Returns false if a code names no symbol.
    bool (*widen_fsst)(uint16_t *out, const uint8_t *bytes, size_t count, size_t symbol_count,
                       bool *is_escaped);
    // A bit for each code, all below `set->count`: whether it is in the set. Writes whole words,
    // with zeros past `count`.
    void (*flag)(uint64_t *out, const uint16_t *codes, size_t count, const eddy_token_set *set);
} eddy_token_kernels;

EDDY_DECLARE_KERNELS(eddy_token_kernels)

// Sixteen bytes, of which the first `size` are all ones.
static inline const uint8_t *eddy_token_mask(size_t size) {
    static const uint64_t ONES_THEN_ZEROS[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    return (const uint8_t *)ONES_THEN_ZEROS + EDDY_LONGEST_TOKEN - size;
}
