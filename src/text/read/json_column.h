// The values at one place in a chunk's rows, on their way to an array.
#pragma once

#include "text/read/column.h"
#include "text/read/json_shape.h"

typedef EDDY_LIST(eddy_cell) eddy_json_cells;

typedef struct eddy_json_column {
    const eddy_json_shape *shape;
    eddy_bytes name; // Of the nearest key, for messages.
    // One for each slot, up to the last that has a value. A string's is quoted, and has its text as
    // it is written. A nested value's is quoted too, and its size counts its elements.
    eddy_json_cells cells;
    bool needs_rewriting; // Some cell has escapes, or is a nested value as text.
    // The fields, or the elements, or a map's keys and then its values.
    struct eddy_json_column *children;
    eddy_json_keys map_keys;
} eddy_json_column;

// Adds null cells until there are `count`, and leaves room for one more.
eddy_status eddy_json_column_pad(eddy_json_column *column, size_t count,
                                 const eddy_json_rows *rows);

// Fails because the value at `position` in the chunk does not fit.
__attribute__((cold)) eddy_status eddy_json_column_misfit(const eddy_json_column *column,
                                                          size_t position,
                                                          const eddy_json_rows *rows);

// The array belongs to the chunk's arena.
eddy_status eddy_json_column_finish(eddy_array **out, eddy_json_column *column, size_t length,
                                    const eddy_json_rows *rows);
