// Carrying out a plan of reads.
#pragma once

#include "encodings/finish/read_plan.h"

// The plan's sources have `dtype`. Release `out` whether or not this succeeds.
eddy_status eddy_plan_collect(eddy_builder *out, const eddy_read_plan *plan,
                              const eddy_dtype *dtype, const eddy_binding *binding,
                              eddy_error *err);
