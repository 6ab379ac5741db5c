// Comparing two blocks of strings.
#pragma once

#include "array/vector.h"

// Sets a bit for each of `count` rows where `left` equals `right`, or with `is_less` comes before
// it. Both are views, flat or constant. Rows outside `demand`, which may be NULL, get arbitrary
// bits.
void eddy_strings_compare(uint64_t *out, const eddy_vector *left, const eddy_vector *right,
                          bool is_less, size_t count, const uint64_t *demand, eddy_isa isa);
