// The statistics of a chunk of numbers, from which every encoding's size is estimated.
#pragma once

#include "compress/chooser.h"
#include "encodings/integers.h"

typedef struct eddy_survey {
    eddy_vector values; // With their nulls filled.
    size_t null_count;
    uint64_t validity_cost;  // Of storing the validity apart.
    size_t filled_run_count; // If nulls did not count.
    uint64_t *run_starts;    // A bit for each row that differs from the last, in value or validity.
    size_t run_count;
    eddy_vector sample; // Up to a block of the filled values, spread evenly. Perhaps all of them.

    // Of integers only.
    eddy_bounds bounds;
    eddy_bounds *block_bounds;
} eddy_survey;

// `values` have from 8 to 64 bits, and at least one is valid.
eddy_status eddy_survey_take(eddy_survey *out, eddy_chooser *chooser, const eddy_vector *values,
                             eddy_error *err);

// Sets the bit of row 0, and of each row whose bit in `bits` differs from the last row's.
void eddy_mark_changes(uint64_t *marks, const uint64_t *bits, size_t count);

static inline unsigned eddy_bounds_width(eddy_bounds bounds) {
    return eddy_bit_width((uint64_t)(bounds.high - bounds.low));
}
