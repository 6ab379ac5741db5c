// Dtypes and scalars as files store them. Damage gives EDDY_ECORRUPT.
#pragma once

#include "types/scalar.h"

eddy_status eddy_dtype_from_flatbuffer(const eddy_dtype **out, eddy_context *context,
                                       eddy_bytes bytes, eddy_error *err);

eddy_status eddy_dtype_from_protobuf(const eddy_dtype **out, eddy_context *context,
                                     eddy_bytes bytes, eddy_error *err);

// Reads a ScalarValue message as a value of `dtype`. An unsigned value that is too large for a
// signed dtype, yet fits its width, wraps: old files store those under a frame of reference.
eddy_status eddy_scalar_from_protobuf(eddy_scalar **out, eddy_context *context,
                                      const eddy_dtype *dtype, eddy_bytes bytes, eddy_error *err);
