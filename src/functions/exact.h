// Checked arithmetic on the integers that integer, decimal and temporal vectors store.
#pragma once

#include "array/function.h"

// The values that an integer or decimal dtype, or an extension of one, can store.
eddy_integer_range eddy_stored_range(const eddy_dtype *dtype);

static inline bool eddy_range_holds(const eddy_integer_range *range, eddy_i256 value) {
    return eddy_i256_compare(range->low, value) <= 0 && eddy_i256_compare(value, range->high) <= 0;
}

// Multiplies by 10^exponent, for any exponent. Returns true on overflow.
bool eddy_scale_up(eddy_i256 *value, unsigned exponent);

// Adds, subtracts or multiplies two flat or constant vectors. A row whose result the call's dtype
// cannot store fails with `reason`. `room` is two spare blocks of the widest lane. If the dtype is
// not a decimal, it must be able to store the operands too.
eddy_vector eddy_exact_apply(eddy_call *call, const eddy_vector operands[2],
                             eddy_arithmetic operation, void *const room[2], const char *reason);

// The call's first argument times 10^exponent over its second, truncated.
eddy_vector eddy_exact_divide(eddy_call *call, int exponent);
