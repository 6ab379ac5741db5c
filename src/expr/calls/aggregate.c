// Aggregates, as SQL spells them.
#include "expr/operators.h"

const eddy_operator eddy_aggregate_operators[] = {
    {"count", 0, 1, NULL, EDDY_COUNT, false},
    {"sum", 1, 1, NULL, EDDY_SUM, false},
    {"min", 1, 1, NULL, EDDY_MIN, false},
    {"max", 1, 1, NULL, EDDY_MAX, false},
    {"avg", 1, 1, NULL, EDDY_MEAN, false},
    {"mean", 1, 1, NULL, EDDY_MEAN, false},
    {0},
};
