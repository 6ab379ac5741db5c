// Between the model's cells and the library's scalars and computed arrays.
#pragma once

#include "model/value.h"

// The row must be wholly settled.
eddy_scalar *scalar_of(cell row, type dtype);
eddy_array *constant_of(cell row, type dtype, size_t length);

cell cell_of_scalar(const eddy_scalar *scalar);

// Reads the buffers of what eddy_array_compute() gave, and fails if any part of it is not plain.
cell cell_of_plain(const eddy_array *plain, size_t row);
