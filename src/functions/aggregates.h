// The built-in aggregates.
#pragma once

#include "array/function.h"

// NULL for an unknown one.
const eddy_aggregate *eddy_aggregate_for(eddy_aggregation aggregation);

extern const eddy_aggregate eddy_aggregate_sum, eddy_aggregate_mean;
extern const eddy_aggregate eddy_aggregate_min, eddy_aggregate_max;

// How many rows of a vector are valid.
size_t eddy_vector_valid_count(const eddy_vector *vector, eddy_isa isa);

// How many rows of a boolean vector are valid and true.
size_t eddy_vector_true_count(const eddy_vector *vector, eddy_isa isa);

// The values of the valid rows side by side, for a flat or coded vector of 8 to 64 bits. `spare`
// has room for a block in the widest lane.
const void *eddy_vector_valid_values(const eddy_vector *vector, void *spare, eddy_isa isa);
