/// Arrays: plain data, compressed data and work not yet done, behind one handle.
#ifndef EDDY_ARRAY_H
#define EDDY_ARRAY_H

#include "eddy/scalar.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An immutable, reference-counted node: dtype, length, encoding, buffers and children.
typedef struct eddy_array eddy_array;

/// What metadata alone says about an array's nulls.
typedef enum eddy_validity_kind EDDY_MAY_GROW {
    EDDY_NON_NULLABLE = 0,
    EDDY_ALL_VALID = 1,
    EDDY_ALL_INVALID = 2,
    EDDY_VALIDITY_ARRAY = 3, ///< Another array says, and it may yet prove all true or all false.
} eddy_validity_kind;

/// The form of computed text and binary values.
typedef enum eddy_strings {
    EDDY_STRINGS_DEFAULT = 0, ///< The form that they came in where that is known, or else plain.
    EDDY_STRINGS_PLAIN = 1,   ///< Offsets and bytes: Arrow's string and binary.
    EDDY_STRINGS_VIEW = 2,    ///< Arrow's string_view and binary_view, which are faster to produce.
} eddy_strings;

/// A decimal's digits, without the point. They are aligned to 8 bytes only, as in Arrow.
__extension__ typedef __int128 eddy_int128 __attribute__((aligned(8)));
typedef struct eddy_int256 {
    uint64_t limbs[4]; ///< Two's complement, least significant first.
} eddy_int256;

EDDY_API eddy_array *eddy_array_retain(const eddy_array *array);
/// Uses constant stack space, however deep the array is.
EDDY_API void eddy_array_release(eddy_array *array);

EDDY_API const eddy_dtype *eddy_array_dtype(const eddy_array *array);
EDDY_API uint64_t eddy_array_length(const eddy_array *array);

// These show how an array is held, which a later release may do otherwise. What stays is the mask
// rule, and that a computed struct has its fields as children.

/// The encoding's id, such as "vortex.primitive". A lazy function gives the function's id.
EDDY_API const char *eddy_array_encoding(const eddy_array *array);
/// Children do not include the validity. Past the last there is NULL.
EDDY_API size_t eddy_array_child_count(const eddy_array *array);
EDDY_API const eddy_array *eddy_array_child(const eddy_array *array, size_t index);
/// Past the last buffer there are empty bytes. To read values, use arrow.h or eddy_array_get().
EDDY_API size_t eddy_array_buffer_count(const eddy_array *array);
EDDY_API eddy_bytes eddy_array_buffer(const eddy_array *array, size_t index);

/// Writes the tree of encodings, a line for each node; a very large tree is cut short. The buffer
/// is used as by eddy_dtype_format().
EDDY_API size_t eddy_array_format_tree(char *out, size_t capacity, const eddy_array *array);

/// Computes nothing; eddy_array_null_count() is exact.
EDDY_API eddy_validity_kind eddy_array_validity_kind(const eddy_array *array);

/// A non-nullable boolean array that is true where `array` is not null. Computes nothing: the
/// result may be compressed or lazy, and is a constant unless the kind is EDDY_VALIDITY_ARRAY.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_validity(eddy_array **out, const eddy_array *array,
                                                        eddy_error *err);

/// Copies `count` values of a C array, whose type follows the dtype:
///
/// | dtype                       | C type                                           |
/// |-----------------------------|--------------------------------------------------|
/// | bool                        | bool                                             |
/// | integers, f32, f64          | int8_t to uint64_t, float, double                |
/// | f16                         | its bits, as uint16_t                            |
/// | decimal                     | eddy_int128, or above 38 digits eddy_int256      |
/// | text, binary                | eddy_bytes, of under 2 GiB in all (EDDY_ELIMIT)  |
/// | dates, times and extensions | that of eddy_dtype_storage()                     |
///
/// Any other dtype is EDDY_ETYPE. `valid` is NULL, or for a nullable dtype is false where a row is
/// null; the value there is ignored. Fails with EDDY_EINVAL on text that is not UTF-8 or a decimal
/// with too many digits. To wrap data without a copy, or nested data, see arrow.h.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_from_values(eddy_array **out, eddy_context *context,
                                                           const eddy_dtype *dtype,
                                                           const void *values, const bool *valid,
                                                           size_t count, eddy_error *err);

/// `length` rows that all equal `value`.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_constant(eddy_array **out, const eddy_scalar *value,
                                                        uint64_t length, eddy_error *err);

/// A struct, or table, of `count` named `fields`, which stay as they are. Each has `length` rows
/// (EDDY_EINVAL). No row of the result is null.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_pack(eddy_array **out, eddy_context *context,
                                                    const eddy_bytes *names,
                                                    eddy_array *const *fields, size_t count,
                                                    uint64_t length, eddy_error *err);

/// A struct's field, lazily; null where the struct or the field is.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_field(eddy_array **out, const eddy_array *array,
                                                     size_t index, eddy_error *err);

/// The rows of `chunks`, one after another, uncopied. There must be at least one, and their dtypes
/// may differ only in nullability.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_concatenate(eddy_array **out,
                                                           eddy_array *const *chunks, size_t count,
                                                           eddy_error *err);

/// Rows `start` up to `stop`, lazily. Fails with EDDY_EINDEX unless they lie within the array.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_slice(eddy_array **out, const eddy_array *array,
                                                     uint64_t start, uint64_t stop,
                                                     eddy_error *err);

/// Keeps the rows where `mask` is true; null counts as false. `mask` is computed now, since it
/// settles the length, but nothing of `array` is, and the rows left out never are.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_filter(eddy_array **out, const eddy_array *array,
                                                      const eddy_array *mask, eddy_error *err);

/// The rows at integer `indices`, lazily; a null index gives null. An index out of range fails with
/// EDDY_EINDEX when its row is computed.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_take(eddy_array **out, const eddy_array *array,
                                                    const eddy_array *indices, eddy_error *err);

/// Keeps `array` where `mask` is true and is null elsewhere; null counts as false. Computes
/// nothing. A plain array that is known to have no nulls gives its own buffers and children, with
/// `mask` as their validity.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_mask(eddy_array **out, const eddy_array *array,
                                                    const eddy_array *mask, eddy_error *err);

/// Does all the pending work, giving an array that is plain at every level. Parts that are plain
/// already are shared, not copied. Fails with the error of a row that is wanted and not null, such
/// as EDDY_EOVERFLOW, EDDY_EDIVISION or EDDY_EINDEX, and with EDDY_ECORRUPT on damaged contents.
/// Whatever else computes rows fails in the same ways.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_compute(eddy_array **out, const eddy_array *array,
                                                       eddy_strings strings, eddy_error *err);

/// Computes one row. Fails with EDDY_EINDEX past the end.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_get(eddy_scalar **out, const eddy_array *array,
                                                   uint64_t row, eddy_error *err);

/// Counts nulls exactly, computing only what the validity needs.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_null_count(uint64_t *out, const eddy_array *array,
                                                          eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
