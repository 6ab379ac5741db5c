// Collecting the elements of lists with no plan and no cursor, where they are plain numbers.
#pragma once

#include "array/builder.h"

// Whether all of `spans` point into numbers of `lane` that are plain, in memory and never null. If
// so, gives how many elements there are. A null row or an empty span stands for `blank_size` zeros.
bool eddy_elements_can_be_copied(uint64_t *total, const eddy_builder *spans, uint32_t blank_size,
                                 eddy_lane lane);

// Release `out` whether or not this succeeds.
eddy_status eddy_copy_elements(eddy_builder *out, const eddy_builder *spans, uint32_t blank_size,
                               uint64_t total, eddy_lane lane, eddy_reader *reader,
                               eddy_error *err);
