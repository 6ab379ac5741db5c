/// Functions on arrays. All are lazy: they check types and build a node.
///
/// Arguments must be equally long (EDDY_EINVAL) and, where it says so, of the same type apart from
/// nullability (EDDY_ETYPE). Nothing is converted here; expressions (expr.h) do that. Computing
/// fails if and only if a row that is both wanted and not null fails.
#ifndef EDDY_COMPUTE_H
#define EDDY_COMPUTE_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum eddy_comparison {
    EDDY_EQUAL = 0,
    EDDY_NOT_EQUAL = 1,
    EDDY_LESS = 2,
    EDDY_LESS_EQUAL = 3,
    EDDY_GREATER = 4,
    EDDY_GREATER_EQUAL = 5,
} eddy_comparison;

typedef enum eddy_arithmetic {
    EDDY_ADD = 0,
    EDDY_SUBTRACT = 1,
    EDDY_MULTIPLY = 2,
    EDDY_DIVIDE = 3,
    EDDY_REMAINDER = 4,
} eddy_arithmetic;

/// Which ends of a range lie outside it.
typedef enum eddy_open_ends {
    EDDY_OPEN_NEITHER = 0,
    EDDY_OPEN_LOW = 1,
    EDDY_OPEN_HIGH = 2,
    EDDY_OPEN_BOTH = 3,
} eddy_open_ends;

/// Compares two arrays of the same type. Among floats -0.0 equals 0.0, and every NaN is equal and
/// greatest. Text compares by its bytes.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_compare(eddy_array **out, const eddy_array *left,
                                                       eddy_comparison comparison,
                                                       const eddy_array *right, eddy_error *err);

/// Checked arithmetic on two numbers of the same type. Integer division truncates. Decimals gain
/// digits: one for a sum, precision and scale double for a product, and a quotient has four more
/// after the point. A remainder keeps the type, and has the sign of `left`. Dividing an integer or
/// a decimal by zero fails, for a remainder too. Floats never fail.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_arithmetic(eddy_array **out, const eddy_array *left,
                                                          eddy_arithmetic operation,
                                                          const eddy_array *right, eddy_error *err);

/// Of any number, in its own type. Computing fails on an integer whose result does not fit: the
/// least signed one, or the negative of an unsigned one other than 0.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_negate(eddy_array **out, const eddy_array *array,
                                                      eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_abs(eddy_array **out, const eddy_array *array,
                                                   eddy_error *err);

/// Of any number: an integer or a decimal is never NaN. A null stays null.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_is_nan(eddy_array **out, const eddy_array *array,
                                                      eddy_error *err);

/// Three-valued logic. `right` is wanted only in the rows that `left` leaves open.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_and(eddy_array **out, const eddy_array *left,
                                                   const eddy_array *right, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_or(eddy_array **out, const eddy_array *left,
                                                  const eddy_array *right, eddy_error *err);
EDDY_API EDDY_NODISCARD eddy_status eddy_array_not(eddy_array **out, const eddy_array *array,
                                                   eddy_error *err);

/// Reads the validity alone.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_is_null(eddy_array **out, const eddy_array *array,
                                                       eddy_error *err);

/// `low <= array AND array <= high`, all of the same type, with `<` at each `open` end.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_between(eddy_array **out, const eddy_array *array,
                                                       const eddy_array *low,
                                                       const eddy_array *high, eddy_open_ends open,
                                                       eddy_error *err);

/// SQL's IN, with `items` of the array's type: a row that matches nothing is null if an item is.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_in_list(eddy_array **out, const eddy_array *array,
                                                       eddy_scalar *const *items, size_t count,
                                                       eddy_error *err);

/// For each row, the value of the first true condition, or else `otherwise`, which may be NULL for
/// null. There is at least one condition, and the values are of the same type. A value is wanted
/// only where it is chosen.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_case_when(eddy_array **out,
                                                         eddy_array *const *conditions,
                                                         eddy_array *const *values, size_t count,
                                                         const eddy_array *otherwise,
                                                         eddy_error *err);

/// `if_true` where `condition` is true, and `if_false` where it is false or null. The two are of
/// the same type, and each is wanted only where it is chosen.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_zip(eddy_array **out, const eddy_array *condition,
                                                   const eddy_array *if_true,
                                                   const eddy_array *if_false, eddy_error *err);

/// Replaces nulls with `fill`, which is of the array's type and is not null (EDDY_EINVAL). The
/// result's dtype is as nullable as the fill's.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_fill_null(eddy_array **out, const eddy_array *array,
                                                         const eddy_scalar *fill, eddy_error *err);

/// For each row, the first value that is not null. There is at least one array, all are of the same
/// type, and each is wanted only where it is chosen. The result is nullable only if all are.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_coalesce(eddy_array **out, eddy_array *const *arrays,
                                                        size_t count, eddy_error *err);

/// `array`, but null where it equals `other`, which is of the same type.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_null_if(eddy_array **out, const eddy_array *array,
                                                       const eddy_array *other, eddy_error *err);

/// Converts to `dtype` without rounding: a fraction is truncated on the way to an integer, and a
/// decimal or a unit of time may not lose digits. Computing fails with EDDY_EOVERFLOW on a value
/// that does not fit, and with EDDY_EINVAL on a null if `dtype` is not nullable. SQL's CAST, which
/// also rounds and converts text, is in expr.h.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_cast(eddy_array **out, const eddy_array *array,
                                                    const eddy_dtype *dtype, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
