#include "expr/lexer.h"

#include <stdio.h>

#include "base/ascii.h"
#include "base/utf8.h"
#include "expr/message.h"

// An IN list of a million items takes two or three million.
enum {
    MAX_TOKENS = 1 << 23
};

static const char *const RESERVED[] = {
    "AND", "AS", "BETWEEN", "CASE", "CAST", "DISTINCT", "ELSE", "END",  "FALSE", "FROM",
    "IN",  "IS", "LIKE",    "NOT",  "NULL", "OR",       "THEN", "TRUE", "WHEN",
};

// These start a literal, but may also name a column.
static const char *const UNRESERVED[] = {"BLOB", "DATE",      "INTERVAL",
                                         "TIME", "TIMESTAMP", "TIMESTAMPTZ"};

static const char *const LONG_SYMBOLS[] = {
    "<=", ">=", "<>", "!=", "==", "::", "||", "&&", "//", ":=", "=>"};

// Zero past the end.
static uint8_t byte_at(const eddy_lexer *lexer, size_t offset) {
    return offset < lexer->text.size ? lexer->text.data[offset] : 0;
}

static bool has_pair(const eddy_lexer *lexer, size_t offset, const char *pair) {
    return byte_at(lexer, offset) == (uint8_t)pair[0] &&
           byte_at(lexer, offset + 1) == (uint8_t)pair[1];
}

static bool starts_word(uint8_t byte) {
    return eddy_is_letter(byte) || byte == '_' || byte >= 0x80;
}

static eddy_status skip_block_comment(const eddy_lexer *lexer, size_t *offset) {
    size_t start = *offset;
    size_t depth = 0;
    do {
        if (*offset >= lexer->text.size)
            return eddy_fail_at(lexer->err, lexer->text, start, "this comment is never closed");
        if (has_pair(lexer, *offset, "/*")) {
            depth++;
            *offset += 2;
        } else if (has_pair(lexer, *offset, "*/")) {
            depth--;
            *offset += 2;
        } else {
            ++*offset;
        }
    } while (depth > 0);
    return EDDY_OK;
}

static eddy_status skip_blanks(const eddy_lexer *lexer, size_t *offset) {
    for (;;) {
        uint8_t byte = byte_at(lexer, *offset);
        if (byte == ' ' || (byte >= '\t' && byte <= '\r')) {
            ++*offset;
        } else if (has_pair(lexer, *offset, "--")) {
            while (*offset < lexer->text.size && byte_at(lexer, *offset) != '\n')
                ++*offset;
        } else if (has_pair(lexer, *offset, "/*")) {
            EDDY_TRY(skip_block_comment(lexer, offset));
        } else {
            return EDDY_OK;
        }
    }
}

// An underscore may stand between two digits.
static size_t end_of_digits(const eddy_lexer *lexer, size_t offset) {
    while (eddy_is_digit(byte_at(lexer, offset))) {
        offset++;
        if (byte_at(lexer, offset) == '_' && eddy_is_digit(byte_at(lexer, offset + 1)))
            offset++;
    }
    return offset;
}

static eddy_status skip_number(const eddy_lexer *lexer, size_t *offset) {
    size_t end = end_of_digits(lexer, *offset);
    if (byte_at(lexer, end) == '.')
        end = end_of_digits(lexer, end + 1);
    if (eddy_lower_case(byte_at(lexer, end)) == 'e') {
        size_t digits = end + 1;
        digits += byte_at(lexer, digits) == '+' || byte_at(lexer, digits) == '-';
        if (eddy_is_digit(byte_at(lexer, digits)))
            end = end_of_digits(lexer, digits);
    }
    if (starts_word(byte_at(lexer, end)) || byte_at(lexer, end) == '.') {
        return eddy_fail_at(lexer->err, lexer->text, *offset,
                            "this is not a number; a name that starts with a digit needs double "
                            "quotes");
    }
    *offset = end;
    return EDDY_OK;
}

