// Variant values, which are held in Apache Parquet's Variant binary encoding.
#pragma once

#include "array/array.h"
#include "encodings/variant/bytes.h"

// Children: the core variants, and perhaps the shredded values.
extern const eddy_encoding eddy_encoding_variant;

// A target in this lane, which variants never have, says that the caller can take spans into a
// shredded node itself. Like any target it reaches only the cursor whose values become the result,
// and where it is dropped the values come merged.
#define EDDY_LANE_UNMERGED EDDY_LANE_VIEW

typedef struct eddy_variant {
    eddy_bytes metadata; // The names that objects refer to by number.
    eddy_bytes value;    // Empty if the row has none.
} eddy_variant;

// A row of a plain array of variants.
eddy_variant eddy_variant_at(const eddy_array *plain, uint64_t row);

// The dtype and the value of a parsed primitive.
eddy_status eddy_variant_dtype(const eddy_dtype **out, eddy_context *context,
                               const eddy_variant_parts *parts, eddy_error *err);
eddy_status eddy_variant_primitive(eddy_scalar **out, eddy_context *context,
                                   const eddy_variant_parts *parts, eddy_error *err);

// A finished array of the variants with these metadata and value `children`, which belongs to
// `arena`. It has no validity.
eddy_status eddy_variant_array(eddy_array **out, eddy_arena *arena, eddy_array *const *children,
                               eddy_error *err);

// An object becomes a struct of variants, and an array a list of them.
eddy_status eddy_variant_to_scalar(eddy_scalar **out, eddy_context *context,
                                   const eddy_dtype *dtype, eddy_variant variant, eddy_error *err);

// These two make the metadata and value children of a plain array, which belong to `arena`.

// A NULL among `rows` stands for a null.
eddy_status eddy_variant_from_scalars(eddy_array **children, eddy_arena *arena,
                                      const eddy_scalar *const *rows, size_t count,
                                      eddy_error *err);

// Merges plain `shredded` values back into the plain variants `core`. With `is_grouped`, their
// fields and elements are Parquet's structs of {value, typed_value}.
eddy_status eddy_variant_merge(eddy_array **children, eddy_binding *binding, const eddy_array *core,
                               const eddy_array *shredded, bool is_grouped, eddy_error *err);
