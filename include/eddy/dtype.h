/// Logical types. A dtype says what values mean, and nothing about how they are encoded.
#ifndef EDDY_DTYPE_H
#define EDDY_DTYPE_H

#include "eddy/bytes.h"
#include "eddy/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Immutable and reference-counted. Dtypes nest at most 64 deep (EDDY_ELIMIT).
typedef struct eddy_dtype eddy_dtype;

/// Dates, times, UUIDs and JSON are of EDDY_KIND_EXTENSION.
typedef enum eddy_kind EDDY_MAY_GROW {
    EDDY_KIND_NULL = 1,
    EDDY_KIND_BOOL = 2,
    EDDY_KIND_PRIMITIVE = 3,
    EDDY_KIND_DECIMAL = 4,
    EDDY_KIND_UTF8 = 5,
    EDDY_KIND_BINARY = 6,
    EDDY_KIND_STRUCT = 7,
    EDDY_KIND_LIST = 8,
    EDDY_KIND_EXTENSION = 9,
    EDDY_KIND_FIXED_SIZE_LIST = 10,
    EDDY_KIND_VARIANT = 11,
    EDDY_KIND_UNION = 12,
    EDDY_KIND_MAP = 13,
} eddy_kind;

/// The types of EDDY_KIND_PRIMITIVE.
typedef enum eddy_ptype EDDY_MAY_GROW {
    EDDY_U8 = 0,
    EDDY_U16 = 1,
    EDDY_U32 = 2,
    EDDY_U64 = 3,
    EDDY_I8 = 4,
    EDDY_I16 = 5,
    EDDY_I32 = 6,
    EDDY_I64 = 7,
    EDDY_F16 = 8,
    EDDY_F32 = 9,
    EDDY_F64 = 10,
} eddy_ptype;

typedef enum eddy_time_unit EDDY_MAY_GROW {
    EDDY_NANOSECONDS = 0,
    EDDY_MICROSECONDS = 1,
    EDDY_MILLISECONDS = 2,
    EDDY_SECONDS = 3,
    EDDY_DAYS = 4,
} eddy_time_unit;

/// The extension types that count time.
typedef enum eddy_temporal EDDY_MAY_GROW {
    EDDY_TEMPORAL_NONE = 0,
    EDDY_TEMPORAL_DATE = 1,
    EDDY_TEMPORAL_TIME = 2,
    EDDY_TEMPORAL_TIMESTAMP = 3,
    EDDY_TEMPORAL_DURATION = 4,
} eddy_temporal;

/// A struct's field, or a union's alternative. Both members are borrowed.
typedef struct eddy_field {
    eddy_bytes name;
    const eddy_dtype *dtype;
} eddy_field;

// These dtypes are constants: releasing one is allowed and does nothing.
EDDY_API const eddy_dtype *eddy_dtype_null(void);
EDDY_API const eddy_dtype *eddy_dtype_bool(bool nullable);
/// NULL for an unknown `ptype`.
EDDY_API const eddy_dtype *eddy_dtype_primitive(eddy_ptype ptype, bool nullable);
EDDY_API const eddy_dtype *eddy_dtype_utf8(bool nullable);
EDDY_API const eddy_dtype *eddy_dtype_binary(bool nullable);
EDDY_API const eddy_dtype *eddy_dtype_variant(bool nullable);

// These copy or retain what they are given, and fail with EDDY_EINVAL on impossible parameters.
// eddy_dtype_parse() and eddy_dtype_from_arrow() make dtypes too.

/// `precision` is 1 to 76. `scale` is at most the precision, and at least -128.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_decimal(const eddy_dtype **out,
                                                       eddy_context *context, int precision,
                                                       int scale, bool nullable, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_struct(const eddy_dtype **out, eddy_context *context,
                                                      const eddy_field *fields, size_t count,
                                                      bool nullable, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_list(const eddy_dtype **out, eddy_context *context,
                                                    const eddy_dtype *element, bool nullable,
                                                    eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_fixed_size_list(const eddy_dtype **out,
                                                               eddy_context *context,
                                                               const eddy_dtype *element,
                                                               uint32_t size, bool nullable,
                                                               eddy_error *err);
/// `key` must not be nullable.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_map(const eddy_dtype **out, eddy_context *context,
                                                   const eddy_dtype *key, const eddy_dtype *value,
                                                   bool keys_sorted, bool nullable,
                                                   eddy_error *err);
/// `type_ids` holds the tag of each alternative.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_union(const eddy_dtype **out, eddy_context *context,
                                                     const eddy_field *fields,
                                                     const uint8_t *type_ids, size_t count,
                                                     bool nullable, eddy_error *err);
