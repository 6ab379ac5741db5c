// Running the engine over whole arrays.
#pragma once

#include "engine/machine.h"

// A reader that can open any array. End it with eddy_reader_finish().
eddy_reader eddy_reader_start(eddy_context *context);

// Moves the reader's counts to its context.
void eddy_reader_finish(eddy_reader *reader);

// Computes every row, in the shape that eddy_plain_from_builder() gives. Views share their heaps.
eddy_status eddy_array_materialize(eddy_array **out, const eddy_array *array, eddy_strings strings,
                                   eddy_error *err);
