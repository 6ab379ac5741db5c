// Refusing dtypes that Vortex could not read back.
#pragma once

#include "types/dtype.h"

// Fails with EDDY_EUNSUPPORTED, naming the column.
eddy_status eddy_check_storable(eddy_context *context, const eddy_dtype *dtype,
                                unsigned oldest_reader, eddy_error *err);
