// The constant encoding. It lives here because validity and the folds of constructors need it.
#pragma once

#include "array/array.h"

// The value is the node's `scalar`.
extern const eddy_encoding eddy_encoding_constant;

// The value of a constant array; otherwise NULL.
static inline const eddy_scalar *eddy_array_as_constant(const eddy_array *array) {
    return array->encoding == &eddy_encoding_constant ? array->scalar : NULL;
}

// Like eddy_array_constant(), with a dtype that may differ from the value's in nullability.
eddy_status eddy_constant_new(eddy_array **out, const eddy_dtype *dtype, const eddy_scalar *value,
                              uint64_t length, eddy_error *err);
eddy_status eddy_constant_bool(eddy_array **out, eddy_context *context, bool value, uint64_t length,
                               eddy_error *err);
eddy_status eddy_constant_null(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                               uint64_t length, eddy_error *err);

// Whether the array is that constant boolean, and not null.
static inline bool eddy_array_is_always(const eddy_array *array, bool value) {
    const eddy_scalar *scalar = eddy_array_as_constant(array);
    return scalar != NULL && !scalar->is_null && (scalar->number.integer.limbs[0] != 0) == value;
}
