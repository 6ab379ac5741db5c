// COPY ... TO in the format `vortex`.
#pragma once

#include "api.h"

bool register_copying(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                      eddy_context *library, error_slot *err);
