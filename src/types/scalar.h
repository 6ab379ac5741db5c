// The inside of a scalar.
#pragma once

#include "eddy/scalar.h"
#include "types/dtype.h"
#include "types/i256.h"

// A value of any fixed-width dtype. Its address is also that of one value in the dtype's lane.
typedef union eddy_number {
    eddy_i256 integer; // Booleans as 0 or 1, integers and unscaled decimals, all sign-extended.
    uint16_t f16;      // A float is followed by zeros.
    float f32;
    double f64;
} eddy_number;

struct eddy_scalar {
    eddy_refs refs;
    eddy_context *context;
    const eddy_dtype *dtype;
    bool is_null; // If so, all that follows is zero.
    eddy_number number;
    eddy_bytes bytes;
    eddy_scalar **items; // A union's one item goes with the tag in `number`.
    size_t item_count;
};

// A scalar with these bits, unchecked.
eddy_status eddy_scalar_from_number(eddy_scalar **out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_number number, eddy_error *err);

// An integer or an unscaled decimal, checked as by eddy_scalar_int().
eddy_status eddy_scalar_from_integer(eddy_scalar **out, eddy_context *context,
                                     const eddy_dtype *dtype, eddy_i256 value, eddy_error *err);

// A zeroed scalar with room for either items or bytes, for the caller to fill.
eddy_status eddy_scalar_allocate(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                                 size_t item_count, size_t byte_count, eddy_error *err);

// Fails unless `dtype` is nested and its values can have `count` items.
eddy_status eddy_scalar_check_item_count(const eddy_dtype *dtype, size_t count, eddy_error *err);

// The same type apart from nullability, and the same bits.
bool eddy_scalar_identical(const eddy_scalar *left, const eddy_scalar *right);
