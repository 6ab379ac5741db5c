// The extension types that Eddy knows.
#pragma once

#include "types/dtype.h"

// Checks the `id`, `metadata` and `element` of an extension that is being made, and fills in what
// the metadata says. Fails with EDDY_EINVAL.
eddy_status eddy_extension_interpret(eddy_dtype *model, eddy_error *err);

// "date", "time", "timestamp" or "duration".
const char *eddy_temporal_name(eddy_temporal temporal);

// Not nullable.
eddy_status eddy_uuid_dtype(const eddy_dtype **out, eddy_context *context, eddy_error *err);
eddy_status eddy_json_dtype(const eddy_dtype **out, eddy_context *context, bool is_nullable,
                            eddy_error *err);

static inline bool eddy_dtype_is_uuid(const eddy_dtype *dtype) {
    return eddy_bytes_are(dtype->id, "vortex.uuid");
}

static inline bool eddy_dtype_is_json(const eddy_dtype *dtype) {
    return eddy_bytes_are(dtype->id, "vortex.json");
}
