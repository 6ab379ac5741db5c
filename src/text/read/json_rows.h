// Finding the rows in JSON text, and saying what is wrong with them.
#pragma once

#include "text/read/format.h"
#include "wire/json.h"

typedef struct eddy_json_layout {
    bool is_array;         // The rows are an array's elements. Otherwise one follows another.
    bool has_objects;      // The rows are objects, or null. Otherwise they are any values.
    size_t start;          // After any white space.
    size_t first_row_size; // Roughly.
} eddy_json_layout;

eddy_json_layout eddy_json_layout_detect(eddy_bytes start);

// As a parser's `cut`, for no more than about `most_rows`.
size_t eddy_json_cut(const eddy_json_layout *layout, eddy_bytes text, size_t most_rows);

// Goes through the rows of one chunk.
typedef struct eddy_json_rows {
    eddy_json_reader reader; // Of the current row.
    size_t row_start;
    bool is_in_array;
    const eddy_json_layout *layout;
    const eddy_text_job *job;
    eddy_text_chunk *chunk;
    eddy_error *err;
} eddy_json_rows;

eddy_json_rows eddy_json_rows_start(const eddy_json_layout *layout, const eddy_text_job *job,
                                    eddy_text_chunk *chunk, eddy_error *err);

// Gives the first token of the next row, or EDDY_JSON_END. The row before has been read whole.
eddy_status eddy_json_rows_next(eddy_json_token *out, eddy_json_rows *rows);

// These two fail with EDDY_ECORRUPT. The first names the line of `position` and quotes the text.
__attribute__((cold)) eddy_status eddy_json_rows_fail(const eddy_json_rows *rows, size_t position,
                                                      const char *problem);
__attribute__((cold)) eddy_status eddy_json_rows_fail_token(const eddy_json_rows *rows,
                                                            eddy_json_kind kind);

// Checks a token from within a row. Callers take that from the reader themselves, since copying a
// token that has just been made stalls the processor.
static inline eddy_status eddy_json_rows_check(const eddy_json_rows *rows, eddy_json_kind kind) {
    return kind > EDDY_JSON_TOO_DEEP ? EDDY_OK : eddy_json_rows_fail_token(rows, kind);
}

// Replaces the text of a name that has escapes by a copy without them, in the chunk's arena.
eddy_status eddy_json_rows_unescape(eddy_json_token *name, const eddy_json_rows *rows);

// Room for some of the text, on one line, for a message.
typedef struct eddy_json_excerpt {
    char text[48];
} eddy_json_excerpt;

eddy_json_excerpt eddy_json_excerpt_of(eddy_bytes text, size_t position);
