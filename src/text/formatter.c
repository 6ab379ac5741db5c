// Single cells for display.
#include "eddy/text_writer.h"

#include <inttypes.h>

#include "text/columns.h"

struct eddy_cell_formatter {
    eddy_context *context;
    eddy_text_table table;
};

eddy_status eddy_cell_formatter_new(eddy_cell_formatter **out, eddy_context *context,
                                    const eddy_dtype *dtype, eddy_error *err) {
    *out = NULL;
    eddy_cell_formatter *formatter = eddy_allocate(context, sizeof *formatter);
    if (formatter == NULL)
        return eddy_fail_memory(err);
    formatter->context = eddy_context_retain(context);
    eddy_status status = eddy_text_table_start(&formatter->table, context, dtype, err);
    if (status == EDDY_OK)
        *out = formatter;
    else
        eddy_cell_formatter_release(formatter);
    return status;
}

eddy_status eddy_cell_formatter_text(eddy_bytes *out, eddy_cell_formatter *formatter,
                                     const eddy_array *batch, uint64_t row, size_t column,
                                     eddy_error *err) {
    *out = (eddy_bytes){0};
    eddy_text_table *table = &formatter->table;
    if (row >= batch->length || column >= table->root.child_count)
        return eddy_fail(err, EDDY_EINDEX, "the batch has no cell in row %" PRIu64 " of column %zu",
                         row, column);
    if (batch != table->batch)
        EDDY_TRY(eddy_text_table_bind(table, batch, err));
    eddy_text_column *cells = &table->root.children[column];
    EDDY_TRY(eddy_text_column_seek(cells, row, err));
    if (!eddy_text_column_is_valid(cells, row))
        return EDDY_OK;
    table->output.size = 0;
    EDDY_TRY(eddy_output_value(&table->output, cells, row, false, err));
    *out = eddy_output_bytes(&table->output);
    return EDDY_OK;
}

void eddy_cell_formatter_release(eddy_cell_formatter *formatter) {
    if (formatter == NULL)
        return;
    eddy_context *context = formatter->context;
    eddy_text_table_finish(&formatter->table);
    eddy_free(context, formatter, sizeof *formatter);
    eddy_context_release(context);
}
