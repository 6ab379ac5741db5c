// The inside of a compiled LIKE pattern.
#pragma once

#include "array/string_match.h"
#include "kernels/letters.h"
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
    EDDY_LIKE_FOLDED, // Any pattern that ignores case. Its pieces hold folded text.
} eddy_like_shape;

struct eddy_like {
    eddy_bytes pattern;
    eddy_like_shape shape;
    eddy_bytes needle; // The longest literal, which every match contains. Empty if folded.
    // Of a folded pattern: what every match contains once its ASCII letters are in lower case,
    eddy_bytes lowered_needle;
    bool is_decided_by_needle; // whether that is all it asks,
    bool is_safe_as_ascii;     // and whether ASCII's case is the only one that its literals have.
    const eddy_like_piece *pieces;
    size_t piece_count; // At least one.
};

bool eddy_like_matches(const eddy_like *like, eddy_bytes text, eddy_isa isa);
