/// Encodings of your own.
#ifndef EDDY_ENCODING_H
#define EDDY_ENCODING_H

#include "eddy/compute.h"

#endif
