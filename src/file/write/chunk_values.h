// Turning a chunk's rows into what a compressor takes.
#pragma once

#include "file/write/stage.h"

// Gives the rows flat, in the working lane of `dtype`, with a `valid` only if some are null. Of
// nested values it gives the validity alone. They last as long as `rows` and `binding`.
eddy_status eddy_chunk_values(eddy_vector *out, eddy_chunk_rows *rows, const eddy_dtype *dtype,
                              eddy_binding *binding, eddy_error *err);

// For a column that cannot be null, but lies in a struct that is: gives each null of what
// eddy_chunk_values() gave a value that costs little to store.
void eddy_chunk_fill_nulls(eddy_vector *values);

// Gives nested rows as one array of `dtype`, blank where that allows no null. The arena owns it.
eddy_status eddy_chunk_nested(eddy_array **out, eddy_chunk_rows *rows, const eddy_dtype *dtype,
                              eddy_arena *arena, eddy_error *err);

static inline eddy_status eddy_fail_precision(eddy_error *err, const eddy_dtype *dtype) {
    return eddy_fail(err, EDDY_EOVERFLOW, "a value has more digits than %s allows",
                     eddy_dtype_describe(dtype->storage).text);
}
