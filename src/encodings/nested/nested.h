// What the nested encodings share, and the two that plain.h does not list.
#pragma once

#include "array/cursor.h"

// Child 0: a u8 tag for each row, which carries the nulls. Then a child for each alternative, as
// long as the union.
extern const eddy_encoding eddy_encoding_union;

// Children: binary metadata and nullable binary values in Parquet's Variant encoding, and, unless
// the node is plain, the shredded values.
extern const eddy_encoding eddy_encoding_parquet_variant;

// Opens a cursor on `array` whose row i is the span of `size` rows of `source` from i * size.
eddy_status eddy_even_spans_open(eddy_cursor **out, const eddy_array *array,
                                 const eddy_array *source, uint32_t size, eddy_binding *binding,
                                 eddy_error *err);

// The children of a plain struct, union or variant, which all have a row for each of its own.
size_t eddy_member_count(const eddy_dtype *dtype);
const eddy_dtype *eddy_member_dtype(const eddy_dtype *dtype, size_t index);
const eddy_encoding *eddy_members_encoding(const eddy_dtype *dtype);
