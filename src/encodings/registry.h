// Finding an encoding by the id that a file stores.
#pragma once

#include "array/array.h"

// NULL for an unknown id.
const eddy_encoding *eddy_encoding_find(eddy_bytes id);
