// Reading the system's time zone database.
#pragma once

#include "base/buffer.h"

// Reads the file of an IANA zone from the folder that TZDIR names, or else from the usual places.
// Fails with EDDY_EINVAL if there is none, or if the name could lead outside that folder.
eddy_status eddy_zone_file_read(eddy_buffer *out, eddy_context *context, eddy_bytes name,
                                eddy_error *err);
