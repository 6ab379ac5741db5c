// How much memory a row of a result will take, so that batches of wide rows can be made short.
#pragma once

#include "array/array.h"

// A guess in bytes, from the dtype and from the size of a segment. It reads nothing.
uint64_t eddy_guess_row_width(const eddy_array *array, eddy_strings strings);

// The same for what the file stores of a row.
uint64_t eddy_guess_stored_width(const eddy_array *array);
