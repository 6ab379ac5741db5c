// Comparing the start or the end of coded rows with a needle.
//
// A row's outermost token mostly settles the matter, so a table of tokens gives most verdicts. It
// starts with those that one byte settles, and learns others from the rows.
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

typedef struct eddy_token_end {
    eddy_token_needle needle;
    eddy_isa isa;
    bool is_last;   // The end of rows is compared, and not their start.
    uint8_t *known; // For each token, the verdict on a row in which it is outermost.
} eddy_token_end;

// It lives as long as `arena` and the needle.
eddy_status eddy_token_end_new(eddy_token_end **out, eddy_arena *arena,
                               const eddy_token_needle *needle, bool is_last, eddy_isa isa,
                               eddy_error *err);

// Writes a verdict for each row. Those that are not `wanted` may stay unknown.
void eddy_token_end_compare(uint8_t *out, eddy_token_end *end, const eddy_coded_rows *rows,
                            const uint64_t *wanted);
