// What the rest of the library may ask of a writer.
#pragma once

#include "eddy/writer.h"

// Copies an entry of Eddy's own metadata, whose key starts with "eddy.", at any time before the
// file is finished. There is room for three beside the checksums.
eddy_status eddy_writer_add_metadata(eddy_writer *writer, eddy_bytes key, eddy_bytes value,
                                     eddy_error *err);
