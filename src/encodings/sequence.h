// vortex.sequence: integers that rise or fall by a fixed step.
#pragma once

#include "array/array.h"

extern const eddy_encoding eddy_encoding_sequence;

// Every value must fit `dtype`.
eddy_status eddy_sequence_new(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                              eddy_i128 first, eddy_i128 step, uint64_t length, eddy_error *err);

// Whether every release with sequences reads this one. Up to 0.82 the step, the number of steps and
// their product must each fit the type.
bool eddy_sequence_is_storable(eddy_lane lane, eddy_i128 step, uint64_t length);

// 0, 1, 2 and so on, as u64.
eddy_status eddy_row_numbers_new(eddy_array **out, eddy_context *context, uint64_t length,
                                 eddy_error *err);
