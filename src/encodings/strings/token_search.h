// Finding a needle in coded rows, without decoding them.
//
// One byte of the needle is the anchor. Wherever the needle occurs, some token holds that byte and
// agrees with the needle as far as the two overlap. Few tokens can, so a vectorised lookup passes
// over most codes, and each of the rest is compared with its neighbours.
#pragma once

#include "encodings/strings/token_needle.h"

typedef struct eddy_token_search {
    eddy_token_needle needle;
    eddy_isa isa;
    ptrdiff_t anchor;
    uint16_t *anchors;         // For each token, a bit for each byte that can be the anchor.
    eddy_token_set candidates; // The tokens that have one.
    eddy_token_set holders;    // Those of them that hold all of the needle.
} eddy_token_search;

// The search lives as long as `arena` and the needle.
eddy_status eddy_token_search_new(eddy_token_search **out, eddy_arena *arena,
                                  const eddy_token_needle *needle, eddy_isa isa, eddy_error *err);

// The words of scratch that a search of so many codes needs.
static inline size_t eddy_token_search_words(size_t code_count) {
    return 2 * (code_count / 64 + 2);
}

// Writes a byte for each row: 1 if it contains the needle, or else 0. Gives up, and returns false,
// if so many codes are candidates that decoding and searching the text would be faster.
bool eddy_token_search_rows(uint8_t *out, const eddy_token_search *search,
                            const eddy_coded_rows *rows, uint64_t *scratch);
