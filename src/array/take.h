// The lazy take.
#pragma once

#include "array/array.h"

// Child 0: the indices. Child 1: what they pick from.
extern const eddy_encoding eddy_encoding_take;
