// IEEE half-precision floats, held as their bits.
#pragma once

#include <stdint.h>

// Exact.
float eddy_half_to_float(uint16_t bits);

// Rounds to the nearest, ties to even.
uint16_t eddy_half_from_double(double value);
