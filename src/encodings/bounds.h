// Bounds: a short answer for consecutive strings or nested values that lie end to end.
#pragma once

#include "array/cursor.h"

// A target in this lane tells a cursor of strings or nested values that bounds are welcome in place
// of views or spans. The wish travels as far as any target does. Such an answer is flat in this
// lane, and has one value more than it has rows: where each row begins in its one heap entry, and
// where the last one ends. They ascend, and every row that is not wanted is empty.
#define EDDY_BOUNDS_LANE EDDY_LANE_I32

// What such a target points at.
typedef struct eddy_bounds_target {
    uint32_t bounds[EDDY_BLOCK + EDDY_SLACK / sizeof(uint32_t)]; // For the cursor's use.
    // Optional: the strings' final place is in these bytes, from `used` on. A cursor that is about
    // to answer with bounds may decode them there.
    eddy_heap_entry room;
    size_t used;
    bool skips_unwanted_rows; // The caller does, so those of a list need not be empty.
} eddy_bounds_target;

// One that offers no room, or NULL when out of memory.
static inline eddy_bounds_target *eddy_bounds_target_new(eddy_arena *arena) {
    eddy_bounds_target *target = eddy_arena_allocate(arena, sizeof *target);
    if (target != NULL) {
        target->room = (eddy_heap_entry){0};
        target->used = 0;
        target->skips_unwanted_rows = false;
    }
    return target;
}

// NULL unless bounds are welcome.
static inline eddy_bounds_target *eddy_rows_bounds_target(const eddy_rows *rows) {
    return rows->target_lane == EDDY_BOUNDS_LANE && rows->indices == NULL ? rows->target : NULL;
}

static inline bool eddy_unwanted_rows_are_empty(const eddy_rows *rows, const uint32_t *bounds) {
    for (size_t first = 0; rows->demand != NULL && first < rows->count; first += 64) {
        uint64_t unwanted = ~rows->demand[first / 64] & eddy_low_bits(rows->count - first);
        for (; unwanted != 0; unwanted &= unwanted - 1) {
            size_t row = first + (size_t)__builtin_ctzll(unwanted);
            if (bounds[row + 1] != bounds[row])
                return false;
        }
    }
    return true;
}

static inline eddy_vector eddy_vector_of_bounds(const uint32_t *bounds, size_t count,
                                                const eddy_heap_entry *source) {
    eddy_vector vector = eddy_vector_flat(EDDY_BOUNDS_LANE, bounds, count);
    vector.heap = source;
    vector.heap_count = 1;
    return vector;
}

// For a vector from a cursor of strings or nested values.
static inline bool eddy_vector_is_bounds(const eddy_vector *vector) {
    return eddy_vector_values(vector)->lane == EDDY_BOUNDS_LANE;
}
