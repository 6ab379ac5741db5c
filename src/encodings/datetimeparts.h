// What the decoder and the encoder of vortex.datetimeparts share.
#pragma once

#include "array/array.h"

// Children: the days, seconds and subseconds. State: a u64 for each, the units that one is worth.
extern const eddy_encoding eddy_encoding_datetimeparts;

enum {
    EDDY_TIME_PARTS = 3,
    EDDY_DAY_SECONDS = 86400
};

// How many of a timestamp's units make a second; 0 if it has no such unit.
uint64_t eddy_timestamp_second(const eddy_dtype *dtype);
