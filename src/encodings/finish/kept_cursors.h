// Cursors that finishing keeps from one batch to the next, so that what they have decoded, such as
// a dictionary or a zstd frame, serves both.
#pragma once

#include "array/cursor.h"

// Start it zeroed. It serves a reader while that reader's `kept_cursors` points at it.
typedef struct eddy_kept_cursors {
    struct eddy_kept_cursor *first;
    size_t count;
} eddy_kept_cursors;

// A cursor on `array` that lasts at least as long as `binding`: the one that an earlier batch has
// left, or a new one. With `is_needed_later` it is kept for the next batch, if the reader allows.
eddy_status eddy_kept_cursor_open(eddy_cursor **out, const eddy_array *array, bool is_needed_later,
                                  eddy_binding *binding, eddy_error *err);

// Closes the cursors that the batch just finished has not used.
void eddy_kept_cursors_end_batch(eddy_kept_cursors *kept);

void eddy_kept_cursors_close(eddy_kept_cursors *kept);
