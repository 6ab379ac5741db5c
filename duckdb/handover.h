// Giving imported vectors to the query.
#pragma once

#include "api.h"

// Makes `output` share the vectors of `chunk`. One whose rows are all the same becomes a constant,
// which DuckDB then computes on once.
bool hand_over(duckdb_v2_data_chunk_handle output, duckdb_v2_data_chunk_handle chunk,
               error_slot *err);
