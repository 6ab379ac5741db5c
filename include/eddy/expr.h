/// Expressions: computations that have no types yet, from SQL text or built piece by piece.
///
/// Applying one to columns converts operands to common types as SQL does, and gives a lazy array.
/// docs/expressions.md describes the language. Nothing here recurses, so any depth is allowed.
#ifndef EDDY_EXPR_H
#define EDDY_EXPR_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Immutable and reference-counted.
typedef struct eddy_expr eddy_expr;

/// Parses one SQL expression. A mistake gives EDDY_EINVAL and a message that points at its place.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_parse(eddy_expr **out, eddy_context *context,
                                                    const char *text, eddy_error *err);

/// A column, by its exact name.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_column(eddy_expr **out, eddy_context *context,
                                                     eddy_bytes name, eddy_error *err);

/// A literal. Like one in text, it takes the type of what it meets where that is exact.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_literal(eddy_expr **out, const eddy_scalar *value,
                                                      eddy_error *err);

/// An array in the place of a column.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_array(eddy_expr **out, const eddy_array *array,
                                                    eddy_error *err);

/// An operator or function by its SQL spelling, in any case: "+", "<=", "and", "not", "is null",
/// "like", "between", "in" (the needle, then the items), "case" (conditions and values in turn,
/// then an optional else), "struct_extract" (a struct, then a field's name as a literal). "-" takes
/// one argument or two, and "and" and "or" two or more. Fails with EDDY_EINVAL on an unknown name
/// or the wrong number of arguments.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_call(eddy_expr **out, const char *name,
                                                   eddy_expr *const *arguments, size_t count,
                                                   eddy_error *err);

/// SQL's CAST, which rounds and converts text. The result is as nullable as `operand`, whatever
/// `dtype` is at its top level. A literal that is cast keeps its new type wherever it is used.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_cast(eddy_expr **out, const eddy_expr *operand,
                                                   const eddy_dtype *dtype, eddy_error *err);

/// Parses a type as CAST spells it, such as "DECIMAL(15, 2)" or "u8". It is not nullable.
EDDY_API EDDY_NODISCARD eddy_status eddy_dtype_parse(const eddy_dtype **out, eddy_context *context,
                                                     const char *text, eddy_error *err);

EDDY_API eddy_expr *eddy_expr_retain(const eddy_expr *expr);
EDDY_API void eddy_expr_release(eddy_expr *expr);

/// Gives the lazy array that `expr` stands for when its columns are the fields of the struct array
/// `table`, which may be NULL if it names no column. The result is then as long as the arrays in
/// `expr`, or has one row if there are none. Fails with EDDY_EINVAL on an unknown name or unequal
/// lengths, and with EDDY_ETYPE where types do not fit.
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_apply(eddy_array **out, const eddy_expr *expr,
                                                    const eddy_array *table, eddy_error *err);

/// A scan's select list, on the struct array `table`: gives a struct with a field for each of
/// `exprs`. Without aggregates it is lazy, and as long as `table`. With any it has one row, which
/// is computed now, and every column must be inside one (EDDY_EINVAL).
EDDY_API EDDY_NODISCARD eddy_status eddy_expr_select(eddy_array **out, const eddy_bytes *names,
                                                     eddy_expr *const *exprs, size_t count,
                                                     const eddy_array *table, eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
