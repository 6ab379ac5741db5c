// Aggregates, as SQL spells them.
#include "expr/operators.h"
#include "expr/totals.h"

const eddy_operator eddy_aggregate_operators[] = {
    {"count", 0, 1, NULL, EDDY_COUNT, false},
    {"count distinct", 1, 1, NULL, EDDY_COUNT_DISTINCT, false},
    {"count_distinct", 1, 1, NULL, EDDY_COUNT_DISTINCT, false},
    {"null_count", 1, 1, NULL, EDDY_NULL_COUNT, false},
    {"nan_count", 1, 1, NULL, EDDY_NAN_COUNT, false},

    {"sum", 1, 1, NULL, EDDY_SUM, false},
    {"avg", 1, 1, NULL, EDDY_DOUBLE_MEAN, false},
    {"mean", 1, 1, NULL, EDDY_DOUBLE_MEAN, false},
    {"sum distinct", 1, 1, NULL, EDDY_SUM_DISTINCT, false},
    {"avg distinct", 1, 1, NULL, EDDY_MEAN_DISTINCT, false},
    {"mean distinct", 1, 1, NULL, EDDY_MEAN_DISTINCT, false},

    {"min", 1, 1, NULL, EDDY_MIN, false},
    {"max", 1, 1, NULL, EDDY_MAX, false},
    {"min distinct", 1, 1, NULL, EDDY_MIN, false},
    {"max distinct", 1, 1, NULL, EDDY_MAX, false},
    {"min_max", 1, 1, NULL, EDDY_MIN_MAX, false},
    {"bounded_min", 1, 2, NULL, EDDY_BOUNDED_MIN, false},
    {"bounded_max", 1, 2, NULL, EDDY_BOUNDED_MAX, false},

    {"first", 1, 1, NULL, EDDY_FIRST | EDDY_CALL_KEEPS_NULLS, false},
    {"last", 1, 1, NULL, EDDY_LAST | EDDY_CALL_KEEPS_NULLS, false},
    {"first_non_null", 1, 1, NULL, EDDY_FIRST, false},
    {"last_non_null", 1, 1, NULL, EDDY_LAST, false},
    {"any_value", 1, 1, NULL, EDDY_FIRST, false},

    {"all_null", 1, 1, NULL, EDDY_ALL_NULL, false},
    {"all_non_null", 1, 1, NULL, EDDY_ALL_NON_NULL, false},
    {"all_nan", 1, 1, NULL, EDDY_ALL_NAN, false},
    {"all_non_nan", 1, 1, NULL, EDDY_ALL_NON_NAN, false},
    {"all_non_distinct", 1, 1, NULL, EDDY_ALL_NON_DISTINCT, false},
    {"is_constant", 1, 1, NULL, EDDY_IS_CONSTANT, false},
    {"is_sorted", 1, 2, NULL, EDDY_IS_SORTED, false},

    {"uncompressed_size_in_bytes", 1, 1, NULL, EDDY_UNCOMPRESSED_SIZE, false},
    {"bloom_filter", 1, 2, NULL, EDDY_BLOOM_FILTER, false},
    {0},
};
