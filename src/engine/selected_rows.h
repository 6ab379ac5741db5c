// Computing the selected rows of one array without a machine. The selection becomes a plan of
// reads, so rows that lie end to end need no span or view each.
#pragma once

#include "engine/selection.h"

// Whether an array that is merely read gains from this.
bool eddy_selected_rows_suit(const eddy_dtype *dtype, eddy_strings strings);

// Gives what eddy_plain_from_builder() would.
eddy_status eddy_selected_rows_compute(eddy_array **out, const eddy_array *array,
                                       const eddy_selection *selection, eddy_strings strings,
                                       const eddy_binding *binding, eddy_error *err);
