// Some CSV, split into rows and fields.
#pragma once

#include "kernels/delimited.h"
#include "text/read/column.h"

typedef struct eddy_csv_row {
    uint32_t first; // Among all the fields.
    uint32_t count;
} eddy_csv_row;

typedef struct eddy_csv_rows {
    eddy_csv_marks marks;
    uint8_t *text;
    const uint32_t *field_ends; // Field `i` lies between the bytes that `i` and `i + 1` name.
    eddy_csv_row *rows;
    size_t count;
} eddy_csv_rows;

// `text` has `line_ends` of them, and its last row need not have one.
eddy_status eddy_csv_split(eddy_csv_rows *out, eddy_bytes text, size_t line_ends,
                           eddy_csv_marks marks, eddy_arena *arena, eddy_error *err);

static inline size_t eddy_csv_row_offset(const eddy_csv_rows *rows, eddy_csv_row row) {
    return (uint32_t)(rows->field_ends[row.first] + 1);
}

// A field as it is written. Past the end of its row it is empty.
static inline eddy_cell eddy_csv_field(const eddy_csv_rows *rows, eddy_csv_row row, size_t column) {
    if (column >= row.count)
        return (eddy_cell){0};
    uint32_t start = rows->field_ends[row.first + column] + 1;
    uint32_t size = rows->field_ends[row.first + column + 1] - start;
    if (column + 1 == row.count && size > 0)
        size -= rows->text[start + size - 1] == '\r';
    return (eddy_cell){.offset = start, .size = size & INT32_MAX};
}

typedef enum eddy_quote_fault {
    EDDY_QUOTES_SOUND,
    EDDY_QUOTE_UNCLOSED,
    EDDY_QUOTE_FOLLOWED, // By more text in its field.
} eddy_quote_fault;

// Takes off a field's quotes, or if it has none and `trims`, its spaces. Escapes are resolved only
// if it `may_change` the text, which can then be done only once. A faulty cell stays as it is.
eddy_quote_fault eddy_csv_unquote(eddy_cell *cell, const eddy_csv_rows *rows, bool trims,
                                  bool may_change);

// A cell to look at, with its escapes still in it.
static inline eddy_cell eddy_csv_peek(const eddy_csv_rows *rows, eddy_csv_row row, size_t column) {
    eddy_cell cell = eddy_csv_field(rows, row, column);
    eddy_csv_unquote(&cell, rows, true, false);
    return cell;
}

// Whether the fields from `column` on have nothing but spaces.
bool eddy_csv_is_blank_from(const eddy_csv_rows *rows, eddy_csv_row row, size_t column);

// Whether a cell is quoted though nothing in it asks for that, and it is not empty.
bool eddy_csv_is_quoted_by_choice(const eddy_csv_rows *rows, eddy_cell cell);
