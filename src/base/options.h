// Taking in the public structs that start with their size.
//
// A member that a later release adds must start at or after the struct's old size: an old program
// may have left anything in its padding.
#pragma once

#include "base/status.h"

// Copies `options`, which may be NULL or from an older or newer release, to the `size` bytes at
// `out`, and zeroes what it lacks. No option is ignored, since a lost filter means wrong rows: this
// fails if the size was not set, or if a member beyond ours is. `out` is filled on failure too.
EDDY_NODISCARD eddy_status eddy_options_copy(void *out, size_t size, const void *options,
                                             eddy_error *err);
