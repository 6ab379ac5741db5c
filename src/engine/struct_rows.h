// Computing selected rows of a struct node. They are the same rows of its fields, so this needs no
// machine and no spans.
#pragma once

#include "engine/selection.h"

// Gives what eddy_plain_from_builder() would. `array` has the struct encoding.
eddy_status eddy_struct_rows_compute(eddy_array **out, const eddy_array *array,
                                     const eddy_selection *selection, eddy_strings strings,
                                     const eddy_binding *binding, eddy_error *err);
