// Loops over the characters of one string: counting them, and the case of the ASCII ones.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

#define EDDY_HIGH_BITS UINT64_C(0x8080808080808080)

// Changes the case of those of eight bytes that are among the 26 letters from `first` on.
static inline uint64_t eddy_flip_case_in_word(uint64_t bytes, uint8_t first) {
    uint64_t ones = EDDY_HIGH_BITS >> 7;
    uint64_t low = bytes & ~EDDY_HIGH_BITS;
    uint64_t is_letter = (low + ones * (0x80U - first)) & ~(low + ones * (0x80U - first - 26));
    return bytes ^ ((is_letter & ~bytes & EDDY_HIGH_BITS) >> 2);
}

// Whether the bytes at `text`, with their ASCII letters in lower case, are `lower`.
static inline bool eddy_lowers_to(const uint8_t *text, eddy_bytes lower) {
    for (size_t i = 0; i < lower.size; i++) {
        uint8_t byte = text[i];
        if (((uint8_t)(byte - 'A') < 26 ? byte + ('a' - 'A') : byte) != lower.data[i])
            return false;
    }
    return true;
}

typedef struct eddy_letter_kernels {
    // The number of code points in UTF-8.
    size_t (*count)(eddy_bytes text);
    // Copies at least 8 bytes as eddy_flip_case_in_word() would. Returns whether all are ASCII.
    bool (*flip_case)(uint8_t *out, eddy_bytes text, uint8_t first);
    // The first place where eddy_lowers_to() holds for `needle`, which is not empty; or SIZE_MAX.
    size_t (*find_lowered)(eddy_bytes text, eddy_bytes needle);
} eddy_letter_kernels;

EDDY_DECLARE_KERNELS(eddy_letter_kernels)
