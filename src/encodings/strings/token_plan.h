// What lengths and codes can tell about a test of FSST or OnPair strings.
#pragma once

#include "array/predicate.h"

enum {
    EDDY_MOST_CLUES = 4,
    EDDY_LONGEST_TABLED = 1024
};

typedef enum eddy_clue_kind {
    EDDY_CLUE_CONTAINS,
    EDDY_CLUE_STARTS_WITH,
    EDDY_CLUE_ENDS_WITH,
    EDDY_CLUE_BELOW,
    EDDY_CLUE_NOT_BELOW,
} eddy_clue_kind;

// Something that holds for every row that passes.
typedef struct eddy_clue {
    eddy_clue_kind kind;
    eddy_bytes text; // Not empty.
} eddy_clue;

typedef struct eddy_token_plan {
    // If `length_limit` is not 0, a row passes only with a length below it whose bit is set.
    size_t length_limit;
    uint64_t lengths[EDDY_LONGEST_TABLED / 64];
    eddy_clue clues[EDDY_MOST_CLUES]; // The cheapest or likeliest to help come first.
    size_t clue_count;
    bool ignores_case; // Of ASCII letters, in the clues.
    bool is_complete;  // A row that agrees with all of this passes.
    bool is_inverted;  // All of this is said of the rows that fail.
} eddy_token_plan;

// It points into the predicate, and ignores `is_negated`.
eddy_token_plan eddy_token_plan_for(const eddy_predicate *predicate);
