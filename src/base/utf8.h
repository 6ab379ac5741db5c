// UTF-8.
#pragma once

#include "base/basics.h"

bool eddy_utf8_is_valid(eddy_bytes text);

// The size of the character that starts `size` > 0 bytes, or 0 if it is malformed.
size_t eddy_utf8_sequence_size(const uint8_t *text, size_t size);

static inline bool eddy_utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}

// Writes a code point in up to four bytes, and gives their number.
static inline size_t eddy_utf8_put(uint8_t *out, uint32_t point) {
    if (point < 0x80) {
        out[0] = (uint8_t)point;
        return 1;
    }
    size_t size = 2 + (point >= 0x800) + (point >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        out[i] = (uint8_t)(0x80 | (point & 0x3f));
    out[0] = (uint8_t)(0xff00 >> size | point);
    return size;
}
