// A writer's front for Arrow schemas, batches and streams.
#include <errno.h>

#include "array/edition.h"
#include "arrow/import.h"
#include "arrow/record.h"
#include "base/options.h"
#include "file/write/writer.h"

// Producers differ on whether a table as a whole is nullable.
static eddy_status dtype_of(const eddy_dtype **out, eddy_arena *arena,
                            const struct ArrowSchema *schema, unsigned oldest_reader,
                            eddy_error *err) {
    EDDY_TRY(eddy_field_stored_dtype(out, arena, schema, oldest_reader, err));
    if ((*out)->kind == EDDY_KIND_STRUCT)
        *out = eddy_dtype_with_nullable(*out, false);
    return EDDY_OK;
}

static eddy_status keep_schema(eddy_writer *writer, const struct ArrowSchema *schema,
                               eddy_error *err) {
    EDDY_TRY(eddy_field_copy(&writer->schema, &writer->schema_arena, schema, err));
    return eddy_record_start(writer->schema, &writer->schema_arena, err);
}

static eddy_status start(eddy_writer **out, eddy_context *context, eddy_destination to,
                         const struct ArrowSchema *schema, const eddy_writer_options *options,
                         eddy_error *err) {
    *out = NULL;
    eddy_writer_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    unsigned oldest_reader = 0;
    EDDY_TRY(eddy_release_parse(&oldest_reader, chosen.oldest_reader, err));
    eddy_arena arena = {.context = context};
    const eddy_dtype *dtype = NULL;
    eddy_writer *writer = NULL;
    eddy_status status = dtype_of(&dtype, &arena, schema, oldest_reader, err);
    if (status == EDDY_OK)
        status = eddy_writer_start(&writer, context, to, dtype, options, err);
    eddy_arena_reset(&arena);
    if (status == EDDY_OK)
        status = keep_schema(writer, schema, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_writer_release(writer);
    return status;
}

eddy_status eddy_writer_open_arrow(eddy_writer **out, eddy_context *context, const char *path,
                                   const struct ArrowSchema *schema,
                                   const eddy_writer_options *options, eddy_error *err) {
    return start(out, context, (eddy_destination){.path = path}, schema, options, err);
}

eddy_status eddy_writer_open_arrow_sink(eddy_writer **out, eddy_context *context,
                                        eddy_byte_sink *sink, void *user,
                                        const struct ArrowSchema *schema,
                                        const eddy_writer_options *options, eddy_error *err) {
    return start(out, context, (eddy_destination){.sink = sink, .user = user}, schema, options,
                 err);
}

static eddy_status expect_schema(const eddy_writer *writer, eddy_error *err) {
    EDDY_TRY(eddy_writer_expect_open(writer, err));
    if (writer->schema == NULL)
        return eddy_fail(err, EDDY_ETYPE, "only a writer with an Arrow schema takes Arrow batches");
    return EDDY_OK;
}

// Dtypes are compared too, but cannot tell seconds from milliseconds.
static eddy_status check_schema(const eddy_dtype **out, eddy_arena *arena,
                                const eddy_writer *writer, const struct ArrowSchema *schema,
                                eddy_error *err) {
    EDDY_TRY(dtype_of(out, arena, schema, writer->settings.oldest_reader, err));
    if (eddy_fields_mean_the_same(writer->schema, schema))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "the batch has other Arrow types than the file");
}

static bool has_null_rows(const struct ArrowArray *batch, const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_STRUCT && batch->release != NULL && batch->null_count > 0;
}

static eddy_status append(eddy_writer *writer, const struct ArrowSchema *schema,
                          struct ArrowArray *batch, const eddy_dtype *dtype, eddy_error *err) {
    if (has_null_rows(batch, dtype)) {
        batch->release(batch);
        return eddy_fail(err, EDDY_EINVAL,
                         "a row of a table cannot be null; make the structs a column of one");
    }
    eddy_array *rows = NULL;
    EDDY_TRY(eddy_arrow_import_to_store(&rows, writer->arena.context, schema, batch, dtype, err));
    eddy_status status = eddy_writer_take_rows(writer, rows, err);
    if (status == EDDY_OK)
        status = eddy_record_observe(writer->schema, rows, err);
    eddy_array_release(rows);
    return status;
}

