// Finding the type that operands have in common, and converting them to it.
#pragma once

#include "expr/binder.h"

// Whether both count the same kind of time, or one is a date and the other a timestamp.
bool eddy_temporals_mix(const eddy_dtype *left, const eddy_dtype *right);

// Whether it is null in every row, as its type or its value shows.
static inline bool eddy_operand_is_null(const eddy_operand *operand) {
    return operand->literal != NULL ? operand->literal->is_null
                                    : operand->dtype->kind == EDDY_KIND_NULL;
}

// A text literal, which is read as whatever type it meets.
static inline bool eddy_operand_is_bare_text(const eddy_operand *operand) {
    return operand->is_weak && operand->dtype->kind == EDDY_KIND_UTF8 && !operand->literal->is_null;
}

// A type without the mark of nullability, for messages about types that do not fit.
eddy_dtype_text eddy_type_text(const eddy_dtype *dtype);

// The type that a weak integer has where it cannot take another's; otherwise the operand's own.
const eddy_dtype *eddy_natural_type(const eddy_operand *operand);

// The type that holds the values of both, of any nullability, or NULL if there is none.
eddy_status eddy_common_type(const eddy_dtype **out, eddy_binder *binder, const eddy_dtype *left,
                             const eddy_dtype *right);

// The same for operands, where weak literals give way to the rest. `verb` goes into the message
// if there is no such type: "cannot <verb> a and b".
eddy_status eddy_unify(const eddy_dtype **out, eddy_binder *binder, const eddy_operand *operands,
                       size_t count, const char *verb);

// Converts to a type that eddy_unify() gave, or to f64. Nullability stays as it is.
eddy_status eddy_coerce(eddy_operand *out, eddy_binder *binder, const eddy_operand *operand,
                        const eddy_dtype *dtype);

// Applies a lazy constructor, such as eddy_array_coalesce(), to the operands in their common type.
typedef eddy_status eddy_variadic(eddy_array **, eddy_array *const *, size_t, eddy_error *);
eddy_status eddy_apply_unified(eddy_operand *out, eddy_binder *binder, eddy_variadic *make,
                               const eddy_operand *operands, size_t count, const char *verb);

// Fails unless the operand can be a boolean. `user` names what needs one.
eddy_status eddy_coerce_condition(eddy_operand *out, eddy_binder *binder,
                                  const eddy_operand *operand, const char *user);
