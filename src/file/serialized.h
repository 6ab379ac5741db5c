// A serialized array: buffers, then a flatbuffer that describes the tree of nodes, then its size.
#pragma once

#include "array/array.h"
#include "base/allowance.h"
#include "file/container.h"

// Loads and gives the flatbuffer.
eddy_status eddy_serialized_metadata(eddy_bytes *out, eddy_buffer segment, eddy_error *err);

// The nodes share `segment`, which may be partial. Only sizes are checked here.
// `allowance` may be NULL.
eddy_status eddy_serialized_parse(eddy_array **out, eddy_context *context, eddy_buffer segment,
                                  const eddy_encoding_ids *encodings, const eddy_dtype *dtype,
                                  uint64_t length, eddy_allowance *allowance, eddy_error *err);
