// Making the text of a value into a field of CSV.
#pragma once

#include "base/arena.h"
#include "eddy/text_writer.h"
#include "text/output.h"

#define EDDY_BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct eddy_text_style {
    bool is_json;
    bool is_for_spreadsheet;
    char delimiter;
    eddy_bytes null_value;
    eddy_bytes line_end;
    // Quote every delimiter that a reader might guess, as no row shows which is the true one.
    bool quotes_other_delimiters;
} eddy_text_style;

// The null's spelling is copied into `arena`.
eddy_status eddy_text_style_of(eddy_text_style *out, const eddy_text_writer_options *options,
                               size_t column_count, eddy_arena *arena, eddy_error *err);

// Whether numbers, booleans and times are fields just as they are.
bool eddy_text_style_is_plain(const eddy_text_style *style);

// Each works on the text from `start` to the end of the output. The first is for text, binary and
// nested values. The second is for the other types, and `is_exact` for integers and decimals.
eddy_status eddy_field_from_text(eddy_output *output, size_t start, const eddy_text_style *style,
                                 eddy_error *err);
eddy_status eddy_field_from_value(eddy_output *output, size_t start, const eddy_text_style *style,
                                  bool is_exact, eddy_error *err);

// The line of names. That of the column `quoted`, if there is one, has quotes in any case.
eddy_status eddy_output_names(eddy_output *output, const eddy_dtype *dtype,
                              const eddy_text_style *style, size_t quoted, eddy_error *err);