/// As nullable as `storage`. The metadata and storage of an id that Eddy knows are checked.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_extension(const eddy_dtype **out,
                                                         eddy_context *context, eddy_bytes id,
                                                         const eddy_dtype *storage,
                                                         eddy_bytes metadata, eddy_error *err);
/// A date (days or milliseconds), time, timestamp or duration. Only a timestamp may have a `zone`;
/// NULL or "" is none.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_temporal(const eddy_dtype **out,
                                                        eddy_context *context,
                                                        eddy_temporal temporal, eddy_time_unit unit,
                                                        const char *zone, bool nullable,
                                                        eddy_error *err);

EDDY_API const eddy_dtype *eddy_dtype_retain(const eddy_dtype *dtype);
EDDY_API void eddy_dtype_release(const eddy_dtype *dtype);

/// Lends the same type with the given nullability; it lives as long as `dtype`, and retaining
/// either keeps both. The Null dtype is always nullable.
EDDY_API const eddy_dtype *eddy_dtype_with_nullable(const eddy_dtype *dtype, bool nullable);

/// Whether two dtypes are the same, nullability at every level included.
EDDY_API bool eddy_dtype_equal(const eddy_dtype *left, const eddy_dtype *right);

// A getter that does not apply to the dtype's kind gives zero, NULL or empty bytes.
EDDY_API eddy_kind eddy_dtype_kind(const eddy_dtype *dtype);
EDDY_API bool eddy_dtype_is_nullable(const eddy_dtype *dtype);
EDDY_API eddy_ptype eddy_dtype_ptype(const eddy_dtype *dtype);
EDDY_API int eddy_dtype_precision(const eddy_dtype *dtype);
EDDY_API int eddy_dtype_scale(const eddy_dtype *dtype);
/// The fields of a struct or the alternatives of a union.
EDDY_API size_t eddy_dtype_field_count(const eddy_dtype *dtype);
EDDY_API eddy_field eddy_dtype_field(const eddy_dtype *dtype, size_t index);
/// The index of the first of them with exactly this name, or SIZE_MAX.
EDDY_API size_t eddy_dtype_find_field(const eddy_dtype *dtype, eddy_bytes name);
/// The tag of a union's alternative.
EDDY_API uint8_t eddy_dtype_type_id(const eddy_dtype *dtype, size_t index);
/// The element of either list. A map's is the non-nullable struct {key, value}.
EDDY_API const eddy_dtype *eddy_dtype_element(const eddy_dtype *dtype);
EDDY_API uint32_t eddy_dtype_list_size(const eddy_dtype *dtype);
EDDY_API bool eddy_dtype_keys_sorted(const eddy_dtype *dtype);
EDDY_API eddy_bytes eddy_dtype_extension_id(const eddy_dtype *dtype);
EDDY_API eddy_bytes eddy_dtype_extension_metadata(const eddy_dtype *dtype);
/// What lies under one layer of extension, which may be another. It is as nullable as `dtype`.
EDDY_API const eddy_dtype *eddy_dtype_extension_storage(const eddy_dtype *dtype);
/// What lies under every layer of extension; any other dtype is its own storage.
EDDY_API const eddy_dtype *eddy_dtype_storage(const eddy_dtype *dtype);
EDDY_API eddy_temporal eddy_dtype_temporal_kind(const eddy_dtype *dtype);
EDDY_API eddy_time_unit eddy_dtype_time_unit(const eddy_dtype *dtype);
EDDY_API eddy_bytes eddy_dtype_time_zone(const eddy_dtype *dtype);

/// Writes a description such as "list(decimal(15,2)?)", where "?" marks a nullable type. As
/// snprintf() does, it writes at most `capacity` bytes, a NUL included, and returns the full
/// length.
EDDY_API size_t eddy_dtype_format(char *out, size_t capacity, const eddy_dtype *dtype);

#ifdef __cplusplus
}
#endif
#endif
