// Checked arithmetic on the integers that integer, decimal and temporal vectors store.
#pragma once

#include "array/function.h"

// The values that an integer or decimal dtype, or an extension of one, can store.
eddy_integer_range eddy_stored_range(const eddy_dtype *dtype);

static inline bool eddy_range_holds(const eddy_integer_range *range, eddy_i256 value) {
    return eddy_i256_compare(range->low, value) <= 0 && eddy_i256_compare(value, range->high) <= 0;
}

// The integer in one row of a flat or constant vector.
static inline eddy_i256 eddy_wide_at(const eddy_vector *vector, size_t row) {
    return eddy_i256_load(vector->data, vector->lane, eddy_vector_slot(vector, row));
}

// The digits in the widest value of an integer or decimal dtype.
static inline int eddy_exact_digits(const eddy_dtype *dtype) {
    static const int OF_INTEGERS[] = {3, 5, 10, 20, 3, 5, 10, 19};
    return dtype->kind == EDDY_KIND_DECIMAL ? dtype->precision : OF_INTEGERS[dtype->lane];
}

// Every integer within 2^bits of zero has at most `precision` digits. 3.321 is just under log2(10).
static inline unsigned eddy_precision_bits(int precision) {
    return (unsigned)precision * 3321 / 1000;
}

// Multiplies by 10^exponent, for any exponent. Returns true on overflow.
bool eddy_scale_up(eddy_i256 *value, unsigned exponent);

// Adds, subtracts or multiplies two flat or constant vectors. A row whose result the call's dtype
// cannot store fails with `reason`. `room` is two spare blocks of the widest lane. If the dtype is
// not a decimal, it must be able to store the operands too.
eddy_vector eddy_exact_apply(eddy_call *call, const eddy_vector operands[2],
                             eddy_arithmetic operation, void *const room[2], const char *reason);
