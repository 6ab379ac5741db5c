/// Lazy functions of structs, lists and variants. The rules of compute.h apply.
///
/// "A list" is either kind of list, or a map, which is a list of its entries. Every function looks
/// through an extension dtype to its storage, and gives null where an argument is null unless it
/// says otherwise. eddy_array_compare() and eddy_array_cast() take nested values too.
#ifndef EDDY_COMPUTE_NESTED_H
#define EDDY_COMPUTE_NESTED_H

#include "eddy/compute.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What a search that finds no match gives.
typedef enum eddy_list_nulls {
    /// False. A null needle gives null, unless the list is empty.
    EDDY_LIST_NULLS_SKIP = 0,
    /// As in SQL's IN: null if the list holds a null. A null needle always gives null.
    EDDY_LIST_NULLS_SQL = 1,
} eddy_list_nulls;

/// What merging does with a name that it has met before.
typedef enum eddy_repeated_names {
    EDDY_REPEATED_NAMES_FAIL = 0,      ///< EDDY_ETYPE.
    EDDY_REPEATED_NAMES_LAST_WINS = 1, ///< The later field takes the earlier one's place.
} eddy_repeated_names;

/// The number of elements in each list, as u64. Reads no element.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_list_length(eddy_array **out, const eddy_array *list,
                                                           eddy_error *err);

/// Whether each list has an element equal to `needle`, which is of the elements' type.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_list_contains(eddy_array **out,
                                                             const eddy_array *list,
                                                             const eddy_array *needle,
                                                             eddy_list_nulls nulls,
                                                             eddy_error *err);

/// The sum of each list's elements that are not null: u64 for booleans and unsigned integers, i64
/// for signed ones, f64 for floats, and ten more digits for decimals. It is null for a list without
/// such elements and for a sum that does not fit. With `skip_nans` a NaN counts as 0.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_list_sum(eddy_array **out, const eddy_array *list,
                                                        bool skip_nans, eddy_error *err);

/// Each list's element at the integer `index`: 0 is the first and -1 the last. Null outside the
/// list.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_list_extract(eddy_array **out,
                                                            const eddy_array *list,
                                                            const eddy_array *index,
                                                            eddy_error *err);

/// The value of each map's first entry for `key`, which is of the keys' type. Null without one.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_map_extract(eddy_array **out, const eddy_array *map,
                                                           const eddy_array *key, eddy_error *err);

/// For each row, the list of that row of each of `items`, which are of the same type. There must be
/// at least one. No list is null.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_list_value(eddy_array **out,
                                                          eddy_array *const *items, size_t count,
                                                          eddy_error *err);

/// eddy_array_field() by name. Here and below, a name that no field has is EDDY_ETYPE.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_field_by_name(eddy_array **out,
                                                             const eddy_array *array,
                                                             eddy_bytes name, eddy_error *err);

/// A struct with only the named fields, in the order given. Its nulls and its fields' types stay.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_select_fields(eddy_array **out,
                                                             const eddy_array *array,
                                                             const eddy_bytes *names, size_t count,
                                                             eddy_error *err);

/// A struct without the named fields.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_drop_fields(eddy_array **out,
                                                           const eddy_array *array,
                                                           const eddy_bytes *names, size_t count,
                                                           eddy_error *err);

/// eddy_array_pack() with a nullable dtype. Still no row is null.
EDDY_API EDDY_NODISCARD eddy_status
eddy_array_pack_nullable(eddy_array **out, eddy_context *context, const eddy_bytes *names,
                         eddy_array *const *fields, size_t count, uint64_t length, eddy_error *err);

/// One struct with the fields of all of `structs`, which are not nullable (EDDY_ETYPE). There must
/// be at least one. Fields that are structs themselves are not merged.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_merge_structs(eddy_array **out,
                                                             eddy_array *const *structs,
                                                             size_t count,
                                                             eddy_repeated_names repeated,
                                                             eddy_error *err);

/// The values under one layer of extension, such as a date's days, as
/// eddy_dtype_extension_storage() gives their dtype. Any other type is EDDY_ETYPE.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_extension_storage(eddy_array **out,
                                                                 const eddy_array *array,
                                                                 eddy_error *err);

/// What lies at `path` in each variant, as `dtype`, or as a variant if that is NULL. The result is
/// null where the path leads nowhere, and where the value cannot be cast to `dtype`.
///
/// A path is an optional `$` and then steps: `.name`, `."any name"` or `[index]`, counted from 0.
/// The first dot may be left out. Other text is EDDY_EINVAL.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_variant_get(eddy_array **out,
                                                           const eddy_array *variant,
                                                           eddy_bytes path, const eddy_dtype *dtype,
                                                           eddy_error *err);

/// Parses text as JSON. Its `null` is a value, not a null row. Computing fails with EDDY_EINVAL on
/// text that is not JSON.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_json_to_variant(eddy_array **out,
                                                               const eddy_array *text,
                                                               eddy_error *err);

// These take vectors: fixed-size lists of floats, of one size and element type. The result is f64
// for f64 elements and otherwise f32, has the same bits on every CPU, and is null for a vector with
// a null element.

/// The Euclidean length.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_l2_norm(eddy_array **out, const eddy_array *vectors,
                                                       eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_inner_product(eddy_array **out,
                                                             const eddy_array *left,
                                                             const eddy_array *right,
                                                             eddy_error *err);
/// From -1 to 1, or NaN where either vector is all zeros.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_cosine_similarity(eddy_array **out,
                                                                 const eddy_array *left,
                                                                 const eddy_array *right,
                                                                 eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
