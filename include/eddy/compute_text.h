/// Lazy functions of text and binary values. The rules of compute.h apply.
#ifndef EDDY_COMPUTE_TEXT_H
#define EDDY_COMPUTE_TEXT_H

#include "eddy/compute.h"

#endif
