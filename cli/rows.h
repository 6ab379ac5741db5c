// The rows that a command writes out, wherever they come from.
#pragma once

#include "command.h"

// Start it with only its context, and then set exactly one of `scan`, `reader` and `stream`.
typedef struct eddy_cli_rows {
    eddy_context *context;
    eddy_scan *scan;
    eddy_metadata *metadata; // Of the scan's file, if it is to be kept.
    eddy_text_reader *reader;

    struct ArrowArrayStream stream;
    const char *stream_name;
    uint64_t stream_rows;      // In all; 0 if that is not known.
    struct ArrowSchema schema; // These two are fetched when they are first needed.
    const eddy_dtype *dtype;

    uint64_t row_count; // So far.
    eddy_error failure; // Of reading, for when it has passed through a hook.
} eddy_cli_rows;

void eddy_cli_rows_close(eddy_cli_rows *rows);

// Eddy's form. The dtype is lent, and a batch is NULL at the end.
eddy_status eddy_cli_rows_dtype(const eddy_dtype **out, eddy_cli_rows *rows, eddy_error *err);
eddy_status eddy_cli_rows_next(eddy_array **out, eddy_cli_rows *rows, eddy_error *err);

// Arrow's form, which keeps more of an Arrow schema. The caller releases both.
eddy_status eddy_cli_rows_schema(struct ArrowSchema *out, eddy_cli_rows *rows, eddy_error *err);
eddy_status eddy_cli_rows_next_arrow(struct ArrowArray *out, eddy_cli_rows *rows, eddy_error *err);

// The same as a stream that borrows `rows`, and leaves its errors in their `failure`.
struct ArrowArrayStream eddy_cli_rows_stream(eddy_cli_rows *rows);
