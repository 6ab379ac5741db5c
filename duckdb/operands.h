// The values that a filter compares: columns, fields, constants, and casts that lose nothing.
#pragma once

#include "table.h"

// What a filter is translated with.
typedef struct translator {
    duckdb_v2_table_function_filter_pushdown_info_handle info;
    const table *source;
    eddy_context *library;
    bool text_is_bytes; // No default collation is set.
} translator;

// These give NULL unless Eddy has exactly the values that DuckDB has, in the same order.
eddy_expr *translate_operand(const translator *self, duckdb_v2_expression_handle node);
// The same, for a column or field of any type that is only asked whether it is null.
eddy_expr *translate_nullable(const translator *self, duckdb_v2_expression_handle node);

DUCKDB_V2_EXPRESSION_TYPE node_kind(duckdb_v2_expression_handle node);
DUCKDB_V2_LOGICAL_TYPE_ID node_type_id(duckdb_v2_expression_handle node);
idx_t child_count(duckdb_v2_expression_handle node);
duckdb_v2_expression_handle child_at(duckdb_v2_expression_handle node, idx_t index);
bool is_call_of(duckdb_v2_expression_handle node, const char *name);

// The text of a constant, which lasts until `*holder` is destroyed. That must be done either way.
bool constant_text(duckdb_v2_str *out, duckdb_v2_value_handle *holder,
                   duckdb_v2_expression_handle node);
