// UTF-8.
#pragma once

#include "base/basics.h"

bool eddy_utf8_is_valid(eddy_bytes text);

// The size of the character that starts `size` > 0 bytes, or 0 if it is malformed.
size_t eddy_utf8_sequence_size(const uint8_t *text, size_t size);

static inline bool eddy_utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}
