// Placing a literal among the values of another type.
#pragma once

#include "expr/binder.h"

typedef enum eddy_fit_kind {
    EDDY_FIT_NONE,  // The two need a common type instead.
    EDDY_FIT_EXACT, // The literal stands for `value`.
    EDDY_FIT_ABOVE, // `value` is the greatest one below the literal.
    EDDY_FIT_BELOW, // `value` is the least of all, and the literal is below it.
} eddy_fit_kind;

typedef struct eddy_fit {
    eddy_fit_kind kind;
    eddy_operand value; // A literal of the type asked for.
} eddy_fit;

// `literal` is not null. Text is read as `dtype`, and fails if it cannot be. Rounding to a float
// type counts as exact, unless the literal is a typed float or would become infinite.
eddy_status eddy_fit_literal(eddy_fit *out, eddy_binder *binder, const eddy_operand *literal,
                             const eddy_dtype *dtype);

// The least value of a type for which eddy_fit_literal() can be inexact.
eddy_status eddy_least_value(eddy_operand *out, eddy_binder *binder, const eddy_dtype *dtype);
