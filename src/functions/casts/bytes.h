// SQL's casts among text, binary and UUIDs.
#pragma once

#include "array/array.h"

// For two types that differ.
bool eddy_is_bytes_cast(const eddy_dtype *from, const eddy_dtype *to);

// `to` is as nullable as the array.
eddy_status eddy_cast_bytes(eddy_array **out, const eddy_array *array, const eddy_dtype *to,
                            eddy_error *err);
