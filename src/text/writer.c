// Writing CSV and JSON Lines.
#include "eddy/text.h"

#include "text/columns.h"

enum {
    FLUSH_SIZE = 64 << 10 // What a pipe holds.
};

struct eddy_text_writer {
    eddy_context *context;
    eddy_text_sink *sink;
    void *user;
    eddy_text_format format;
    eddy_text_table table;
};

static eddy_status put_csv_header(eddy_output *output, const eddy_dtype *dtype, eddy_error *err) {
    for (size_t i = 0; i < dtype->field_count; i++) {
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, ",", err));
        size_t start = output->size;
        EDDY_TRY(eddy_output_put(output, dtype->fields[i].name, err));
        EDDY_TRY(eddy_output_quote_csv(output, start, err));
    }
    return eddy_output_word(output, "\n", err);
}

static eddy_status put_csv_row(eddy_output *output, eddy_text_column *root, uint64_t row,
                               eddy_error *err) {
    for (size_t i = 0; i < root->child_count; i++) {
        eddy_text_column *column = &root->children[i];
        if (i > 0)
            EDDY_TRY(eddy_output_word(output, ",", err));
        EDDY_TRY(eddy_text_column_seek(column, row, err));
        if (!eddy_text_column_is_valid(column, row))
            continue;
        size_t start = output->size;
        EDDY_TRY(eddy_output_value(output, column, row, false, err));
        eddy_lane lane = column->dtype->lane;
        if (lane == EDDY_LANE_VIEW || lane == EDDY_LANE_SPAN)
            EDDY_TRY(eddy_output_quote_csv(output, start, err));
    }
    return EDDY_OK;
}

static eddy_status flush(eddy_text_writer *writer, eddy_error *err) {
    eddy_output *output = &writer->table.output;
    int code = output->size > 0 ? writer->sink(writer->user, eddy_output_bytes(output)) : 0;
    output->size = 0;
    if (code == 0)
        return EDDY_OK;
    eddy_error_set(err, EDDY_EIO, "cannot write the text: %s", strerror(code));
    if (err != NULL)
        err->os_error = code;
    return EDDY_EIO;
}

eddy_status eddy_text_writer_new(eddy_text_writer **out, eddy_context *context,
                                 const eddy_dtype *dtype, eddy_text_sink *sink, void *user,
                                 const eddy_text_options *options, eddy_error *err) {
    *out = NULL;
    eddy_text_options chosen;
    eddy_options_copy(&chosen, sizeof chosen, options);
    if (chosen.format != EDDY_TEXT_CSV && chosen.format != EDDY_TEXT_JSON_LINES)
        return eddy_fail(err, EDDY_EINVAL, "%d is not a text format", (int)chosen.format);
    if (sink == NULL)
        return eddy_fail(err, EDDY_EINVAL, "a text writer needs a sink");
    eddy_text_writer *writer = eddy_allocate(context, sizeof *writer);
    if (writer == NULL)
        return eddy_fail_memory(err);
    *writer = (eddy_text_writer){.context = eddy_context_retain(context),
                                 .sink = sink,
                                 .user = user,
                                 .format = chosen.format};
    eddy_status status = eddy_text_table_start(&writer->table, context, dtype, err);
    if (status == EDDY_OK && chosen.format == EDDY_TEXT_CSV && !chosen.no_header)
        status = put_csv_header(&writer->table.output, dtype, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_text_writer_release(writer);
    return status;
}

eddy_status eddy_text_writer_write(eddy_text_writer *writer, const eddy_array *batch,
                                   eddy_error *err) {
    eddy_text_table *table = &writer->table;
    EDDY_TRY(eddy_text_table_bind(table, batch, err));
    for (uint64_t row = 0; row < batch->length; row++) {
        if (writer->format == EDDY_TEXT_CSV)
            EDDY_TRY(put_csv_row(&table->output, &table->root, row, err));
        else
            EDDY_TRY(eddy_output_fields(&table->output, &table->root, row, err));
        EDDY_TRY(eddy_output_word(&table->output, "\n", err));
        if (table->output.size >= FLUSH_SIZE)
            EDDY_TRY(flush(writer, err));
    }
    eddy_text_table_unbind(table);
    return flush(writer, err);
}

eddy_status eddy_text_writer_finish(eddy_text_writer *writer, eddy_error *err) {
    return flush(writer, err);
}

void eddy_text_writer_release(eddy_text_writer *writer) {
    if (writer == NULL)
        return;
    eddy_context *context = writer->context;
    eddy_text_table_finish(&writer->table);
    eddy_free(context, writer, sizeof *writer);
    eddy_context_release(context);
}
