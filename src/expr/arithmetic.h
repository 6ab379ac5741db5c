// Arithmetic on operands, for the bindings that build on it.
#pragma once

#include "expr/operators.h"

// Fails, blaming `operand`, unless it is a number or an untyped null.
eddy_status eddy_expect_number(eddy_binder *binder, const eddy_bound_call *call,
                               const eddy_operand *operand);

// SQL's arithmetic on two numbers of any types.
eddy_status eddy_combine_numbers(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                                 eddy_arithmetic operation, const eddy_operand *right);
