// round, floor, ceil and sqrt.
#pragma once

#include "eddy/array.h"

enum {
    EDDY_MAX_PLACES = 128
};

// Keeps `places` digits after the point of an f32, an f64, a signed integer or a decimal, with
// halves away from zero. Negative places, down to -EDDY_MAX_PLACES, clear digits before the point.
// A decimal's scale drops to `places`, but not below 0. A result beyond the type fails with
// EDDY_EOVERFLOW.
eddy_status eddy_array_round(eddy_array **out, const eddy_array *array, int places,
                             eddy_error *err);

// These take the same types, and never fail.
eddy_status eddy_array_floor(eddy_array **out, const eddy_array *array, eddy_error *err);
eddy_status eddy_array_ceil(eddy_array **out, const eddy_array *array, eddy_error *err);

// Takes an f64. A negative one gives NaN.
eddy_status eddy_array_sqrt(eddy_array **out, const eddy_array *array, eddy_error *err);
