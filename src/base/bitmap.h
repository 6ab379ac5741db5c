// Bitmaps, least significant bit first.
#pragma once

#include "base/basics.h"

// Work is done a block of rows at a time: the size of a FastLanes block.
enum {
    EDDY_BLOCK = 1024,
    EDDY_BLOCK_WORDS = EDDY_BLOCK / 64
};

// One bit for each row of a block.
typedef struct eddy_block_bits {
    uint64_t words[EDDY_BLOCK_WORDS];
} eddy_block_bits;

extern const eddy_block_bits EDDY_NO_BITS;
extern const eddy_block_bits EDDY_ALL_BITS;

static inline size_t eddy_words_for(size_t bits) {
    return (bits + 63) / 64;
}

// The low `count` bits, for a count from 0 to 64.
static inline uint64_t eddy_low_bits(size_t count) {
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline bool eddy_bit_get(const void *bits, size_t index) {
    return (((const uint8_t *)bits)[index / 8] >> (index % 8)) & 1;
}

static inline void eddy_bit_put(uint64_t *words, size_t index, bool value) {
    uint64_t bit = (uint64_t)1 << (index % 64);
    words[index / 64] = (words[index / 64] & ~bit) | (value ? bit : 0);
}

// For validity and demand, where NULL means every row.
static inline bool eddy_bit_or_all(const uint64_t *words, size_t index) {
    return words == NULL || eddy_bit_get(words, index);
}

// Sets or clears the bits from `start` up to `stop`.
void eddy_bits_fill(uint64_t *words, size_t start, size_t stop, bool value);

// Copies `count` bits to `out_start`, keeping the bits before it and clearing the rest of the last
// word. Reads only the bytes of `in` that hold those bits.
void eddy_bits_copy(uint64_t *out, size_t out_start, const void *in, size_t in_start, size_t count);

// Whether any, or all, of the first `count` bits are set.
bool eddy_bits_any(const uint64_t *words, size_t count);
bool eddy_bits_all(const uint64_t *words, size_t count);

// The first set bit at or after `start`, or `count`.
size_t eddy_bits_next(const uint64_t *words, size_t start, size_t count);

// `left AND right` for a block, where NULL means every row. Gives an operand if the other is NULL,
// and otherwise `storage`, which may be one of them.
static inline const uint64_t *eddy_block_and(uint64_t *storage, const uint64_t *left,
                                             const uint64_t *right) {
    if (left == NULL || right == NULL)
        return left != NULL ? left : right;
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8)));
    for (size_t i = 0; i < EDDY_BLOCK_WORDS; i += 2)
        *(pair *)(storage + i) = *(const pair *)(left + i) & *(const pair *)(right + i);
    return storage;
}
