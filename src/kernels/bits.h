// Counting and selecting bits.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

// Bits past `count` in an input's last word are ignored.
typedef struct eddy_bit_kernels {
    size_t (*count)(const uint64_t *words, size_t count);
    // Inverts the words that hold `count` bits. `out` may be `in`.
    void (*invert)(uint64_t *out, const uint64_t *in, size_t count);
    // Writes `base` plus the position of each set bit, and returns how many. May write 8 more.
    size_t (*positions)(uint64_t *out, const uint64_t *words, size_t count, uint64_t base);
    // Turns each of some places in a block's bits into the number of set bits before it.
    void (*ranks)(uint64_t *places, size_t count, const uint64_t *words);
    // Packs the bits of `in` that `keep` selects.
    void (*compress)(uint64_t *out, const uint64_t *in, const uint64_t *keep, size_t count);
    // One bit for each byte: whether it is not zero.
    void (*from_bytes)(uint64_t *out, const uint8_t *bytes, size_t count);
} eddy_bit_kernels;

EDDY_DECLARE_KERNELS(eddy_bit_kernels)
