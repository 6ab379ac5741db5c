// vortex.sequence: integers that rise or fall by a fixed step.
#pragma once

#include "array/array.h"

extern const eddy_encoding eddy_encoding_sequence;

// 0, 1, 2 and so on, as u64.
eddy_status eddy_row_numbers_new(eddy_array **out, eddy_context *context, uint64_t length,
                                 eddy_error *err);
