// The usual spellings of null, true and false. A set of them has a bit for each.
#pragma once

#include "base/basics.h"
#include "base/printer.h"

enum {
    EDDY_WORD_NA = 1 << 0,   // Also Namibia and North America.
    EDDY_WORD_NONE = 1 << 1, // Also an answer like any other.
    EDDY_ALL_NULL_WORDS = (1 << 12) - 1,

    // Words for booleans come in pairs, with that for true in the lower bit.
    EDDY_TRUE_WORDS = 0x155,
    EDDY_TRUE_AND_FALSE = 0x3,
    EDDY_ONE_AND_ZERO = 0x300,
    EDDY_ALL_BOOL_WORDS = 0x3ff
};

// Each gives the word's bit, or 0.
uint32_t eddy_null_word(eddy_bytes text);
uint32_t eddy_bool_word(eddy_bytes text);

// The pair that holds all of `words`, or 0.
uint32_t eddy_bool_pair(uint32_t words);

// Each after a comma and a space.
void eddy_print_null_words(eddy_printer *printer, uint32_t words);

static inline eddy_bytes eddy_without_spaces(eddy_bytes text) {
    while (text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    for (; text.size > 0 && text.data[0] == ' '; text.size--)
        text.data++;
    return text;
}
