// Code points: their case and their order.
#pragma once

#include "base/utf8.h"

typedef enum eddy_case_mapping {
    EDDY_FULL_LOWER_CASE,
    EDDY_FULL_UPPER_CASE,
    EDDY_SIMPLE_LOWER_CASE, // One code point for one, whatever stands around it.
    EDDY_SIMPLE_UPPER_CASE,
    EDDY_FOLDED_CASE, // One for one too. Texts that differ only in case become equal.
} eddy_case_mapping;

// No mapping makes a text more than this many times as long.
enum {
    EDDY_CASE_GROWTH = 3
};

// The code point at `*at`, which moves past it. Malformed text gives some value, and is safe.
static inline uint32_t eddy_utf8_take(eddy_bytes text, size_t *at) {
    uint32_t point = text.data[(*at)++];
    if (point < 0xc0)
        return point;
    size_t more = 1 + (size_t)(point >= 0xe0) + (size_t)(point >= 0xf0);
    point &= 0x3FU >> more;
    for (; more > 0 && *at < text.size; more--)
        point = point << 6 | (text.data[(*at)++] & 0x3FU);
    return point;
}

uint32_t eddy_fold_beyond_ascii(uint32_t point);

static inline uint32_t eddy_fold(uint32_t point) {
    if (point >= 0x80)
        return eddy_fold_beyond_ascii(point);
    return point - 'A' < 26 ? point + ('a' - 'A') : point;
}

// `out` has room for EDDY_CASE_GROWTH times the text. Returns the size written.
size_t eddy_map_case(uint8_t *out, eddy_bytes text, eddy_case_mapping mapping);

// Changes `text` into a string above all that start with it, and returns the new size, which is no
// greater. Returns 0 if there is none. UTF-8 stays valid.
size_t eddy_raise_prefix(uint8_t *text, size_t size, bool is_utf8);
