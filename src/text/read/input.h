// A source's text as UTF-8, in chunks of whole rows.
#pragma once

#include "io/source.h"
#include "text/read/format.h"

// One pass over the text. Set the first four, and release `rest` at the end.
typedef struct eddy_text_input {
    eddy_source *source;
    eddy_text_encoding encoding;
    uint64_t offset; // Of the first byte that has not been read.
    // If the encoding is a guess because some text is not UTF-8, the line of that text.
    uint64_t not_utf8_line;
    eddy_buffer rest; // Read, but in no chunk yet. Earlier chunks may share its memory.
    uint64_t lines;   // That ended before `rest`.
    bool has_given_chunk;
} eddy_text_input;

static inline bool eddy_text_input_is_read(const eddy_text_input *input) {
    return input->offset == input->source->size;
}

// Reads until `rest` has at least `size` bytes, or all that is left.
eddy_status eddy_text_input_fill(eddy_text_input *input, size_t size, eddy_error *err);

// Drops the front of `rest`, and returns how many lines ended in it.
size_t eddy_text_input_skip(eddy_text_input *input, size_t size);

// Sets all but the chunk's arena. Its text has not been checked to be UTF-8.
eddy_status eddy_text_input_next(eddy_text_chunk *out, eddy_text_input *input,
                                 const eddy_text_parser *parser, const eddy_text_job *job,
                                 eddy_error *err);

// Says that the row at the front of `rest` passes the limit.
eddy_status eddy_text_fail_long_row(const eddy_text_input *input, const eddy_text_parser *parser,
                                    const eddy_text_job *job, eddy_error *err);

// On failure, `*bad_line` is the first that is not UTF-8.
eddy_status eddy_text_chunk_check(uint64_t *bad_line, const eddy_text_job *job,
                                  const eddy_text_chunk *chunk, eddy_error *err);
