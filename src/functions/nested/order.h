// The order of nested values: element by element, a prefix first. Inside them null equals null and
// comes first.
#pragma once

#include "array/function.h"

// False if there is a variant or an interval at any level. SQL compares a bare interval by its
// length, which is not the order of its bytes.
bool eddy_dtype_has_order(const eddy_dtype *dtype);

// Fails with EDDY_ETYPE unless the two have an order, and are one type apart from nullability.
eddy_status eddy_check_comparable(const eddy_dtype *left, const eddy_dtype *right, eddy_error *err);

// The field that a row of a finished union holds. Unions are ordered by this first, not by its tag.
size_t eddy_plain_alternative(const eddy_array *plain, uint64_t row);

// Negative, zero or positive, for rows of two finished arrays whose dtypes compare.
int eddy_plain_order(const eddy_array *left, uint64_t left_row, const eddy_array *right,
                     uint64_t right_row);

// Sets a bit in zeroed `out` for each live row whose first argument is less than, or else equal to,
// its second. With `is_swapped` they change places.
eddy_status eddy_compare_nested(uint64_t *out, eddy_call *call, bool is_less, bool is_swapped,
                                eddy_error *err);

// The kernel for whether a nested value is among the items of the node's scalar.
eddy_status eddy_in_nested_set_run(eddy_vector *out, eddy_call *call, eddy_error *err);
