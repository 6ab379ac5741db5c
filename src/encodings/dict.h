// The dictionary encoding, which the dictionary layout and Arrow's dictionaries use too.
#pragma once

#include "array/array.h"

// Child 0: integer codes. Child 1: the values. A row is null if its code or that value is.
extern const eddy_encoding eddy_encoding_dict;
