// Arithmetic that SQL needs beyond eddy_array_arithmetic().
#pragma once

#include "eddy/compute.h"

// Exact +, - or * where each side is a decimal of any precision and scale, or an integer, which
// counts as a decimal of scale 0 with the digits of its widest value. The result is a decimal. For
// * the scales add and the precisions add; + and - take the larger scale, the longer whole part and
// one more digit. Precision is capped at 38 if both sides have at most 38 digits and the scale
// fits, and else at 76. A value beyond it fails when computed.
eddy_status eddy_decimal_arithmetic_mixed(eddy_array **out, const eddy_array *left,
                                          eddy_arithmetic operation, const eddy_array *right,
                                          eddy_error *err);
