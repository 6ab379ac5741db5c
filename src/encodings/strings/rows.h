// What string cursors share: which rows to read, where they lie, and whether they are text.
#pragma once

#include "array/cursor.h"
#include "kernels/text.h"

// A target in this lane tells a cursor of strings that only their sizes are wanted. It may answer
// with those, or with views as ever. The wish travels as far as any target does: through all that
// hands on its child's values unchanged.
#define EDDY_SIZES_LANE EDDY_LANE_U32

static inline bool eddy_rows_want_sizes(const eddy_rows *rows) {
    return rows->target != NULL && rows->target_lane == EDDY_SIZES_LANE;
}

// How many of the rows are wanted.
size_t eddy_wanted_count(const eddy_rows *rows, eddy_isa isa);

// Lists their places among the rows. `out` has room for EDDY_BLOCK and 8 more.
size_t eddy_wanted_places(uint64_t *out, const eddy_rows *rows, eddy_isa isa);

// Whether one pass over all the rows beats visiting the wanted ones.
static inline bool eddy_rows_are_dense(const eddy_rows *rows, eddy_isa isa) {
    return rows->indices == NULL && 5 * eddy_wanted_count(rows, isa) >= rows->count;
}

// Reads a child that holds one more offset than there are rows. It gives offsets as they are
// stored, with negative ones as huge.
typedef struct eddy_extents {
    eddy_cursor *offsets;
    size_t count;                        // Of wanted rows.
    uint64_t places[EDDY_BLOCK + 8];     // Of each among the rows.
    uint64_t pairs[2 * EDDY_BLOCK + 16]; // Where each begins and ends.
    uint64_t all[EDDY_BLOCK + 17];       // The offsets of consecutive rows.
} eddy_extents;

eddy_status eddy_extents_open(eddy_extents **out, const eddy_array *offsets, eddy_binding *binding,
                              eddy_error *err);

// Fills `count`, `places` and `pairs`. Fails unless each wanted row lies in order within `limit`.
eddy_status eddy_extents_read_wanted(eddy_extents *extents, const eddy_rows *rows, uint64_t limit,
                                     eddy_error *err);

// For consecutive rows: fills `all`, or only the first pair with the two ends of all of them.
eddy_status eddy_extents_read_all(eddy_extents *extents, const eddy_rows *rows, eddy_error *err);
eddy_status eddy_extents_read_ends(eddy_extents *extents, const eddy_rows *rows, eddy_error *err);

// Writes the offsets of consecutive rows, one more than there are, to `out`, which has room for a
// block. Says whether all of them fit there.
eddy_status eddy_extents_read_narrow(bool *do_fit, uint32_t *out, eddy_extents *extents,
                                     const eddy_rows *rows, eddy_error *err);

static inline bool eddy_array_needs_utf8_check(const eddy_array *array) {
    return !array->is_checked && array->dtype->storage->kind == EDDY_KIND_UTF8;
}

// Whether each of the `count` strings between ascending `bounds` in `bytes` is UTF-8.
bool eddy_strings_are_utf8(const uint8_t *bytes, const uint32_t *bounds, size_t count,
                           eddy_isa isa);

static inline eddy_status eddy_fail_utf8(eddy_error *err) {
    return eddy_fail_corrupt(err, "a string is not valid UTF-8");
}

static inline eddy_status eddy_expect_utf8(eddy_bytes text, eddy_isa isa, eddy_error *err) {
    if (!eddy_text_kernels_for(isa)->is_utf8(text.data, text.size))
        return eddy_fail_utf8(err);
    return EDDY_OK;
}
