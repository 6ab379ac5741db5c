// The two forms of `eddy inspect`. Each appends to `out`.
#pragma once

#include "display.h"

typedef struct eddy_cli_inspection {
    eddy_context *context;
    const char *path;
    const eddy_file *file;
    eddy_column_report **columns;
    size_t column_count;
} eddy_cli_inspection;

void eddy_cli_inspection_text(eddy_cli_text *out, const eddy_cli_inspection *inspection);
void eddy_cli_inspection_json(eddy_cli_text *out, const eddy_cli_inspection *inspection);

static inline double eddy_cli_share(const eddy_cli_inspection *inspection, size_t column) {
    return (double)inspection->columns[column]->size / (double)eddy_file_size(inspection->file);
}

// 0 if there is none.
static inline double eddy_cli_ratio(const eddy_column_report *column) {
    return column->has_plain_size && column->size > 0
               ? (double)column->plain_size / (double)column->size
               : 0;
}

// A dtype's description, as it comes: it may hold any bytes.
eddy_cli_text eddy_cli_dtype_text(const eddy_dtype *dtype);
