// Sorting row numbers.
#pragma once

#include "base/basics.h"

bool eddy_is_ascending(const uint64_t *keys, size_t count);

// Sorts `keys`, stably, moving `tags` along with them. `spare` has room for `2 * count` items.
void eddy_sort_tagged(uint64_t *keys, uint64_t *tags, size_t count, uint64_t *spare);