// Rows have been lost unless they were refused for their type, so the file must not be finished.
static eddy_status note(eddy_writer *writer, eddy_status status) {
    if (status != EDDY_OK && status != EDDY_ETYPE && writer->state == EDDY_WRITER_OPEN)
        writer->state = EDDY_WRITER_FAILED;
    return status;
}

eddy_status eddy_writer_append_arrow(eddy_writer *writer, const struct ArrowSchema *schema,
                                     struct ArrowArray *batch, eddy_error *err) {
    eddy_arena arena = {.context = writer->arena.context};
    const eddy_dtype *dtype = writer->dtype;
    eddy_status status = expect_schema(writer, err);
    if (status == EDDY_OK && schema != NULL)
        status = check_schema(&dtype, &arena, writer, schema, err);
    if (status == EDDY_OK)
        status = append(writer, schema != NULL ? schema : writer->schema, batch, dtype, err);
    else if (batch->release != NULL)
        batch->release(batch);
    eddy_arena_reset(&arena);
    return note(writer, status);
}

static eddy_status check_stream(struct ArrowArrayStream *stream, int code, eddy_error *err) {
    if (code == 0)
        return EDDY_OK;
    const char *cause = stream->get_last_error(stream);
    eddy_status status = code == EIO ? EDDY_EIO : EDDY_EINVAL;
    if (code == ENOMEM || code == ECANCELED)
        status = code == ENOMEM ? EDDY_ENOMEM : EDDY_ECANCELED;
    return eddy_fail(err, status, "reading the source: %s", cause != NULL ? cause : "it failed");
}

static eddy_status read_schema(struct ArrowSchema *out, struct ArrowArrayStream *stream,
                               eddy_error *err) {
    if (stream->release == NULL)
        return eddy_fail(err, EDDY_EINVAL, "the Arrow stream has been released");
    return check_stream(stream, stream->get_schema(stream, out), err);
}

static eddy_status append_batches(eddy_writer *writer, struct ArrowArrayStream *stream,
                                  const struct ArrowSchema *schema, const eddy_dtype *dtype,
                                  eddy_error *err) {
    for (;;) {
        struct ArrowArray batch = {0};
        EDDY_TRY(check_stream(stream, stream->get_next(stream, &batch), err));
        if (batch.release == NULL)
            return EDDY_OK;
        EDDY_TRY(append(writer, schema, &batch, dtype, err));
    }
}

eddy_status eddy_writer_append_stream(eddy_writer *writer, struct ArrowArrayStream *stream,
                                      eddy_error *err) {
    EDDY_TRY(expect_schema(writer, err));
    struct ArrowSchema schema;
    EDDY_TRY(note(writer, read_schema(&schema, stream, err)));
    eddy_arena arena = {.context = writer->arena.context};
    const eddy_dtype *dtype = NULL;
    eddy_status status = check_schema(&dtype, &arena, writer, &schema, err);
    if (status == EDDY_OK)
        status = append_batches(writer, stream, &schema, dtype, err);
    eddy_arena_reset(&arena);
    schema.release(&schema);
    return note(writer, status);
}

eddy_status eddy_write_stream(eddy_context *context, const char *path,
                              struct ArrowArrayStream *stream, const eddy_writer_options *options,
                              eddy_error *err) {
    struct ArrowSchema schema;
    EDDY_TRY(read_schema(&schema, stream, err));
    eddy_writer *writer = NULL;
    eddy_status status = eddy_writer_open_arrow(&writer, context, path, &schema, options, err);
    schema.release(&schema);
    if (status == EDDY_OK)
        status = append_batches(writer, stream, writer->schema, writer->dtype, err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer);
    return status;
}
