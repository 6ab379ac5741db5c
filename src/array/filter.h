// The lazy filter.
#pragma once

#include "array/array.h"

// Child 0: the array that is filtered.
extern const eddy_encoding eddy_encoding_filter;

// The rows of `array` whose bit is set in `kept`, which holds whole words.
eddy_status eddy_filter_new(eddy_array **out, const eddy_array *array, eddy_buffer kept,
                            eddy_error *err);