// A doubled quote stands for one.
static eddy_status skip_quoted(const eddy_lexer *lexer, size_t *offset) {
    uint8_t quote = byte_at(lexer, *offset);
    for (size_t i = *offset + 1; i < lexer->text.size; i++) {
        if (byte_at(lexer, i) != quote)
            continue;
        i++;
        if (byte_at(lexer, i) != quote) {
            *offset = i;
            return EDDY_OK;
        }
    }
    return eddy_fail_at(lexer->err, lexer->text, *offset, "this %s has no closing %c",
                        quote == '"' ? "name" : "string", quote);
}

static eddy_status skip_token(eddy_token_kind *kind, const eddy_lexer *lexer, size_t *offset) {
    uint8_t first = byte_at(lexer, *offset);
    uint8_t second = byte_at(lexer, *offset + 1);
    if (eddy_is_digit(first) || (first == '.' && eddy_is_digit(second))) {
        *kind = EDDY_TOKEN_NUMBER;
        return skip_number(lexer, offset);
    }
    if (first == '\'' || first == '"') {
        *kind = first == '"' ? EDDY_TOKEN_QUOTED_NAME : EDDY_TOKEN_STRING;
        return skip_quoted(lexer, offset);
    }
    if (eddy_lower_case(first) == 'x' && second == '\'') {
        *kind = EDDY_TOKEN_HEX_STRING;
        ++*offset;
        return skip_quoted(lexer, offset);
    }
    if (starts_word(first)) {
        *kind = EDDY_TOKEN_WORD;
        for (uint8_t next = first; starts_word(next) || eddy_is_digit(next) || next == '$';)
            next = byte_at(lexer, ++*offset);
        return EDDY_OK;
    }
    *kind = EDDY_TOKEN_SYMBOL;
    bool is_long = false;
    for (size_t i = 0; i < EDDY_COUNT_OF(LONG_SYMBOLS); i++)
        is_long |= has_pair(lexer, *offset, LONG_SYMBOLS[i]);
    *offset += is_long ? 2 : 1;
    return EDDY_OK;
}

eddy_status eddy_lexer_advance(eddy_lexer *lexer) {
    size_t previous_end = lexer->token.offset + lexer->token.text.size;
    size_t start = previous_end;
    EDDY_TRY(skip_blanks(lexer, &start));
    eddy_token_kind kind = EDDY_TOKEN_END;
    if (start == lexer->text.size) {
        // A caret there is more use than one under a blank last line.
        lexer->previous = lexer->token;
        lexer->token = (eddy_token){kind, previous_end, {lexer->text.data + previous_end, 0}};
        return EDDY_OK;
    }
    if (++lexer->token_count > MAX_TOKENS)
        return eddy_fail(lexer->err, EDDY_ELIMIT, "SQL text has more tokens than the limit of %d",
                         MAX_TOKENS);
    size_t end = start;
    EDDY_TRY(skip_token(&kind, lexer, &end));
    lexer->previous = lexer->token;
    lexer->token = (eddy_token){kind, start, {lexer->text.data + start, end - start}};
    return EDDY_OK;
}

eddy_status eddy_lexer_start(eddy_lexer *out, eddy_bytes text, eddy_error *err) {
    *out = (eddy_lexer){.text = text, .err = err};
    if (!eddy_utf8_is_valid(text))
        return eddy_fail(err, EDDY_EINVAL, "SQL text must be UTF-8");
    return eddy_lexer_advance(out);
}

bool eddy_lexer_at(const eddy_lexer *lexer, const char *spelling) {
    return eddy_spells(lexer->token.text, spelling);
}

bool eddy_lexer_is_before(const eddy_lexer *lexer, const char *spelling) {
    eddy_lexer ahead = *lexer;
    ahead.err = NULL; // A bad token is reported when its turn comes.
    return eddy_lexer_advance(&ahead) == EDDY_OK && eddy_lexer_at(&ahead, spelling);
}

static bool is_reserved(const eddy_token *token) {
    for (size_t i = 0; i < EDDY_COUNT_OF(RESERVED); i++) {
        if (eddy_spells(token->text, RESERVED[i]))
            return true;
    }
    return false;
}

