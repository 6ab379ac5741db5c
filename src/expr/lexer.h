// Cutting SQL text into tokens.
#pragma once

#include "base/arena.h"

typedef enum eddy_token_kind {
    EDDY_TOKEN_END,
    EDDY_TOKEN_WORD, // A keyword or a bare name.
    EDDY_TOKEN_QUOTED_NAME,
    EDDY_TOKEN_NUMBER,
    EDDY_TOKEN_STRING,
    EDDY_TOKEN_HEX_STRING,
    EDDY_TOKEN_SYMBOL,
} eddy_token_kind;

typedef struct eddy_token {
    eddy_token_kind kind;
    size_t offset;
    eddy_bytes text; // As written, quotes included.
} eddy_token;

typedef struct eddy_lexer {
    eddy_bytes text;
    eddy_token token; // The next one to be used.
    eddy_token previous;
    size_t token_count;
    eddy_error *err;
} eddy_lexer;

// Reads the first token.
eddy_status eddy_lexer_start(eddy_lexer *out, eddy_bytes text, eddy_error *err);
eddy_status eddy_lexer_advance(eddy_lexer *lexer);

// Whether the token is this keyword, in any case, or this symbol.
bool eddy_lexer_at(const eddy_lexer *lexer, const char *spelling);

// The same of the token after it.
bool eddy_lexer_is_before(const eddy_lexer *lexer, const char *spelling);

// Whether the token is a name: quoted, or a word that is not reserved.
bool eddy_lexer_at_name(const eddy_lexer *lexer);

// Moves past the token if it is `spelling`, and says so in `*found`.
eddy_status eddy_lexer_accept(bool *found, eddy_lexer *lexer, const char *spelling);

// Moves past the token, which must be `spelling`.
eddy_status eddy_lexer_expect(eddy_lexer *lexer, const char *spelling);

// Says that `expected` should stand in the token's place.
__attribute__((cold)) void eddy_lexer_report(const eddy_lexer *lexer, const char *expected);

static inline eddy_status eddy_lexer_fail(const eddy_lexer *lexer, const char *expected) {
    eddy_lexer_report(lexer, expected);
    return EDDY_EINVAL;
}

// What a token says once its quotes are gone. It lies in the text or in `arena`.
eddy_status eddy_token_contents(eddy_bytes *out, const eddy_token *token, eddy_arena *arena,
                                eddy_error *err);
