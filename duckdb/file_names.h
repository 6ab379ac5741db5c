// FROM 'x.vortex'.
#pragma once

#include "api.h"

// Makes a table name that ends as a Vortex file does a call of `function`, which is static text.
bool register_file_names(duckdb_v2_extension_handle extension, duckdb_v2_factory_handle factory,
                         const char *function, error_slot *err);
