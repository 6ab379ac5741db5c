// Choosing how to store the bytes of strings, once repeated values have been taken out.
#pragma once

#include "encodings/strings/vocabulary.h"

// What a column carries from one chunk's text to the next. Start one as `{.arena.context}`.
typedef struct eddy_text_history {
    eddy_arena arena; // Holds the vocabulary.
    eddy_vocabulary vocabulary;
    enum {
        EDDY_TEXT_PLAIN,
        EDDY_TEXT_TOKENS,
        EDDY_TEXT_ZSTD
    } choice;
    unsigned uses_left;   // Before the choice is made afresh.
    uint64_t size;        // Of the text that it was made for,
    uint64_t stored_size; // and what that came to.
} eddy_text_history;

// `history` may be NULL.
eddy_status eddy_text_compress(eddy_array **out, eddy_encoder *encoder, eddy_text_history *history,
                               const eddy_vector *values, const eddy_dtype *dtype, eddy_error *err);

// Replaces `*best`, which holds `values`, if zstd is allowed and makes them smaller.
eddy_status eddy_text_try_zstd(eddy_array **best, eddy_encoder *encoder, const eddy_vector *values,
                               const eddy_dtype *dtype, eddy_error *err);

// Roughly the bytes that `count` strings of `size` bytes in all will take, without looking at them.
uint64_t eddy_text_guess(size_t count, uint64_t size);
