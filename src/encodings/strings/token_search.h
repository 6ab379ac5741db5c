// Finding a needle in a run of codes, without decoding them, however the writer parsed the text.
//
// One byte of the needle is the anchor. Wherever the needle occurs, some token holds that byte and
// agrees with the needle as far as the two overlap. Few tokens can, so a vectorised lookup passes
// over most codes, and each of the rest is compared with its neighbours.
#pragma once

#include "base/arena.h"
#include "kernels/tokens.h"

typedef struct eddy_token_search {
    eddy_token_table table;
    ptrdiff_t size; // Of the needle.
    ptrdiff_t anchor;
    // The needle, and all ones in its place. Both have EDDY_LONGEST_TOKEN zeros on either side.
    const uint8_t *needle;
    const uint8_t *mask;
    uint16_t *anchors;         // For each token, a bit for each byte that can be the anchor.
    eddy_token_set candidates; // The tokens that have one.
} eddy_token_search;

// `needle` is not empty. The search lives as long as `arena` and the table.
eddy_status eddy_token_search_init(eddy_token_search *out, eddy_arena *arena,
                                   const eddy_token_table *table, eddy_bytes needle,
                                   eddy_error *err);

// Sets the bit of each row that contains the needle. Row `i` has the codes from `bounds[i]` up to
// `bounds[i + 1]`. `flagged` marks the candidates among all the codes.
void eddy_token_search_rows(uint64_t *out, const eddy_token_search *search, const uint16_t *codes,
                            const uint64_t *flagged, const uint32_t *bounds, size_t row_count);
