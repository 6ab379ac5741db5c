// Unpacking FastLanes blocks.
//
// A block holds 1,024 values of `width` bits, in `width` rows of 128 bytes. A row is one word of
// 2^word_log2 bytes for each lane, and a lane's words form a stream of values, low bits first.
#pragma once

#include "base/bitmap.h"
#include "kernels/dispatch.h"

enum {
    EDDY_PACKED_ROW = 128
};

typedef struct eddy_packing {
    unsigned word_log2;
    unsigned width; // At most the bits of a word.
} eddy_packing;

// The order in which FastLanes visits eight groups. It is its own inverse.
static inline unsigned eddy_packed_order(unsigned group) {
    return (0x73516240U >> (4 * group)) & 7;
}

// The first of the consecutive slots that take value `step` of each lane.
static inline unsigned eddy_packed_slot(unsigned step) {
    return 128 * (step % 8) + 16 * eddy_packed_order(step / 8);
}

// The row of a block that FastLanes' transposed order puts in `slot`.
static inline unsigned eddy_packed_transpose(unsigned slot) {
    return 64 * (slot % 16) + 8 * eddy_packed_order(slot / 16 % 8) + slot / 128;
}

// A value starts `shift` bits into the word at byte `first`, and ends in the word at byte `last`.
typedef struct eddy_packed_place {
    size_t first;
    size_t last;
    unsigned shift;
} eddy_packed_place;

// `position` counts values from the start of the first block.
static inline eddy_packed_place eddy_packed_locate(eddy_packing packing, uint64_t position) {
    unsigned bits = 8U << packing.word_log2;
    unsigned slot = position % EDDY_BLOCK;
    unsigned lane = slot % (EDDY_PACKED_ROW >> packing.word_log2);
    unsigned step = 8 * eddy_packed_order((slot % 128 - lane) / 16) + slot / 128;
    unsigned start = step * packing.width;
    size_t lane_start =
        position / EDDY_BLOCK * packing.width * EDDY_PACKED_ROW + (lane << packing.word_log2);
    return (eddy_packed_place){
        .first = lane_start + (size_t)(start / bits) * EDDY_PACKED_ROW,
        .last = lane_start + (size_t)((start + packing.width - 1) / bits) * EDDY_PACKED_ROW,
        .shift = start % bits,
    };
}

// Whether the total of a lane's values fits its word, and that of a block's 64 bits.
static inline bool eddy_packed_can_total(eddy_packing packing) {
    return packing.width + packing.word_log2 + 3 <= 8U << packing.word_log2 && packing.width <= 54;
}

// Packed bytes need no alignment. With a width of 0 none are read.
typedef struct eddy_unpack_kernels {
    // Writes a block's values plus `base`, wrapping, as items of 2^out_log2 bytes. Those must hold
    // `width` bits, and be no wider than a word.
    void (*unpack)(void *out, unsigned out_log2, const uint8_t *block, eddy_packing packing,
                   uint64_t base);
    // A bit for each value of a block: whether `value - low`, wrapping at a word's width, is at
    // most `span`. Unless `width` fills a word, `low + span` must fit in `width` bits.
    void (*test)(uint64_t *out, const uint8_t *block, eddy_packing packing, uint64_t low,
                 uint64_t span);
    // The total of a block's values, if eddy_packed_can_total().
    uint64_t (*total)(const uint8_t *block, eddy_packing packing);
    // out[i] = `base` plus the value at position `offset + indices[i]` of consecutive blocks.
    void (*gather)(uint64_t *out, const uint8_t *blocks, eddy_packing packing, uint64_t base,
                   const uint64_t *indices, uint64_t offset, size_t count);
} eddy_unpack_kernels;

EDDY_DECLARE_KERNELS(eddy_unpack_kernels)
