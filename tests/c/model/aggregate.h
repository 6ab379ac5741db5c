// The model's aggregates, from all the rows of a group at once.
#pragma once

#include "model/value.h"

enum {
    AGGREGATION_COUNT = EDDY_COUNT_DISTINCT + 1
};

typedef struct request {
    eddy_aggregation aggregation;
    eddy_aggregate_options options;
    type result;
} request;

const char *aggregation_name(eddy_aggregation aggregation);

// NULL where the aggregate need not apply. Whether a result is nullable is left open.
type aggregate_type(eddy_aggregation aggregation, type dtype);

// The rows must be wholly settled.
cell aggregate_of(column rows, const request *asked);

// Whether `actual` is what aggregate_of() gave, or as good by the aggregate's rule.
bool is_acceptable(cell actual, cell expected, const request *asked);
