// The integer that stores a decimal.
#pragma once

#include "eddy/array.h"

// An i64: 1.25 as a decimal(5,2) gives 125. An integer gives itself. A value that does not fit
// fails with EDDY_EOVERFLOW.
eddy_status eddy_array_unscaled(eddy_array **out, const eddy_array *array, eddy_error *err);
