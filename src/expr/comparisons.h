// Comparing operands of any two types that can be compared.
#pragma once

#include "expr/binder.h"

eddy_status eddy_compare_operands(eddy_operand *out, eddy_binder *binder, const eddy_operand *left,
                                  eddy_comparison comparison, const eddy_operand *right);
