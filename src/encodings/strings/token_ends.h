// Comparing the start or the end of coded rows with a needle.
//
// A row's outermost token mostly settles the matter, and what it says is noted for the next row
// that has it.
#pragma once

#include "encodings/strings/token_needle.h"

// How as many bytes of a row as the needle has compare with it. At the end of rows, all that
// differ count as below.
typedef enum eddy_token_verdict {
    EDDY_VERDICT_UNKNOWN,
    EDDY_VERDICT_BELOW,
    EDDY_VERDICT_MATCH,
    EDDY_VERDICT_ABOVE,
} eddy_token_verdict;

// These write a verdict for each row. `known` has a byte for each token, at first zero, and serves
// one needle at one end.
void eddy_token_compare_starts(uint8_t *out, const eddy_token_needle *needle, uint8_t *known,
                               const eddy_coded_rows *rows);
void eddy_token_compare_ends(uint8_t *out, const eddy_token_needle *needle, uint8_t *known,
                             const eddy_coded_rows *rows);
