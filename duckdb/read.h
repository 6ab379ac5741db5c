// The table function read_vortex, and file names as tables.
#pragma once

#include "api.h"

bool register_reading(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                      eddy_context *library, error_slot *err);
