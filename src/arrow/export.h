// Handing computed arrays to Arrow.
#pragma once

#include "array/array.h"
#include "eddy/arrow.h"

// Shares the buffers of `plain` with `*out`, which the caller releases. `plain` comes from
// eddy_plain_from_builder() or eddy_array_compute(), or is a struct or a dict node of such arrays.
eddy_status eddy_arrow_export_plain(struct ArrowArray *out, const eddy_array *plain,
                                    eddy_error *err);

// The schema of batches of the struct `dtype`. `as_dictionary` is NULL or has a flag for each
// field, which then becomes a dictionary with int32 indices.
eddy_status eddy_arrow_table_schema(struct ArrowSchema *out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    const bool *as_dictionary, eddy_error *err);

// The schema of what eddy_arrow_export_plain() makes of an array from eddy_array_compute().
eddy_status eddy_arrow_plain_schema(struct ArrowSchema *out, const eddy_array *plain,
                                    eddy_error *err);
