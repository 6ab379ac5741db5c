// Reducing: a cursor hands an aggregate a few values that stand for many rows.
//
// The aggregate says what it needs to know of the rows. An encoding then leaves out the rest: runs
// give each value once with its length, and a dictionary gives only the entries that are used.
#pragma once

#include "array/cursor.h"

// With none of these, only the least and the greatest value matter.
typedef enum eddy_needs {
    EDDY_NEEDS_COUNTS = 1,     // How many rows and nulls there are, and the total of the values.
    EDDY_NEEDS_EACH_VALUE = 2, // No value may be left out.
    EDDY_NEEDS_ORDER = 4,      // Every row in order, but for those inside a strict rise or fall.
} eddy_needs;

// Consecutive rows, of any number.
struct eddy_stretch {
    uint64_t start;
    uint64_t stop;
    const uint64_t *demand; // NULL for all, or else row `r` is wanted if bit `r - origin` is set.
    uint64_t origin;
};

struct eddy_reducer {
    unsigned needs;
    bool needs_only_total; // With EDDY_NEEDS_COUNTS: not even the least and the greatest matter.
    bool is_settled;       // No further row can matter, so a cursor should stop.
    // Takes a block of at least one row. Row `i` stands for `repeats[i]` rows, which is not 0, or
    // for one if `repeats` is NULL.
    eddy_status (*add)(eddy_reducer *reducer, const eddy_vector *values, const uint64_t *repeats,
                       eddy_error *err);
};

// The part of `rows` from `start` up to `stop`, moved by `shift`, which wraps.
static inline eddy_stretch eddy_stretch_part(const eddy_stretch *rows, uint64_t start,
                                             uint64_t stop, uint64_t shift) {
    return (eddy_stretch){EDDY_MAX(start, rows->start) + shift, EDDY_MIN(stop, rows->stop) + shift,
                          rows->demand, rows->origin + shift};
}

uint64_t eddy_stretch_wanted(const eddy_stretch *rows, eddy_isa isa);

// Uses the cursor's `reduce`, or else reads blocks. With no wanted row it does nothing.
eddy_status eddy_cursor_reduce(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                               eddy_error *err);

// What a `reduce` falls back to.
eddy_status eddy_reduce_blocks(eddy_cursor *cursor, const eddy_stretch *rows, eddy_reducer *reducer,
                               eddy_error *err);

// Adds the rows of flat `values`, of any length, whose numbers are in `picks`: at most a block.
eddy_status eddy_reduce_picked(eddy_reducer *reducer, const eddy_vector *values,
                               const uint64_t *picks, size_t count, eddy_error *err);

// For a reducer that needs only the total: that of `count` valid rows of an integer `lane` of at
// most 64 bits.
eddy_status eddy_reduce_total(eddy_reducer *reducer, eddy_i128 total, uint64_t count,
                              eddy_lane lane, eddy_error *err);
