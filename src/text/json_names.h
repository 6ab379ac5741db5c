// The keys under which a struct's fields are written as JSON.
#pragma once

#include "base/arena.h"
#include "types/dtype.h"

// A name for each field, in `arena`. Readers of JSON drop or refuse a repeated key, so a name that
// an earlier field has gets _1, _2 and so on, as in a header of CSV that is read.
eddy_status eddy_json_field_names(eddy_bytes **out, const eddy_dtype *dtype, eddy_arena *arena,
                                  eddy_error *err);
