// UTF-8.
#pragma once

#include "base/basics.h"

bool eddy_utf8_is_valid(eddy_bytes text);

static inline bool eddy_utf8_is_continuation(uint8_t byte) {
    return (byte & 0xc0) == 0x80;
}
