// The lazy slice.
#pragma once

#include "array/array.h"

// Child 0 is never itself a slice.
extern const eddy_encoding eddy_encoding_slice;

// The row of the child at which a slice starts.
uint64_t eddy_slice_start(const eddy_array *slice);
