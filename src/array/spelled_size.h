// How large a nested scalar is as an array, where even a null has all its fields and elements.
#pragma once

#include "types/scalar.h"

// An estimate in bytes, from above. Counting stops soon after it passes `most`.
uint64_t eddy_scalar_spelled_size(const eddy_scalar *value, uint64_t most);
