// Estimates of stored sizes, in bytes.
#pragma once

#include "encodings/encode_rows.h"
#include "kernels/unpack.h"

enum {
    EDDY_LEAF_COST = EDDY_NODE_COST + EDDY_BUFFER_COST,
    EDDY_REFERENCE_COST = EDDY_NODE_COST + 8,
    // Drifting integers are cut into at most this many pieces. More would be smaller still, but to
    // read one row a reader parses them all.
    EDDY_MOST_PIECES = 8,
    // A reader spells out a sequence of entries, so it may not be much longer than the chunk.
    EDDY_STEPS_PER_ROW = 16
};

// The last block is padded, which makes packing a loss for short arrays.
static inline uint64_t eddy_packed_size(size_t count, unsigned width) {
    return eddy_divide_up(count, EDDY_BLOCK) * EDDY_PACKED_ROW * width;
}

// A child of `count` values that pack into `width` bits each, or else take `item_size` bytes.
static inline uint64_t eddy_child_cost(size_t count, unsigned width, size_t item_size) {
    return EDDY_LEAF_COST + EDDY_MIN(eddy_packed_size(count, width), (uint64_t)count * item_size);
}

// The same for a child that gets the narrowest type.
static inline uint64_t eddy_codes_cost(size_t count, unsigned width) {
    return eddy_child_cost(count, width, width <= 8 ? 1 : (width <= 16 ? 2 : 4));
}

// A child that lists `count` of `rows` rows.
static inline uint64_t eddy_row_list_cost(size_t count, size_t rows) {
    unsigned width = eddy_bit_width(rows);
    size_t pieces = EDDY_MIN(count / EDDY_BLOCK, EDDY_MOST_PIECES);
    if (pieces > 0)
        width = EDDY_MIN(width, eddy_bit_width(rows / pieces) + 1);
    return eddy_codes_cost(count, width);
}
