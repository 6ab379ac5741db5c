// Lanes: the physical forms that values take in memory.
#pragma once

#include "base/basics.h"

// The first eleven equal their eddy_ptype.
typedef enum eddy_lane {
    EDDY_LANE_U8,
    EDDY_LANE_U16,
    EDDY_LANE_U32,
    EDDY_LANE_U64,
    EDDY_LANE_I8,
    EDDY_LANE_I16,
    EDDY_LANE_I32,
    EDDY_LANE_I64,
    EDDY_LANE_F16,
    EDDY_LANE_F32,
    EDDY_LANE_F64,
    EDDY_LANE_I128,
    EDDY_LANE_I256,
    EDDY_LANE_BIT,  // Booleans, and the Null dtype.
    EDDY_LANE_VIEW, // Text and binary, as eddy_view.
    EDDY_LANE_SPAN, // Nested values, as eddy_span.
} eddy_lane;

enum {
    EDDY_WIDEST_LANE = 32,
    EDDY_INLINE_SIZE = 12
};

// Arrow's string view. Up to EDDY_INLINE_SIZE bytes sit in the view itself, from `prefix` on, and
// are followed by zeros.
typedef struct eddy_view {
    uint32_t size;
    uint8_t prefix[4];
    uint32_t source; // An index into the heap that goes with the views.
    uint32_t offset;
} eddy_view;

// Rows `offset` up to `offset + size` of an array in the heap: the elements of a list or map, or,
// with a size of 1, the row of a struct. An empty span refers to nothing.
typedef struct eddy_span {
    uint64_t offset;
    uint32_t source;
    uint32_t size;
} eddy_span;

// log2 of a lane's size in bytes, which indexes kernel tables. Not for EDDY_LANE_BIT.
static inline unsigned eddy_lane_log2(eddy_lane lane) {
    static const uint8_t LOG2[] = {0, 1, 2, 3, 0, 1, 2, 3, 1, 2, 3, 4, 5, 0, 4, 4};
    return LOG2[lane];
}

static inline size_t eddy_lane_size(eddy_lane lane) {
    return (size_t)1 << eddy_lane_log2(lane);
}

static inline bool eddy_lane_is_unsigned(eddy_lane lane) {
    return lane <= EDDY_LANE_U64;
}

static inline bool eddy_lane_is_float(eddy_lane lane) {
    return lane >= EDDY_LANE_F16 && lane <= EDDY_LANE_F64;
}

static inline bool eddy_lane_is_integer(eddy_lane lane) {
    return lane <= EDDY_LANE_I256 && !eddy_lane_is_float(lane);
}

// The signed integer lane of 2^log2 bytes, up to 32.
static inline eddy_lane eddy_lane_signed(unsigned log2) {
    return (eddy_lane)(log2 < 4 ? EDDY_LANE_I8 + log2 : EDDY_LANE_I128 + log2 - 4);
}

// The least and greatest values of an integer lane of at most 64 bits.
static inline eddy_i128 eddy_lane_min(eddy_lane lane) {
    return eddy_lane_is_unsigned(lane) ? 0 : -((eddy_i128)1 << (8 * eddy_lane_size(lane) - 1));
}

static inline eddy_i128 eddy_lane_max(eddy_lane lane) {
    return eddy_lane_min(lane) + ((eddy_i128)1 << (8 * eddy_lane_size(lane))) - 1;
}
