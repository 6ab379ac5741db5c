// Choices between values that SQL needs beyond those of compute.h.
#pragma once

#include "eddy/compute.h"

// `array`, but null where `condition` is true.
eddy_status eddy_array_null_where(eddy_array **out, const eddy_array *array,
                                  const eddy_array *condition, eddy_error *err);
