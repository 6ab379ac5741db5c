// The order of nested values: element by element, a prefix first. Inside them null equals null and
// comes first.
#pragma once

#include "array/function.h"

// Whether values of the two can be ordered: they are of one type apart from nullability at any
// level, and hold no variant.
bool eddy_dtypes_compare(const eddy_dtype *left, const eddy_dtype *right);
eddy_status eddy_check_comparable(const eddy_dtype *left, const eddy_dtype *right, eddy_error *err);

// Negative, zero or positive, for rows of two finished arrays whose dtypes compare.
int eddy_plain_order(const eddy_array *left, uint64_t left_row, const eddy_array *right,
                     uint64_t right_row);

// Sets a bit in zeroed `out` for each live row whose first argument is less than, or else equal to,
// its second. With `is_swapped` they change places.
eddy_status eddy_compare_nested(uint64_t *out, eddy_call *call, bool is_less, bool is_swapped,
                                eddy_error *err);

// The kernel for whether a nested value is among the items of the node's scalar.
eddy_status eddy_in_nested_set_run(eddy_vector *out, eddy_call *call, eddy_error *err);
