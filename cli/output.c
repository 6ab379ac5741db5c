#include "output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"
#include "signals.h"
#include "streams.h"
#include "table.h"

// One try at writing all the rows.
typedef struct attempt {
    const eddy_cli_output *output;
    const eddy_cli_job *job;
    eddy_cli_rows *rows;
    eddy_output_file *file; // NULL for standard output, and where a Vortex writer has the file.
    eddy_error write_failure;
    bool has_started;    // The writer has accepted its options.
    eddy_cli_text piece; // Of a JSON array.
    bool has_items;
    eddy_error err;
} attempt;

static int write_bytes(void *user, const void *bytes, size_t size) {
    attempt *self = user;
    eddy_error *failure = &self->write_failure;
    if (self->file != NULL) {
        if (failure->status == EDDY_OK &&
            eddy_output_file_write(self->file, (eddy_bytes){bytes, size}, failure) == EDDY_OK)
            return 0;
        return failure->os_error != 0 ? failure->os_error : EIO;
    }
    int code = eddy_cli_write((eddy_bytes){bytes, size});
    if (code != 0) {
        eddy_cli_error(failure, EDDY_EIO, "cannot write to standard output: %s", strerror(code));
        failure->os_error = code;
    }
    return code;
}

// Turns lines of JSON into the items of an array.
static int write_items(void *user, const void *bytes, size_t total) {
    attempt *self = user;
    eddy_bytes lines = {bytes, total};
    self->piece.size = 0;
    for (size_t at = 0; at < lines.size;) {
        const uint8_t *end = memchr(lines.data + at, '\n', lines.size - at);
        size_t size = end != NULL ? (size_t)(end - lines.data) - at : lines.size - at;
        eddy_cli_append_string(&self->piece, self->has_items ? ",\n" : "[\n");
        eddy_cli_append(&self->piece, lines.data + at, size);
        self->has_items = true;
        at += size + 1;
    }
    if (self->piece.is_short)
        return ENOMEM;
    return write_bytes(self, self->piece.data, self->piece.size);
}

typedef eddy_status batch_sink(void *writer, const eddy_array *batch, eddy_error *err);

static eddy_status copy_batches(attempt *self, batch_sink *sink, void *writer) {
    self->has_started = true;
    for (;;) {
        eddy_array *batch = NULL;
        eddy_status status = eddy_cli_rows_next(&batch, self->rows, &self->err);
        if (batch == NULL)
            return status;
        status = sink(writer, batch, &self->err);
        eddy_array_release(batch);
        if (status != EDDY_OK)
            return status;
    }
}

static eddy_status add_to_table(void *table, const eddy_array *batch, eddy_error *err) {
    return eddy_cli_table_write(table, batch, err);
}

static eddy_status add_to_text(void *writer, const eddy_array *batch, eddy_error *err) {
    return eddy_text_writer_append(writer, batch, err);
}

static eddy_status add_to_vortex(void *writer, const eddy_array *batch, eddy_error *err) {
    return eddy_writer_append(writer, batch, err);
}

static eddy_status write_table(attempt *self) {
    const eddy_dtype *dtype = NULL;
    eddy_cli_table *table = NULL;
    eddy_status status = eddy_cli_rows_dtype(&dtype, self->rows, &self->err);
    if (status == EDDY_OK)
        status = eddy_cli_table_new(&table, self->job->context, dtype, write_bytes, self,
                                    self->file == NULL, &self->err);
    if (status == EDDY_OK)
        status = copy_batches(self, add_to_table, table);
    if (status == EDDY_OK)
        status = eddy_cli_table_finish(table, &self->err);
    eddy_cli_table_free(table);
    return status;
}

static eddy_status write_text(attempt *self) {
    bool is_array = self->output->format == EDDY_FORMAT_JSON;
    const eddy_dtype *dtype = NULL;
    eddy_text_writer *writer = NULL;
    eddy_status status = eddy_cli_rows_dtype(&dtype, self->rows, &self->err);
    if (status == EDDY_OK)
        status =
            eddy_text_writer_new(&writer, self->job->context, is_array ? write_items : write_bytes,
                                 self, dtype, &self->output->text, &self->err);
    if (status == EDDY_OK)
        status = copy_batches(self, add_to_text, writer);
    if (status == EDDY_OK)
        status = eddy_text_writer_finish(writer, &self->err);
    eddy_text_writer_release(writer);
    const char *end = self->has_items ? "\n]\n" : "[]\n";
    if (status == EDDY_OK && is_array && write_bytes(self, end, strlen(end)) != 0)
        return EDDY_EIO;
    return status;
}

// Half of the memory is left for reading.
static eddy_writer_options writer_options(const attempt *self) {
    const eddy_cli_job *job = self->job;
    const eddy_metadata *metadata = self->rows->metadata;
    return (eddy_writer_options){
        .struct_size = sizeof(eddy_writer_options),
        .compact = eddy_cli_has(job, EDDY_FLAG_COMPACT),
        .no_sync = eddy_cli_has(job, EDDY_FLAG_NO_SYNC),
        .no_checksums = eddy_cli_has(job, EDDY_FLAG_NO_CHECKSUMS),
        .threads = job->threads,
        .oldest_reader = job->arguments.values[EDDY_FLAG_OLDEST_READER],
        .memory_limit = job->memory_limit / 2,
        .metadata = metadata != NULL ? eddy_metadata_pairs(metadata) : NULL,
        .metadata_count = metadata != NULL ? eddy_metadata_count(metadata) : 0,
    };
}

