// What comes before the first row: a byte order mark and the names, if they are wanted.
//
// Text such as 1,5 needs quotes for its comma, so they cannot also say that it is text. The header
// says so instead (see eddy_csv_has_text_sign()), if a column starts with such a value or stays
// null for long. It is therefore held back, with the first rows, until those show whether to.
#pragma once

#include "text/fields.h"

typedef struct eddy_text_header {
    const eddy_dtype *dtype;
    const eddy_text_style *style;
    eddy_output text; // Of the header, and then of the rows that wait with it.
    size_t names_size;
    size_t *open_columns; // Those of text that have had no value yet.
    size_t open_count;
    size_t row_count;
} eddy_text_header;

// It borrows the dtype and the style. Release `text.room` in the end, even after a failure.
eddy_status eddy_text_header_start(eddy_text_header *header, const eddy_dtype *dtype,
                                   const eddy_text_style *style, bool has_names, eddy_arena *arena,
                                   eddy_error *err);

// Whether `text` may still change. It is final at the end of the table in any case.
static inline bool eddy_text_header_is_waiting(const eddy_text_header *header) {
    return header->open_count > 0;
}

// Adds whole lines to the text of a header that is waiting.
eddy_status eddy_text_header_add(eddy_text_header *header, eddy_bytes lines, eddy_error *err);
