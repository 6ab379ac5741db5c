/// Dynamic bounds: comparing with a value that the host may change while a scan runs.
///
/// For the N greatest rows, filter with `x > bound`, and set the bound to the Nth greatest value so
/// far. The scan then skips the zones that can no longer matter. See examples/top_n.c.
#ifndef EDDY_BOUND_H
#define EDDY_BOUND_H

#include "eddy/compute.h"
#include "eddy/expr.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Reference-counted. Any thread may set it or read it at any time.
typedef struct eddy_dynamic_bound eddy_dynamic_bound;

/// A bound for values of `dtype`, which has no value yet.
EDDY_API EDDY_NODISCARD eddy_status eddy_dynamic_bound_new(eddy_dynamic_bound **out,
                                                           eddy_context *context,
                                                           const eddy_dtype *dtype,
                                                           eddy_error *err);

EDDY_API eddy_dynamic_bound *eddy_dynamic_bound_retain(const eddy_dynamic_bound *bound);
EDDY_API void eddy_dynamic_bound_release(eddy_dynamic_bound *bound);

/// Gives it a value of its type (EDDY_ETYPE otherwise); NULL or a null takes the value away. Each
/// row is judged by some value that the bound had while the row was computed or skipped, and a scan
/// on several threads works ahead. So a host should only tighten it, and check the rows it gets.
EDDY_API EDDY_NODISCARD eddy_status eddy_dynamic_bound_set(eddy_dynamic_bound *bound,
                                                           const eddy_scalar *value,
                                                           eddy_error *err);

/// Its value, which the caller releases, or NULL if it has none.
EDDY_API eddy_scalar *eddy_dynamic_bound_get(const eddy_dynamic_bound *bound);

/// `array <comparison> bound` as by eddy_array_compare(), lazily, for an array of the bound's type.
/// While the bound has no value, every row is `otherwise`, even a null one. The result retains the
/// bound, and unlike any other array it may give other values each time that it is computed.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_compare_dynamic(eddy_array **out,
                                                               const eddy_array *array,
                                                               eddy_comparison comparison,
                                                               const eddy_dynamic_bound *bound,
                                                               bool otherwise, eddy_error *err);

/// The same as an expression, for a scan's filter. When it is applied, `operand` must be more than
/// a literal, and of the bound's type or of one that SQL widens to that.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_compare_dynamic(eddy_expr **out,
                                                              const eddy_expr *operand,
                                                              eddy_comparison comparison,
                                                              const eddy_dynamic_bound *bound,
                                                              bool otherwise, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
