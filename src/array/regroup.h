// Gathering from something that is best read in order, a piece at a time: blocks, or chunks.
#pragma once

#include "array/builder.h"

// The caller reads each group of `rows`, and scatters it into `result` at the same `positions`.
typedef struct eddy_regrouping {
    eddy_builder *result;
    size_t count;
    uint64_t rows[EDDY_BLOCK]; // The wanted ones, ascending.
    uint64_t positions[EDDY_BLOCK];
    uint64_t spare[2 * EDDY_BLOCK]; // Free for the caller.
} eddy_regrouping;

// Sorts the rows of a call and blanks the result. `*regrouping` is made on first use.
eddy_status eddy_regroup(eddy_regrouping **regrouping, const eddy_cursor *cursor,
                         const eddy_rows *rows, eddy_error *err);
