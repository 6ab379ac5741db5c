/// Aggregates.
#ifndef EDDY_AGGREGATE_H
#define EDDY_AGGREGATE_H

#include "eddy/compute.h"

#endif
