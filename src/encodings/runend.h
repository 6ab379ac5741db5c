// The run-end encoding, which Arrow's run-end arrays use too.
#pragma once

#include "array/array.h"

// Child 0: the integer row at which each run ends. Child 1: the values. State: eddy_runend_state.
extern const eddy_encoding eddy_encoding_runend;

typedef struct eddy_runend_state {
    uint64_t offset; // Rows of the runs to skip.
} eddy_runend_state;
