// ASCII classes and case, whatever the locale.
#pragma once

#include "base/basics.h"

static inline bool eddy_is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool eddy_is_letter(uint8_t byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static inline uint8_t eddy_lower_case(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z' ? (uint8_t)(byte - 'A' + 'a') : byte;
}

// The value of a hexadecimal digit, or -1.
static inline int eddy_hex_value(uint8_t byte) {
    if (eddy_is_digit(byte))
        return byte - '0';
    uint8_t lower = eddy_lower_case(byte);
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

static inline bool eddy_equal_ignoring_case(eddy_bytes left, eddy_bytes right) {
    if (left.size != right.size)
        return false;
    for (size_t i = 0; i < left.size; i++) {
        if (eddy_lower_case(left.data[i]) != eddy_lower_case(right.data[i]))
            return false;
    }
    return true;
}

// Whether `text` is `word` in any case.
static inline bool eddy_spells(eddy_bytes text, const char *word) {
    for (size_t i = 0; i < text.size; i++) {
        if (word[i] == '\0' || eddy_lower_case(text.data[i]) != eddy_lower_case((uint8_t)word[i]))
            return false;
    }
    return word[text.size] == '\0';
}
