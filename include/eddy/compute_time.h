/// Lazy functions of dates, times and timestamps. The rules of compute.h apply.
#ifndef EDDY_COMPUTE_TIME_H
#define EDDY_COMPUTE_TIME_H

#include "eddy/compute.h"

#endif
