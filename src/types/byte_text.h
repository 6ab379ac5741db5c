// Bytes and UUIDs as SQL text.
#pragma once

#include "base/basics.h"

enum {
    EDDY_UUID_SIZE = 16,
    EDDY_UUID_TEXT_SIZE = 36
};

// The two hexadecimal digits at `offset`, which may be past the end.
bool eddy_parse_hex_byte(uint8_t *out, eddy_bytes text, size_t offset);

// Each \xHH becomes that byte, so `out` needs no more room than the text. Returns the size, or
// SIZE_MAX if a backslash starts anything else.
size_t eddy_unescape_bytes(uint8_t *out, eddy_bytes text);

// Writes \xHH for quotes, backslashes and all but printable ASCII. With NULL it only counts.
size_t eddy_escape_bytes(uint8_t *out, eddy_bytes bytes);

// 32 hexadecimal digits, with any hyphens between bytes, and perhaps in braces.
bool eddy_parse_uuid(uint8_t out[EDDY_UUID_SIZE], eddy_bytes text);
void eddy_format_uuid(uint8_t out[EDDY_UUID_TEXT_SIZE], const uint8_t bytes[EDDY_UUID_SIZE]);
