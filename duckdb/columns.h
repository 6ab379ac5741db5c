// How a stored column is read, so that DuckDB can take it over as it is.
#pragma once

#include "api.h"

typedef struct column {
    eddy_bytes name; // The table's dtype owns it.
    eddy_expr *expr;
    // If not empty, `expr` gives the integers of a decimal, and this is their Arrow format.
    char decimal_format[24];
    bool is_said_to_lack_nulls; // DuckDB may have planned on it.
} column;

// `*out` must be released whether or not this succeeds.
bool column_init(column *out, eddy_context *library, const eddy_file *file, size_t index,
                 error_slot *err);
void column_release(column *self);

// Some of a table's columns, in the order in which a scan gives them.
typedef struct projection {
    const column **columns;
    eddy_named_expr *outputs;
    size_t count;
} projection;

// Makes room for `capacity` columns. `*out` must be released either way.
bool projection_init(projection *out, size_t capacity, error_slot *err);
void projection_add(projection *self, const column *added);
void projection_release(projection *self);

// Options for a scan of these columns.
eddy_scan_options projection_scan_options(const projection *self);

// An importer for the batches of such a scan, which cuts them into chunks of `chunk_rows`.
bool projection_importer(duckdb_v2_arrow_importer_handle *out, const projection *self,
                         const eddy_scan *scan, idx_t chunk_rows, duckdb_v2_context_handle context,
                         error_slot *err);
