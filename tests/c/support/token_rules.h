// What Vortex checks or assumes of FSST and OnPair arrays, tested by brute force.
#pragma once

#include "array/vector.h"
#include "support/harness.h"

// `array` is one of the two, and holds the flat views `values`.
void test_expect_token_rules(const eddy_array *array, const eddy_vector *values);
