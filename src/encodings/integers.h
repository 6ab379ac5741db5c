// What the encodings of integers share.
#pragma once

#include "array/cursor.h"

// An inclusive range of integers of at most 64 bits, of either signedness.
typedef struct eddy_bounds {
    eddy_i128 low;
    eddy_i128 high;
} eddy_bounds;

static inline eddy_bounds eddy_lane_bounds(eddy_lane lane) {
    return (eddy_bounds){eddy_lane_min(lane), eddy_lane_max(lane)};
}

static inline bool eddy_lane_holds(eddy_lane lane, eddy_bounds bounds) {
    return eddy_lane_min(lane) <= bounds.low && bounds.high <= eddy_lane_max(lane);
}

// The value of an integer lane that has the same low bits as `value`.
static inline eddy_i128 eddy_lane_wrap(eddy_lane lane, eddy_i128 value) {
    eddy_i128 least = eddy_lane_min(lane);
    return least + ((value - least) & (eddy_lane_max(lane) - least));
}

// The narrowest lane that holds `bounds`, which `widest` does. Its signedness breaks ties.
static inline eddy_lane eddy_lane_narrowest(eddy_bounds bounds, eddy_lane widest) {
    for (unsigned log2 = 0; log2 < eddy_lane_log2(widest); log2++) {
        if (!eddy_lane_is_unsigned(widest) && eddy_lane_holds(eddy_lane_signed(log2), bounds))
            return eddy_lane_signed(log2);
        if (eddy_lane_holds((eddy_lane)log2, bounds))
            return (eddy_lane)log2;
    }
    return widest;
}

// Reads a child's integers flat in `lane`, having them made in `storage` where it can. That has
// room for a block. The values may still lie elsewhere, and are then not to be changed.
static inline eddy_status eddy_read_integers(eddy_vector *out, eddy_cursor *child,
                                             const eddy_rows *rows, eddy_lane lane, void *storage,
                                             eddy_error *err) {
    eddy_rows aimed = *rows;
    aimed.target = storage;
    aimed.target_lane = lane;
    return eddy_cursor_read_as(out, child, &aimed, lane, storage, err);
}

// Reads one integer, extended by its sign, from each of two rows.
static inline eddy_status eddy_read_pair(uint64_t out[2], eddy_cursor *child, uint64_t first,
                                         uint64_t second, eddy_error *err) {
    uint64_t indices[2] = {first, second};
    eddy_vector pair;
    EDDY_TRY(eddy_cursor_read(&pair, child, &(eddy_rows){.indices = indices, .count = 2}, err));
    const eddy_vector *values = eddy_vector_values(&pair);
    for (size_t i = 0; i < 2; i++)
        out[i] = eddy_integer_at(values->data, values->lane, eddy_vector_slot(&pair, i));
    return EDDY_OK;
}
