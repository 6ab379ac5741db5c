// Taking Arrow arrays in.
#pragma once

#include "eddy/arrow.h"

// As eddy_array_from_arrow(), for the `dtype` that eddy_field_stored_dtype() gives `schema`.
eddy_status eddy_arrow_import_as(eddy_array **out, eddy_context *context,
                                 const struct ArrowSchema *schema, struct ArrowArray *array,
                                 const eddy_dtype *dtype, eddy_error *err);
