// One pass over the text, on several threads, with its results in order.
//
// The threads take turns to read and cut, which alone can tell where a row starts and is fast. Each
// then parses the chunk that it has cut, while that is still in its cache.
#pragma once

#include "text/read/input.h"

typedef struct eddy_text_pass eddy_text_pass;

// What became of one chunk.
typedef struct eddy_text_result {
    eddy_text_chunk chunk;
    void *survey;
    eddy_array *batch;      // The caller may take it.
    uint64_t read;          // About how much of the source lies before the chunk's end.
    uint64_t not_utf8_line; // If that is why it failed.
    eddy_status status;
    eddy_error error;
} eddy_text_result;

// Surveys or converts all that is left of `input`, which is the pass's until that is released.
eddy_status eddy_text_pass_new(eddy_text_pass **out, eddy_text_input *input,
                               const eddy_text_parser *parser, const eddy_text_job *job,
                               bool is_survey, eddy_error *err);
void eddy_text_pass_release(eddy_text_pass *pass);

// After a fork the helpers are gone, with their locks and their work in any state.
bool eddy_text_pass_is_orphaned(const eddy_text_pass *pass);

// Lends a result until the next call. There is none after a failure or the last chunk.
eddy_text_result *eddy_text_pass_next(eddy_text_pass *pass);
