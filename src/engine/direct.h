// One call or test on plain arrays, run without a machine.
//
// This is how most programs use arrays: one operation at a time. There is no demand to narrow and
// no register to keep, so the kernel runs from the inputs straight into the output.
#pragma once

#include "array/builder.h"
#include "engine/term.h"

bool eddy_term_is_direct(const eddy_term *term);

// Fills an empty builder with the rows from `start` up to `stop`. It stops short of a block in
// which a valid row fails, and leaves it to a machine to report that.
eddy_status eddy_run_direct(eddy_builder *out, const eddy_term *term, uint64_t start, uint64_t stop,
                            eddy_binding *binding, eddy_error *err);
