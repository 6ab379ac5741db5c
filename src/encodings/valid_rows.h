// For encodings that store only their valid rows, one after another.
#pragma once

#include "array/cursor.h"

// Opens a cursor on the rows of `array`, given one on the `stored_count` values that it stores.
// Fails with EDDY_ECORRUPT unless the node's own validity has that many valid rows.
//
// `stored` comes from eddy_cursor_new() and has both `read` and `gather`. They are called directly,
// with a value's rank among the valid rows for its row, and give flat vectors without nulls in any
// lane but EDDY_LANE_BIT. Where the node has no validity, `*out` is `stored` itself.
eddy_status eddy_valid_rows_open(eddy_cursor **out, const eddy_array *array, eddy_cursor *stored,
                                 uint64_t stored_count, eddy_binding *binding, eddy_error *err);
