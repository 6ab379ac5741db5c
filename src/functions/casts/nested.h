// Casts of lists, maps and structs.
#pragma once

#include "array/array.h"

// Whether both are lists of any kind, or both structs. Extension types are neither.
bool eddy_is_nested_cast(const eddy_dtype *from, const eddy_dtype *to);

// Casts elements, or fields by name, as eddy_array_cast() or eddy_array_cast_rounding() does.
// `dtype` is as nullable as `array`. Only SQL and constants may change the kind of a list.
eddy_status eddy_cast_nested(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                             bool is_sql, eddy_error *err);

// The struct of `dtype`, as nullable as `array`, whose field i is field `origins[i]` of `array`.
eddy_status eddy_select_fields(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                               const size_t *origins, eddy_error *err);
