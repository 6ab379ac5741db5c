// The true statistics of some rows, worked out plainly and apart from the writer's way.
#pragma once

#include "array/vector.h"

// Start one zeroed.
typedef struct eddy_tally {
    eddy_scalar *min; // NULL without a value that is neither null nor NaN, and for nested values.
    eddy_scalar *max;
    uint64_t null_count;
    uint64_t nan_count;
    eddy_i256 sum; // Of integers, decimals and booleans.
    bool has_overflowed;
} eddy_tally;

// Of one block, which is flat in the dtype's lane. Release `out` whether or not this succeeds.
eddy_status eddy_tally_block(eddy_tally *out, eddy_context *context, const eddy_dtype *dtype,
                             const eddy_vector *block, eddy_error *err);

void eddy_tally_merge(eddy_tally *total, const eddy_tally *part);

// Also zeroes it.
void eddy_tally_release(eddy_tally *tally);
