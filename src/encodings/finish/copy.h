// Collecting the elements of lists with no cursor, where they are plain numbers.
#pragma once

#include "array/builder.h"

// Whether the array is loaded numbers in `lane`, with no nulls. It may be NULL.
bool eddy_is_plain_numbers(const eddy_array *array, eddy_lane lane);

// Appends some rows of such an array.
void eddy_copy_numbers(eddy_builder *out, const eddy_array *source, uint64_t start, uint64_t count,
                       eddy_reader *reader);

// Whether all of `spans` point into numbers of `lane` that are plain, in memory and never null, and
// a plan would be slower. If so, gives how many elements there are. A null row or an empty span
// stands for `blank_size` zeros.
bool eddy_elements_are_best_copied(uint64_t *total, const eddy_builder *spans, uint32_t blank_size,
                                   eddy_lane lane);

// Release `out` whether or not this succeeds.
eddy_status eddy_copy_elements(eddy_builder *out, const eddy_builder *spans, uint32_t blank_size,
                               uint64_t total, eddy_lane lane, eddy_reader *reader,
                               eddy_error *err);
