// Writing fields of any width, least significant bit first, as pco stores them.
#pragma once

#include "base/basics.h"
#include "support/harness.h"

// Start one as `{0}`.
typedef struct test_bits {
    uint8_t bytes[8192];
    size_t count;
} test_bits;

static inline void test_put_bits(test_bits *bits, uint64_t value, unsigned width) {
    assert_true(bits->count + width <= 8 * sizeof bits->bytes);
    for (unsigned i = 0; i < width; i++, bits->count++)
        bits->bytes[bits->count / 8] |= (uint8_t)(((value >> i) & 1) << bits->count % 8);
}

static inline eddy_bytes test_bits_bytes(const test_bits *bits) {
    return (eddy_bytes){bits->bytes, (bits->count + 7) / 8};
}

// The table of a pco variable with one bin, whose pages hold nothing but offsets.
static inline void test_put_pco_bin(test_bits *bits, unsigned width, uint64_t lower,
                                    unsigned offset_bits) {
    test_put_bits(bits, 0, 4);
    test_put_bits(bits, 1, 15);
    test_put_bits(bits, lower, width);
    test_put_bits(bits, offset_bits, (unsigned)__builtin_ctz(width) + 1);
}
