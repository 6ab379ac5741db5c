/// Data in and out by the Arrow C data and stream interfaces.
#ifndef EDDY_ARROW_H
#define EDDY_ARROW_H

#include "eddy/array.h"
#include "eddy/arrow_abi.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The dtype of an Arrow field. `schema` stays the caller's. Fails with EDDY_EUNSUPPORTED on a type
/// that has no dtype.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_from_arrow(const eddy_dtype **out,
                                                          eddy_context *context,
                                                          const struct ArrowSchema *schema,
                                                          eddy_error *err);

/// The Arrow field for a dtype. The caller releases `*out`.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_to_arrow(struct ArrowSchema *out,
                                                        eddy_context *context,
                                                        const eddy_dtype *dtype,
                                                        eddy_strings strings, eddy_error *err);

/// Wraps Arrow data without copying it, trusting it to be valid. `array` is moved from, on failure
/// too; `schema` stays the caller's.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_from_arrow(eddy_array **out, eddy_context *context,
                                                          const struct ArrowSchema *schema,
                                                          struct ArrowArray *array,
                                                          eddy_error *err);

/// Does eddy_array_compute(), and shares the result's buffers. The caller releases both outputs,
/// which returns their memory to the context's pool; `out_schema` may be NULL.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_to_arrow(struct ArrowArray *out,
                                                        struct ArrowSchema *out_schema,
                                                        const eddy_array *array,
                                                        eddy_strings strings, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
