// Casting away nullability.
#pragma once

#include "array/array.h"

// The same values under the non-nullable dtype. Computing fails on a null row that is wanted.
eddy_status eddy_array_require_valid(eddy_array **out, const eddy_array *array, eddy_error *err);
