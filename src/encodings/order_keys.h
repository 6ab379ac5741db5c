// Compressed arrays that can be compared with each other without being decoded.
#pragma once

#include "array/array.h"

// If one strictly increasing map gives both arrays from a child of each, which has their nulls too,
// replaces them with those children. It reads no buffer.
void eddy_use_order_keys(const eddy_array **left, const eddy_array **right);
