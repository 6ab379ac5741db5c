// Filter pushdown.
#pragma once

#include "api.h"

void push_down_filters(duckdb_v2_table_function_filter_pushdown_info_handle info,
                       duckdb_v2_context_handle context, error_slot *err);
