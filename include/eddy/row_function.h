/// Functions of your own, written for one row.
#ifndef EDDY_ROW_FUNCTION_H
#define EDDY_ROW_FUNCTION_H

#include "eddy/compute.h"

#endif
