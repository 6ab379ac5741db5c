// SQL's operators on dates, times, timestamps, durations and intervals.
#pragma once

#include "expr/operators.h"
#include "types/interval.h"

// A duration or an interval.
static inline bool eddy_dtype_is_time_span(const eddy_dtype *dtype) {
    return dtype->temporal == EDDY_TEMPORAL_DURATION || eddy_dtype_is_interval(dtype);
}

static inline bool eddy_dtype_counts_time(const eddy_dtype *dtype) {
    return dtype->temporal != EDDY_TEMPORAL_NONE || eddy_dtype_is_interval(dtype);
}

// For an arithmetic operator with at least one such argument.
eddy_bind_call eddy_bind_time_arithmetic;

// time_spans.c. The operator's option is the number of months or of days in its unit, or for
// elapsed time the unit's eddy_time_part.
eddy_bind_call eddy_bind_months, eddy_bind_days, eddy_bind_elapsed;

// Lends a type that lives as long as the binder's arena. The zone is empty, or a NUL follows it.
eddy_status eddy_binder_temporal(const eddy_dtype **out, eddy_binder *binder,
                                 eddy_temporal temporal, eddy_time_unit unit, eddy_bytes zone);

// The same stored integers under another type.
eddy_status eddy_operand_relabel(eddy_operand *out, eddy_binder *binder,
                                 const eddy_operand *operand, const eddy_dtype *dtype);

// From an operand of i64 for each eddy_interval_part.
eddy_status eddy_operand_interval(eddy_operand *out, eddy_binder *binder,
                                  const eddy_operand *parts);