static eddy_status write_vortex(attempt *self) {
    eddy_context *context = self->job->context;
    const char *path = self->output->path;
    const eddy_dtype *dtype = eddy_text_reader_dtype(self->rows->reader);
    eddy_writer_options options = writer_options(self);
    eddy_writer *writer = NULL;
    eddy_status status = path != NULL
                             ? eddy_writer_open(&writer, context, path, dtype, &options, &self->err)
                             : eddy_writer_open_sink(&writer, context, write_bytes, self, dtype,
                                                     &options, &self->err);
    if (status == EDDY_OK)
        status = copy_batches(self, add_to_vortex, writer);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, &self->err);
    eddy_writer_release(writer);
    return status;
}

static eddy_status start_arrow_writer(eddy_writer **out, attempt *self) {
    eddy_context *context = self->job->context;
    const char *path = self->output->path;
    eddy_writer_options options = writer_options(self);
    struct ArrowSchema schema;
    eddy_status status = eddy_cli_rows_schema(&schema, self->rows, &self->err);
    if (status != EDDY_OK)
        return status;
    status = path != NULL
                 ? eddy_writer_open_arrow(out, context, path, &schema, &options, &self->err)
                 : eddy_writer_open_arrow_sink(out, context, write_bytes, self, &schema, &options,
                                               &self->err);
    schema.release(&schema);
    return status;
}

// By way of Arrow, so that the file records the Arrow schema that the rows came with.
static eddy_status write_vortex_with_schema(attempt *self) {
    eddy_writer *writer = NULL;
    eddy_status status = start_arrow_writer(&writer, self);
    self->has_started = status == EDDY_OK;
    while (status == EDDY_OK) {
        struct ArrowArray batch;
        status = eddy_cli_rows_next_arrow(&batch, self->rows, &self->err);
        if (status != EDDY_OK || batch.release == NULL)
            break;
        status = eddy_writer_append_arrow(writer, NULL, &batch, &self->err);
    }
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, &self->err);
    eddy_writer_release(writer);
    return status;
}

static eddy_status write_by_hook(attempt *self) {
    const eddy_cli_job *job = self->job;
    eddy_cli_task task = {eddy_cli_formats[self->output->format].name, job->threads,
                          job->memory_limit, eddy_cli_has(job, EDDY_FLAG_COMPACT), false};
    struct ArrowArrayStream stream = eddy_cli_rows_stream(self->rows);
    self->has_started = true;
    eddy_status status = job->hooks->write(&stream, write_bytes, self, &task, &self->err);
    if (self->rows->failure.status == EDDY_OK)
        return status;
    self->err = self->rows->failure;
    return self->err.status;
}

static eddy_status write_all(attempt *self) {
    const eddy_cli_output *output = self->output;
    if (output->format == EDDY_FORMAT_VORTEX)
        return self->rows->reader != NULL ? write_vortex(self) : write_vortex_with_schema(self);

    eddy_output_file_options options = {.struct_size = sizeof options,
                                        .no_sync = eddy_cli_has(self->job, EDDY_FLAG_NO_SYNC)};
    eddy_status status = EDDY_OK;
    if (output->path != NULL)
        status = eddy_output_file_open(&self->file, self->job->context, output->path, &options,
                                       &self->err);
    if (status != EDDY_OK)
        return status;
    if (eddy_cli_formats[output->format].needs_hooks)
        status = write_by_hook(self);
    else
        status = output->format == EDDY_FORMAT_TABLE ? write_table(self) : write_text(self);
    if (status == EDDY_OK && eddy_cli_is_interrupted())
        status = eddy_cli_error(&self->err, EDDY_ECANCELED, "interrupted");
    if (status == EDDY_OK && self->file != NULL)
        status = eddy_output_file_finish(self->file, &self->err);
    eddy_output_file_release(self->file);
    free(self->piece.data);
    return status;
}

static eddy_status try_writing(attempt *self, const char *label) {
    *self = (attempt){.output = self->output, .job = self->job, .rows = self->rows};
    self->rows->row_count = 0;
    eddy_cli_progress_start(label);
    if (self->output->can_abandon)
        eddy_cli_hold_signals();
    eddy_status status = write_all(self);
    eddy_cli_release_signals();
    if (self->write_failure.status != EDDY_OK) {
        self->err = self->write_failure;
        return self->err.status;
    }
    return status;
}

int eddy_cli_write_rows(eddy_cli_output *output, const eddy_cli_job *job, eddy_cli_rows *rows,
                        const char *label) {
    attempt self = {.output = output, .job = job, .rows = rows};
    eddy_status status = try_writing(&self, label);
    if (status != EDDY_OK && rows->reader != NULL && eddy_text_reader_can_restart(rows->reader)) {
        eddy_cli_progress_start("Finding the types");
        status = eddy_text_reader_restart(rows->reader, &self.err);
        if (status == EDDY_OK)
            status = try_writing(&self, label);
    }
    eddy_cli_progress_end();
    output->is_closed = status == EDDY_EIO && self.err.os_error == EPIPE;
    if (status == EDDY_OK || output->is_closed)
        return EDDY_EXIT_SUCCESS;
    bool is_usage = status == EDDY_EINVAL && !self.has_started;
    return eddy_cli_fail(is_usage ? EDDY_EXIT_USAGE : EDDY_EXIT_FAILURE, "%s", self.err.message);
}
