// Coercion of lists, maps and structs. Recursion is bounded by the depth of dtypes.
#pragma once

#include "expr/fit.h"

// eddy_common_type() for two nested types. A list and a fixed-size list meet as a list. Structs
// meet by name, if they share one, and have the fields of both.
eddy_status eddy_common_nested_type(const eddy_dtype **out, eddy_binder *binder,
                                    const eddy_dtype *left, const eddy_dtype *right);

// eddy_fit_literal() for a nested literal and type. It is exact if that holds for every value in
// the literal, each taken as weak, and otherwise there is no fit.
eddy_status eddy_fit_nested(eddy_fit *out, eddy_binder *binder, const eddy_scalar *literal,
                            const eddy_dtype *dtype);
