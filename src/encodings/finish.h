// Turning computed values into plain arrays, and scalars to and from those.
#pragma once

#include "array/builder.h"

// Makes a plain array of what `builder` holds in `dtype->lane`, sharing its buffers. The result is
// checked, and has at every level the one shape that eddy_dtype_to_arrow() describes for `strings`.
// Nested values are read from the arrays that their spans point into, with cursors below `binding`.
eddy_status eddy_plain_from_builder(eddy_array **out, const eddy_builder *builder,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    const eddy_binding *binding, eddy_error *err);

// A plain array of one row.
eddy_status eddy_plain_from_scalar(eddy_array **out, const eddy_scalar *scalar, eddy_error *err);

// A row of an array that eddy_plain_from_builder() made.
eddy_status eddy_plain_scalar_at(eddy_scalar **out, const eddy_array *plain, uint64_t row,
                                 eddy_error *err);
