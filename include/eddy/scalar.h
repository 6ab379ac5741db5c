/// Scalars: one value, or null, of any dtype.
#ifndef EDDY_SCALAR_H
#define EDDY_SCALAR_H

#include "eddy/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Immutable and reference-counted.
typedef struct eddy_scalar eddy_scalar;

// A constructor looks through an extension dtype to its storage. It fails with EDDY_ETYPE on a
// dtype of another kind, and with EDDY_EOVERFLOW on a value that the dtype cannot hold.

/// The scalar's dtype is `dtype` made nullable.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_null(eddy_scalar **out, eddy_context *context,
                                                     const eddy_dtype *dtype, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_bool(eddy_scalar **out, eddy_context *context,
                                                     const eddy_dtype *dtype, bool value,
                                                     eddy_error *err);
/// An integer, or the unscaled value of a decimal.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_int(eddy_scalar **out, eddy_context *context,
                                                    const eddy_dtype *dtype, int64_t value,
                                                    eddy_error *err);
/// The same, from 1 to 32 bytes of little-endian two's complement.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_wide_int(eddy_scalar **out, eddy_context *context,
                                                         const eddy_dtype *dtype, eddy_bytes value,
                                                         eddy_error *err);
/// Rounds to the dtype's width.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_float(eddy_scalar **out, eddy_context *context,
                                                      const eddy_dtype *dtype, double value,
                                                      eddy_error *err);
/// Copies text (EDDY_EINVAL unless it is UTF-8) or binary.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_bytes(eddy_scalar **out, eddy_context *context,
                                                      const eddy_dtype *dtype, eddy_bytes value,
                                                      eddy_error *err);
/// The fields of a struct, the elements of either list, the entries of a map, or the one value
/// inside a variant or a union.
EDDY_API EDDY_NODISCARD eddy_status eddy_scalar_nested(eddy_scalar **out, eddy_context *context,
                                                       const eddy_dtype *dtype,
                                                       eddy_scalar *const *items, size_t count,
                                                       eddy_error *err);

EDDY_API eddy_scalar *eddy_scalar_retain(const eddy_scalar *scalar);
EDDY_API void eddy_scalar_release(eddy_scalar *scalar);

// A getter gives zero, NULL or empty bytes for a null, and for a dtype that it does not apply to.
EDDY_API const eddy_dtype *eddy_scalar_dtype(const eddy_scalar *scalar);
EDDY_API bool eddy_scalar_is_null(const eddy_scalar *scalar);
EDDY_API bool eddy_scalar_as_bool(const eddy_scalar *scalar);
/// The low 64 bits of an integer or an unscaled decimal.
EDDY_API int64_t eddy_scalar_as_int(const eddy_scalar *scalar);
/// All of it, as 32 bytes of little-endian two's complement.
EDDY_API eddy_bytes eddy_scalar_as_wide_int(const eddy_scalar *scalar);
EDDY_API double eddy_scalar_as_float(const eddy_scalar *scalar);
EDDY_API eddy_bytes eddy_scalar_as_bytes(const eddy_scalar *scalar);
EDDY_API size_t eddy_scalar_item_count(const eddy_scalar *scalar);
EDDY_API const eddy_scalar *eddy_scalar_item(const eddy_scalar *scalar, size_t index);

/// Writes the value for a person to read. The buffer is used as by eddy_dtype_format().
EDDY_API size_t eddy_scalar_format(char *out, size_t capacity, const eddy_scalar *scalar);

#ifdef __cplusplus
}
#endif
#endif
