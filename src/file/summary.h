// What the statistics of whole files say about a column. No data is read.
#pragma once

#include "array/array.h"

typedef struct eddy_bound {
    eddy_scalar *value; // NULL if it is not known; a null if the column has no values.
    bool is_exact;      // Otherwise it is only a bound. NaN is left out either way.
} eddy_bound;

typedef struct eddy_summary {
    eddy_bound min;
    eddy_bound max;
    uint64_t null_count;
    uint64_t nan_count;
    bool has_null_count;
    bool has_nan_count;
} eddy_summary;

// `column` comes from eddy_file_column(), or is any other array, of which little is then known.
// `arena` owns the bounds.
eddy_status eddy_summarize(eddy_summary *out, const eddy_array *column, eddy_arena *arena,
                           eddy_error *err);

// The same from the column's zone maps, which this reads.
eddy_status eddy_summarize_zone_maps(eddy_summary *out, const eddy_array *column, eddy_arena *arena,
                                     eddy_error *err);

// For values of one type that are neither null nor NaN.
bool eddy_bound_is_less(const eddy_scalar *left, const eddy_scalar *right);
