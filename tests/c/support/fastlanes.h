// The FastLanes layouts, a bit at a time and straight from their definitions.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static const unsigned TEST_ORDER[8] = {0, 4, 2, 6, 1, 5, 3, 7};

static inline size_t test_slot(size_t step, size_t lane) {
    return 128 * (step % 8) + 16 * (size_t)TEST_ORDER[step / 8] + lane;
}

static inline size_t test_transpose(size_t slot) {
    return 64 * (slot % 16) + 8 * (size_t)TEST_ORDER[slot / 16 % 8] + slot / 128;
}

// Packs the low `width` bits of 1,024 values into `128 * width` bytes, in words of `bits` bits.
static inline void test_pack_block(uint8_t *out, const uint64_t *values, size_t bits,
                                   size_t width) {
    memset(out, 0, 128 * width);
    size_t lanes = 1024 / bits;
    for (size_t lane = 0; lane < lanes; lane++) {
        for (size_t at = 0; at < bits * width; at++) {
            uint64_t bit = values[test_slot(at / width, lane)] >> (at % width) & 1;
            size_t place = (at / bits * lanes + lane) * bits + at % bits;
            out[place / 8] |= (uint8_t)(bit << (place % 8));
        }
    }
}

// Splits 1,024 values into a base for each lane and their differences. The first difference of each
// lane is 1, to show that it counts.
static inline void test_delta_block(uint64_t *bases, uint64_t *deltas, const uint64_t *values,
                                    size_t bits) {
    for (size_t lane = 0; lane < 1024 / bits; lane++) {
        const uint64_t *run = values + test_transpose(lane);
        bases[lane] = run[0] - 1;
        for (size_t step = 0; step < bits; step++)
            deltas[test_slot(step, lane)] = step == 0 ? 1 : run[step] - run[step - 1];
    }
}
