// Finding an encoding by the id that a file stores.
#pragma once

#include "array/array.h"

// Eddy's own encodings. NULL past the last.
const eddy_encoding *eddy_builtin_encoding(size_t index);

// One of those, or NULL for an unknown id.
const eddy_encoding *eddy_encoding_find(eddy_bytes id);

// The same, looking also among those that the context has registered.
const eddy_encoding *eddy_encoding_find_in(const eddy_context *context, eddy_bytes id);
