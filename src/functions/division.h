// Quotients and remainders of integers and decimals.
#pragma once

#include "array/function.h"

// The call's first argument times 10^exponent over its second, truncated, or what that leaves.
// The exponent of a remainder is 0.
eddy_vector eddy_exact_divide(eddy_call *call, int exponent, bool is_remainder);
