// Telling which encoding text is in, and turning it into UTF-8.
#pragma once

#include "base/basics.h"
#include "eddy/text_reader.h"

enum {
    EDDY_DECODE_GROWTH = 3,   // A byte becomes at most so many.
    EDDY_DECODE_LOOKAHEAD = 3 // What a character may need after its first byte.
};

// From the first few bytes of a file. `*encoding` changes only if it is EDDY_TEXT_ENCODING_DETECT,
// and then never to Windows-1252, which only bytes that are not UTF-8 can show.
eddy_status eddy_encoding_detect(eddy_text_encoding *encoding, size_t *mark_size, eddy_bytes start,
                                 eddy_error *err);

const char *eddy_encoding_name(eddy_text_encoding encoding);

typedef struct eddy_decoded {
    size_t read;
    size_t written;
    const char *fault; // Why it stopped early, or NULL.
} eddy_decoded;

// Decodes the characters of UTF-16 or Windows-1252 that start before `stop`. If the latter
// `is_guessed`, it also stops at signs of another encoding.
eddy_decoded eddy_decode(uint8_t *out, eddy_bytes raw, size_t stop, eddy_text_encoding encoding,
                         bool is_guessed);
