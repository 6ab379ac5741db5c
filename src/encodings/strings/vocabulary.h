// Learning the tokens for FSST or OnPair from some text, and parsing text with them.
#pragma once

#include "encodings/strings/encode.h"
#include "kernels/token_parse.h"

typedef enum eddy_token_scheme {
    EDDY_SCHEME_FSST,
    EDDY_SCHEME_ONPAIR
} eddy_token_scheme;

// What training gives, in scratch memory.
typedef struct eddy_lesson {
    eddy_token_scheme scheme;
    // Shortest first. FSST's obey its rules, and OnPair's leave out the single bytes.
    const eddy_token *tokens;
    size_t count;
    unsigned code_bits;
    uint64_t code_count; // Expected for the whole text.
    uint64_t table_size; // In bytes.
} eddy_lesson;

// `text` has at least one byte. The result depends on nothing else.
eddy_status eddy_tokens_learn(eddy_lesson *out, eddy_encoder *encoder, const eddy_joined *text,
                              eddy_token_scheme scheme, eddy_error *err);

// Tokens ready for use, on any text.
typedef struct eddy_vocabulary {
    eddy_token_scheme scheme;
    const eddy_token *tokens; // By their codes.
    size_t count;
    eddy_token_index index;
} eddy_vocabulary;

// These keep the vocabulary in `arena`.
eddy_status eddy_fsst_vocabulary(eddy_vocabulary *out, eddy_arena *arena, const eddy_lesson *lesson,
                                 eddy_error *err);
eddy_status eddy_onpair_vocabulary(eddy_vocabulary *out, eddy_arena *arena,
                                   const eddy_lesson *lesson, eddy_error *err);

// Makes room in `arena` for an index of up to `count` tokens.
eddy_status eddy_token_index_new(eddy_token_index *out, eddy_arena *arena, eddy_token_scheme scheme,
                                 size_t count, eddy_error *err);

// Enough slots for `count` tokens.
unsigned eddy_token_slot_bits(size_t count);

// A text as codes, in scratch memory. FSST has a code from EDDY_FSST_LITERALS up for each escape.
typedef struct eddy_parsed {
    uint16_t *codes;
    uint32_t *offsets;
    size_t code_count;
} eddy_parsed;

eddy_status eddy_tokens_parse(eddy_parsed *out, eddy_encoder *encoder,
                              const eddy_vocabulary *vocabulary, const eddy_joined *text,
                              eddy_error *err);

eddy_status eddy_fsst_encode(eddy_array **out, eddy_encoder *encoder,
                             const eddy_vocabulary *vocabulary, const eddy_joined *text,
                             const eddy_dtype *dtype, eddy_error *err);
eddy_status eddy_onpair_encode(eddy_array **out, eddy_encoder *encoder,
                               const eddy_vocabulary *vocabulary, const eddy_joined *text,
                               const eddy_dtype *dtype, eddy_error *err);
