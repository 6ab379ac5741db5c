// Taking Arrow arrays in.
#pragma once

#include "eddy/arrow.h"

// As eddy_array_from_arrow(), for the `dtype` that eddy_field_stored_dtype() gives `schema`. Its
// text is checked as it is read: one string that is not UTF-8 would make a file unreadable, and
// readers of Parquet let those through.
eddy_status eddy_arrow_import_to_store(eddy_array **out, eddy_context *context,
                                       const struct ArrowSchema *schema, struct ArrowArray *array,
                                       const eddy_dtype *dtype, eddy_error *err);
