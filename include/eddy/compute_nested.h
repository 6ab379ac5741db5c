/// Lazy functions of structs, lists and variants. The rules of compute.h apply.
#ifndef EDDY_COMPUTE_NESTED_H
#define EDDY_COMPUTE_NESTED_H

#include "eddy/compute.h"

#endif
