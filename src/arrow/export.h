// Handing computed arrays to Arrow.
#pragma once

#include "array/array.h"
#include "eddy/arrow.h"

// Shares the buffers of `plain` with `*out`, which the caller releases. `plain` comes from
// eddy_plain_from_builder() or eddy_array_compute(), or is a struct or a dict node of such arrays,
// or comes from eddy_arrow_restore().
eddy_status eddy_arrow_export_plain(struct ArrowArray *out, const eddy_array *plain,
                                    eddy_error *err);

// How a column differs from its dtype's own field.
typedef struct eddy_arrow_column {
    const struct ArrowSchema *field; // If set, it stands in for that, but for its name.
    bool as_dictionary;              // It is wrapped in a dictionary with int32 indices.
} eddy_arrow_column;

// The schema of batches of the struct `dtype`. `metadata` is encoded as Arrow does it, or empty.
eddy_status eddy_arrow_table_schema(struct ArrowSchema *out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_strings strings,
                                    const eddy_arrow_column *columns, eddy_bytes metadata,
                                    eddy_error *err);

// Writes the format of a dtype's own field, as eddy_dtype_format() does its text.
size_t eddy_arrow_format(char *out, size_t capacity, const eddy_dtype *dtype);

// The schema of what eddy_arrow_export_plain() makes of an array from eddy_array_compute().
eddy_status eddy_arrow_plain_schema(struct ArrowSchema *out, const eddy_array *plain,
                                    eddy_error *err);
