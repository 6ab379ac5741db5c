// Making lines of text from rows.
//
// A stretch of rows is formatted a column at a time, so that each loop knows its type, and the
// cells are then copied into their lines.
#pragma once

#include "text/columns.h"
#include "text/fields.h"

// It must not move. The table's output holds the cells of a stretch.
typedef struct eddy_line_maker {
    eddy_text_table table;
    const eddy_text_style *style;
    size_t most_rows; // In a stretch.
    size_t next_rows; // How many to try next: fewer while cells are large.
    size_t *bounds;   // For each column, `most_rows + 1` places between its cells.
    eddy_output lines;
} eddy_line_maker;

// Finish it even after a failure.
eddy_status eddy_line_maker_start(eddy_line_maker *maker, eddy_context *context,
                                  const eddy_dtype *dtype, const eddy_text_style *style,
                                  eddy_error *err);
void eddy_line_maker_finish(eddy_line_maker *maker);

// Adds to `lines` the rows of the bound batch from `*row` on, and moves that past them. It stops at
// `stop`, or soon after there are `enough` bytes.
eddy_status eddy_line_maker_add(eddy_line_maker *maker, uint64_t *row, uint64_t stop, size_t enough,
                                eddy_error *err);
