// The inside of a compiled LIKE pattern.
#pragma once

#include "array/string_match.h"
#include "kernels/text.h"

// A run of wildcards, and the literal text after it.
typedef struct eddy_like_piece {
    size_t skip;        // How many `_` there are.
    bool is_open;       // Whether there is a `%`.
    eddy_bytes literal; // Empty only in the last piece.
} eddy_like_piece;

typedef enum eddy_like_shape {
    EDDY_LIKE_EXACT,    // literal
    EDDY_LIKE_PREFIX,   // literal%
    EDDY_LIKE_SUFFIX,   // %literal
    EDDY_LIKE_CONTAINS, // %literal%
    EDDY_LIKE_GENERAL,
} eddy_like_shape;

struct eddy_like {
    eddy_bytes pattern;
    eddy_like_shape shape;
    eddy_bytes needle; // The longest literal, which every match contains.
    const eddy_like_piece *pieces;
    size_t piece_count; // At least one.
};

bool eddy_like_matches(const eddy_like *like, eddy_bytes text, const eddy_text_kernels *kernels);
