// UUIDs are stored as lists of bytes. As integers they can be compared, and looked up in sets.
#pragma once

#include "array/array.h"

// The 16 bytes as one big-endian number, less 2^127, so that the order stays the same. The result
// is a decimal(39,0), and a constant if `uuids` is.
eddy_status eddy_array_uuid_key(eddy_array **out, const eddy_array *uuids, eddy_error *err);
