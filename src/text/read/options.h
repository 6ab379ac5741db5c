// Checking a reader's options, and keeping them.
#pragma once

#include "array/array.h"
#include "eddy/text_reader.h"

// Fills in the defaults, and copies into `arena` all that the options point to. `*types` gets a
// nullable dtype for each of the `column_types`.
eddy_status eddy_text_options_keep(eddy_text_reader_options *out, const eddy_dtype ***types,
                                   const eddy_text_reader_options *given, eddy_arena *arena,
                                   eddy_error *err);
