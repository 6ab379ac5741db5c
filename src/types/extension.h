// The extension types that Eddy knows.
#pragma once

#include "types/dtype.h"

// Checks the `id`, `metadata` and `element` of an extension that is being made, and fills in what
// the metadata says. Fails with EDDY_EINVAL.
eddy_status eddy_extension_interpret(eddy_dtype *model, eddy_error *err);

// "date", "time", "timestamp" or "duration".
const char *eddy_temporal_name(eddy_temporal temporal);

static inline bool eddy_dtype_is_uuid(const eddy_dtype *dtype) {
    return eddy_bytes_are(dtype->id, "vortex.uuid");
}

static inline bool eddy_dtype_is_json(const eddy_dtype *dtype) {
    return eddy_bytes_are(dtype->id, "vortex.json");
}
