// Dtypes and scalars as files store them. Damage gives EDDY_ECORRUPT.
#pragma once

#include "types/scalar.h"
#include "wire/flatbuffer_builder.h"
#include "wire/protobuf_writer.h"

eddy_status eddy_dtype_from_flatbuffer(const eddy_dtype **out, eddy_context *context,
                                       eddy_bytes bytes, eddy_error *err);

eddy_status eddy_dtype_from_protobuf(const eddy_dtype **out, eddy_context *context,
                                     eddy_bytes bytes, eddy_error *err);

// Reads a ScalarValue message as a value of `dtype`. An unsigned value that is too large for a
// signed dtype, yet fits its width, wraps: old files store those under a frame of reference.
eddy_status eddy_scalar_from_protobuf(eddy_scalar **out, eddy_context *context,
                                      const eddy_dtype *dtype, eddy_bytes bytes, eddy_error *err);

// Writing. `oldest_reader` is the minor number of the oldest Vortex release that must read it.

// Fails with EDDY_EUNSUPPORTED, naming the column, unless that release and all later ones can open
// a file of this dtype.
eddy_status eddy_dtype_check_storable(const eddy_dtype *dtype, unsigned oldest_reader,
                                      eddy_error *err);

// Builds a DType table.
eddy_flat_ref eddy_dtype_to_flatbuffer(eddy_flat_builder *builder, const eddy_dtype *dtype);

// Appends the fields of a DType message.
void eddy_dtype_to_protobuf(eddy_proto_writer *writer, const eddy_dtype *dtype);

// Some releases cannot parse the value of a struct or a fixed-size list, such as a UUID.
bool eddy_scalar_is_storable(const eddy_scalar *value, unsigned oldest_reader);

// Appends the field of a ScalarValue message.
void eddy_scalar_to_protobuf(eddy_proto_writer *writer, const eddy_scalar *value,
                             unsigned oldest_reader);