bool eddy_lexer_at_name(const eddy_lexer *lexer) {
    return lexer->token.kind == EDDY_TOKEN_QUOTED_NAME ||
           (lexer->token.kind == EDDY_TOKEN_WORD && !is_reserved(&lexer->token));
}

eddy_status eddy_lexer_accept(bool *found, eddy_lexer *lexer, const char *spelling) {
    *found = eddy_lexer_at(lexer, spelling);
    return *found ? eddy_lexer_advance(lexer) : EDDY_OK;
}

eddy_status eddy_lexer_expect(eddy_lexer *lexer, const char *spelling) {
    if (eddy_lexer_at(lexer, spelling))
        return eddy_lexer_advance(lexer);
    char expected[24];
    (void)snprintf(expected, sizeof expected, starts_word((uint8_t)spelling[0]) ? "%s" : "\"%s\"",
                   spelling);
    return eddy_lexer_fail(lexer, expected);
}

static eddy_nearest nearest_keyword(const eddy_token *token) {
    eddy_nearest nearest = {.misspelt = token->text};
    if (token->kind != EDDY_TOKEN_WORD)
        return nearest;
    for (size_t i = 0; i < EDDY_COUNT_OF(RESERVED); i++)
        eddy_nearest_consider(&nearest, eddy_bytes_of(RESERVED[i]));
    for (size_t i = 0; i < EDDY_COUNT_OF(UNRESERVED); i++)
        eddy_nearest_consider(&nearest, eddy_bytes_of(UNRESERVED[i]));
    // Keywords are short, so most short names are within two edits of one.
    if (nearest.distance == 0 || nearest.distance > 1 + token->text.size / 6)
        nearest.best.size = 0;
    return nearest;
}

void eddy_lexer_report(const eddy_lexer *lexer, const char *expected) {
    const eddy_token *token = &lexer->token;
    eddy_error *err = lexer->err;
    size_t offset = token->offset;
    if (token->kind == EDDY_TOKEN_END) {
        eddy_error_set(err, EDDY_EINVAL, "expected %s, but the text ends", expected);
    } else if (token->kind == EDDY_TOKEN_WORD || token->kind == EDDY_TOKEN_SYMBOL) {
        eddy_error_set(err, EDDY_EINVAL, "expected %s, but found \"%.*s\"", expected,
                       EDDY_BYTES_ARGS(token->text));
    } else {
        eddy_error_set(err, EDDY_EINVAL, "expected %s, but found %.*s", expected,
                       EDDY_BYTES_ARGS(token->text));
    }

    eddy_nearest nearest = nearest_keyword(token);
    bool is_mere_punctuation = token->kind == EDDY_TOKEN_END ||
                               (token->kind == EDDY_TOKEN_SYMBOL && !eddy_lexer_at(lexer, "("));
    if (nearest.best.size == 0 && !is_mere_punctuation && lexer->previous.text.size > 2) {
        // A misspelt keyword passes for a name, and the trouble shows one token later.
        nearest = nearest_keyword(&lexer->previous);
        offset = nearest.best.size > 0 ? lexer->previous.offset : offset;
    }
    eddy_error_suggest(err, &nearest);
    eddy_error_point(err, lexer->text, offset);
}

eddy_status eddy_token_contents(eddy_bytes *out, const eddy_token *token, eddy_arena *arena,
                                eddy_error *err) {
    *out = token->text;
    if (token->kind == EDDY_TOKEN_WORD)
        return EDDY_OK;
    size_t opening = token->kind == EDDY_TOKEN_HEX_STRING ? 2 : 1;
    uint8_t quote = token->text.data[opening - 1];
    eddy_bytes inside = {token->text.data + opening, token->text.size - opening - 1};
    *out = inside;
    if (memchr(inside.data, quote, inside.size) == NULL)
        return EDDY_OK;

    uint8_t *copy = eddy_arena_allocate(arena, inside.size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    size_t size = 0;
    for (size_t i = 0; i < inside.size; i += inside.data[i] == quote ? 2 : 1)
        copy[size++] = inside.data[i];
    *out = (eddy_bytes){copy, size};
    return EDDY_OK;
}
