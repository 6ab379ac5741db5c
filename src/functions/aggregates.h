// The built-in aggregates.
#pragma once

#include "array/function.h"

// NULL for an unknown one.
const eddy_aggregate *eddy_aggregate_for(eddy_aggregation aggregation);
