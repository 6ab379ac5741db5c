// Guessing, from a sample, the parameters of pco's modes. Each gives 0 if it sees no promise.
#pragma once

#include "kernels/pco_join.h"

// A base by which many of `latents` leave the same remainder.
uint64_t eddy_pco_guess_integer_base(const uint64_t *latents, size_t count);

// The bits of a float of which many of `numbers` are nearly multiples: a decimal such as 0.05, or
// failing that any number, such as 1/3.
uint64_t eddy_pco_guess_float_base(const void *numbers, size_t count, eddy_lane lane);

// How many low bits are zero in many of `numbers`, which are floats.
uint64_t eddy_pco_guess_quantum(const void *numbers, size_t count, eddy_lane lane);
