// Casts that SQL needs beyond eddy_array_cast().
#pragma once

#include "eddy/compute.h"

// SQL's CAST. It allows all that eddy_array_cast() does, but rounds to nearest where that truncates
// or refuses to drop digits: halves go to even from a float to an integer, and otherwise away from
// zero. It also converts a float or boolean to a decimal, a number to a boolean, a timestamp to a
// date, a time or a coarser unit, values to and from text, and text, binary and UUIDs to one
// another.
eddy_status eddy_array_cast_rounding(eddy_array **out, const eddy_array *array,
                                     const eddy_dtype *dtype, eddy_error *err);

// The same stored values under `dtype`, which can hold them all. It costs nothing. The result is
// nullable if the array or `dtype` is.
eddy_status eddy_array_relabel(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                               eddy_error *err);
