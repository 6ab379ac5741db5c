// A strict pull tokenizer for JSON (RFC 8259). It neither allocates nor recurses.
#pragma once

#include "base/basics.h"

enum {
    EDDY_JSON_MAX_DEPTH = 64
};

typedef enum eddy_json_kind {
    EDDY_JSON_END,      // One whole value has been read, and only white space followed it.
    EDDY_JSON_INVALID,  // The reader's `problem` says why, and its `position` where.
    EDDY_JSON_TOO_DEEP, // The same, for more than EDDY_JSON_MAX_DEPTH open arrays and objects.
    EDDY_JSON_NULL,
    EDDY_JSON_FALSE,
    EDDY_JSON_TRUE,
    EDDY_JSON_INTEGER, // A number with neither a fraction nor an exponent, of any size.
    EDDY_JSON_NUMBER,
    EDDY_JSON_STRING,
    EDDY_JSON_NAME, // Of an object's member. Its value comes next.
    EDDY_JSON_OBJECT,
    EDDY_JSON_OBJECT_END,
    EDDY_JSON_ARRAY,
    EDDY_JSON_ARRAY_END,
} eddy_json_kind;

typedef struct eddy_json_token {
    eddy_json_kind kind;
    bool has_escapes;
    eddy_bytes text; // A number as written, or what stands between the quotes of a string or name.
} eddy_json_token;

// Start one as `{.text = text}`. Bytes above 127 in strings pass unchecked, so the caller sees to
// it that the text is UTF-8. Escapes are checked, and must pair their surrogates.
typedef struct eddy_json_reader {
    eddy_bytes text;
    size_t position;
    const char *problem;   // Static text.
    bool takes_non_finite; // NaN, Infinity and -Infinity, as Python writes them, are numbers.
    unsigned depth;
    unsigned expects;
    uint64_t in_object; // A bit for each open container, the innermost lowest.
} eddy_json_reader;

// The tokens up to the first failure always nest properly. Do not call it again after one.
eddy_json_token eddy_json_next(eddy_json_reader *reader);

// Spells out the text of a string or name token, and returns its size, which is never greater.
size_t eddy_json_unescape(uint8_t *out, eddy_bytes text);

// From `position` within a string, the place of its closing quote, or else of a control character
// or the end of the text. Escapes are not checked.
size_t eddy_json_string_end(eddy_bytes text, size_t position);

// Copies a value that the reader has accepted, without white space, and returns its size. Only the
// quotes that it puts around NaN and the infinities can make that greater: at most twice as great.
size_t eddy_json_compact(uint8_t *out, eddy_bytes text);

// The value of an integer token's text. Returns false if it does not fit.
bool eddy_json_integer(int64_t *out, eddy_bytes text);
