// DuckDB's rows as Arrow batches for the writer.
#pragma once

#include "api.h"

// The columns that a statement writes.
typedef struct row_shape {
    eddy_context *library;
    size_t count;
    duckdb_v2_logical_type_handle *types;
    duckdb_v2_str *names;
    const eddy_dtype *uuid; // What UUIDs are cast to, if DuckDB exports them as text.
} row_shape;

// Refuses the types whose values would not survive. `*out` must be released either way.
bool row_shape_init(row_shape *out, eddy_context *library, duckdb_v2_copy_to_bind_info_handle info,
                    duckdb_v2_context_handle context, error_slot *err);
void row_shape_release(row_shape *self);

typedef struct row_batch {
    struct ArrowArray *arrays;
    size_t count;
    struct ArrowSchema schema; // Of the arrays.
} row_batch;

// Converts `rows`, or with NULL gives only the schema. The result is NULL on failure.
row_batch *row_batch_new(const row_shape *shape, duckdb_v2_column_data_collection_handle rows,
                         duckdb_v2_context_handle context, error_slot *err);
void row_batch_release(void *batch);
