// Making a column from the text of its cells.
#pragma once

#include "array/array.h"
#include "eddy/text_reader.h"

// A range of a chunk's text, with no quotes or escapes left in it. Zeroed, it is null.
typedef struct eddy_cell {
    uint32_t offset;
    uint32_t size : 31;
    uint32_t is_quoted : 1; // Then it is never null in a column of text.
} eddy_cell;

static inline eddy_bytes eddy_cell_bytes(const uint8_t *text, eddy_cell cell) {
    return (eddy_bytes){text + cell.offset, cell.size};
}

static inline bool eddy_is_read_as_moment(const eddy_dtype *dtype) {
    return dtype->temporal != EDDY_TEMPORAL_NONE && dtype->temporal != EDDY_TEMPORAL_DURATION;
}

// How to read a column. All but the dtype may be left zero.
typedef struct eddy_column_form {
    const eddy_dtype *dtype; // Nullable. Other than a bool, number or time, it is cast from text.
    char decimal_mark;       // Without one it is a point, and no comma groups digits.
    eddy_date_order date_order;
    bool has_given_order; // The user chose it, so it holds even for dates that are unusual in it.
    uint32_t null_words;  // A set of the words in words.h.
    uint32_t bool_words;  // Likewise. None means true and false.
    bool has_no_codes;    // 007 and 12E3 are numbers.
    // The user chose the dtype, so a float may round and 1.0 is an integer.
    bool is_given;
} eddy_column_form;

// `text` can be read for EDDY_SLACK bytes past its end, and a column of text retains it. If a cell
// does not fit, this succeeds with `*out` NULL and that cell's index in `*misfit`.
eddy_status eddy_column_from_cells(eddy_array **out, size_t *misfit, eddy_context *context,
                                   const eddy_column_form *form, eddy_buffer text,
                                   const eddy_cell *cells, size_t count, eddy_error *err);
