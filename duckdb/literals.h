// DuckDB's types and values as Eddy's, where the two compare alike. All of these give NULL
// otherwise, and the caller releases what they give.
#pragma once

#include "api.h"

const eddy_dtype *comparable_dtype(eddy_context *library, duckdb_v2_logical_type_handle type);

// `dtype` is what comparable_dtype() gives for the value's type.
eddy_expr *literal_of(eddy_context *library, duckdb_v2_value_handle value, const eddy_dtype *dtype);

eddy_expr *text_literal(eddy_context *library, eddy_bytes text);
