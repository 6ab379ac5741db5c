// Following spans into the arrays that they point at.
#pragma once

#include "array/cursor.h"

// What to read in place of `source`, row for row, on behalf of `node`. Gives a reference.
typedef eddy_status eddy_source_view(eddy_array **out, const eddy_array *source,
                                     const eddy_array *node, eddy_error *err);

// The view that reads the source itself.
eddy_source_view eddy_whole_source;

typedef struct eddy_open_source {
    eddy_array *array;
    eddy_binding binding;
    eddy_cursor *cursor;
} eddy_open_source;

// Keeps cursors open on the latest few sources. Fill in the first three members of a zeroed one.
typedef struct eddy_sources {
    eddy_source_view *view;
    const eddy_array *node;
    const eddy_predicate *predicate; // If not NULL, the cursors are on its outcome.
    eddy_reader *reader;
    unsigned depth;
    eddy_open_source open[8];
    size_t next_to_close;
} eddy_sources;

// The cursors close with `binding`.
eddy_status eddy_sources_start(eddy_sources *sources, eddy_binding *binding, eddy_error *err);

// The cursor lasts at least until the next call.
eddy_status eddy_sources_find(eddy_cursor **out, eddy_sources *sources, const eddy_array *source,
                              eddy_error *err);

// Opens a cursor on `array`, whose rows are those that the spans of its child 0 start at, seen
// through `view`. `predicate` may be NULL. Those spans are asked for in `lane`, which is
// EDDY_LANE_SPAN or EDDY_LANE_UNMERGED.
eddy_status eddy_follow_open(eddy_cursor **out, const eddy_array *array, eddy_source_view *view,
                             eddy_lane lane, const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err);
