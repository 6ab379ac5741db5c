#include "eddy/arrow_writer.h"

#include <errno.h>

#include "array/edition.h"
#include "arrow/import.h"
#include "arrow/record.h"
#include "file/metadata.h"
#include "file/write/writer.h"

struct eddy_arrow_writer {
    eddy_arena arena; // It retains its context.
    eddy_writer *base;
    struct ArrowSchema *schema;
    const eddy_dtype *dtype;
    unsigned oldest_reader;
    bool has_failed; // Rows have been lost, so the file must not be finished.
};

typedef struct destination {
    const char *path; // Or else the sink.
    eddy_byte_sink *sink;
    void *user;
} destination;

// Producers differ on whether a table as a whole is nullable.
static eddy_status dtype_of(const eddy_dtype **out, eddy_arena *arena,
                            const struct ArrowSchema *schema, unsigned oldest_reader,
                            eddy_error *err) {
    EDDY_TRY(eddy_field_stored_dtype(out, arena, schema, oldest_reader, err));
    if ((*out)->kind == EDDY_KIND_STRUCT)
        *out = eddy_dtype_with_nullable(*out, false);
    return EDDY_OK;
}

static eddy_status start(eddy_arrow_writer *writer, destination to,
                         const struct ArrowSchema *schema, eddy_writer_options options,
                         eddy_error *err) {
    eddy_arena *arena = &writer->arena;
    eddy_bytes pairs;
    EDDY_TRY(eddy_metadata_pack(&pairs, &options, arena, err));
    EDDY_TRY(eddy_release_parse(&writer->oldest_reader, options.oldest_reader, err));
    EDDY_TRY(eddy_field_copy(&writer->schema, arena, schema, err));
    EDDY_TRY(dtype_of(&writer->dtype, arena, schema, writer->oldest_reader, err));
    EDDY_TRY(eddy_record_start(writer->schema, arena, err));
    if (to.path != NULL)
        EDDY_TRY(
            eddy_writer_open(&writer->base, arena->context, to.path, writer->dtype, &options, err));
    else
        EDDY_TRY(eddy_writer_open_sink(&writer->base, arena->context, to.sink, to.user,
                                       writer->dtype, &options, err));
    if (pairs.size == 0)
        return EDDY_OK;
    return eddy_writer_add_metadata(writer->base, eddy_bytes_of(EDDY_PAIRS_KEY), pairs, err);
}

static eddy_status make_writer(eddy_arrow_writer **out, eddy_context *context, destination to,
                               const struct ArrowSchema *schema, const eddy_writer_options *options,
                               eddy_error *err) {
    *out = NULL;
    eddy_arrow_writer *writer = eddy_allocate(context, sizeof *writer);
    if (writer == NULL)
        return eddy_fail_memory(err);
    *writer = (eddy_arrow_writer){.arena = {.context = eddy_context_retain(context)}};
    eddy_writer_options chosen;
    eddy_options_copy(&chosen, sizeof chosen, options);
    chosen.struct_size = sizeof chosen;
    eddy_status status = start(writer, to, schema, chosen, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_arrow_writer_release(writer);
    return status;
}

eddy_status eddy_arrow_writer_create(eddy_arrow_writer **out, eddy_context *context,
                                     const char *path, const struct ArrowSchema *schema,
                                     const eddy_writer_options *options, eddy_error *err) {
    return make_writer(out, context, (destination){.path = path}, schema, options, err);
}

eddy_status eddy_arrow_writer_new(eddy_arrow_writer **out, eddy_context *context,
                                  eddy_byte_sink *sink, void *user,
                                  const struct ArrowSchema *schema,
                                  const eddy_writer_options *options, eddy_error *err) {
    destination to = {.sink = sink, .user = user};
    return make_writer(out, context, to, schema, options, err);
}

// The writer underneath compares dtypes, which cannot tell seconds from milliseconds.
static eddy_status check_schema(const eddy_dtype **out, eddy_arena *arena,
                                const eddy_arrow_writer *writer, const struct ArrowSchema *schema,
                                eddy_error *err) {
    EDDY_TRY(dtype_of(out, arena, schema, writer->oldest_reader, err));
    if (eddy_fields_mean_the_same(writer->schema, schema))
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "the batch has other Arrow types than the file");
}

static bool has_null_rows(const struct ArrowArray *batch, const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_STRUCT && batch->release != NULL && batch->null_count > 0;
}

static eddy_status append(eddy_arrow_writer *writer, const struct ArrowSchema *schema,
                          struct ArrowArray *batch, const eddy_dtype *dtype, eddy_error *err) {
    if (has_null_rows(batch, dtype)) {
        batch->release(batch);
        return eddy_fail(err, EDDY_EINVAL,
                         "a row of a table cannot be null; make the structs a column of one");
    }
    eddy_array *rows = NULL;
    EDDY_TRY(eddy_arrow_import_to_store(&rows, writer->arena.context, schema, batch, dtype, err));
    eddy_status status = eddy_writer_append(writer->base, rows, err);
    if (status == EDDY_OK)
        status = eddy_record_observe(writer->schema, rows, err);
    eddy_array_release(rows);
    return status;
}

static eddy_status note(eddy_arrow_writer *writer, eddy_status status) {
    writer->has_failed |= status != EDDY_OK && status != EDDY_ETYPE;
    return status;
}

eddy_status eddy_arrow_writer_append(eddy_arrow_writer *writer, const struct ArrowSchema *schema,
                                     struct ArrowArray *batch, eddy_error *err) {
    if (schema == NULL)
        return note(writer, append(writer, writer->schema, batch, writer->dtype, err));
    eddy_arena arena = {.context = writer->arena.context};
    const eddy_dtype *dtype = NULL;
    eddy_status status = check_schema(&dtype, &arena, writer, schema, err);
    if (status == EDDY_OK)
        status = append(writer, schema, batch, dtype, err);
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

static eddy_status append_batches(eddy_arrow_writer *writer, struct ArrowArrayStream *stream,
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

eddy_status eddy_arrow_writer_append_stream(eddy_arrow_writer *writer,
                                            struct ArrowArrayStream *stream, eddy_error *err) {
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

eddy_status eddy_arrow_writer_finish(eddy_arrow_writer *writer, eddy_error *err) {
    if (writer->has_failed)
        return eddy_fail(err, EDDY_EINVAL, "the file cannot be finished after a failed write");
    eddy_bytes record;
    EDDY_TRY(eddy_record_write(&record, &writer->arena, writer->schema, writer->dtype, err));
    if (record.size > 0)
        EDDY_TRY(
            eddy_writer_add_metadata(writer->base, eddy_bytes_of(EDDY_RECORD_KEY), record, err));
    return eddy_writer_finish(writer->base, err);
}

const eddy_writer *eddy_arrow_writer_base(const eddy_arrow_writer *writer) {
    return writer->base;
}

const eddy_dtype *eddy_arrow_writer_dtype(const eddy_arrow_writer *writer) {
    return writer->dtype;
}

void eddy_arrow_writer_release(eddy_arrow_writer *writer) {
    if (writer == NULL)
        return;
    eddy_context *context = writer->arena.context;
    eddy_writer_release(writer->base);
    eddy_arena_reset(&writer->arena);
    eddy_free(context, writer, sizeof *writer);
    eddy_context_release(context);
}

eddy_status eddy_write_stream(eddy_context *context, const char *path,
                              struct ArrowArrayStream *stream, const eddy_writer_options *options,
                              eddy_error *err) {
    struct ArrowSchema schema;
    EDDY_TRY(read_schema(&schema, stream, err));
    eddy_arrow_writer *writer = NULL;
    eddy_status status = eddy_arrow_writer_create(&writer, context, path, &schema, options, err);
    schema.release(&schema);
    if (status == EDDY_OK)
        status = append_batches(writer, stream, writer->schema, writer->dtype, err);
    if (status == EDDY_OK)
        status = eddy_arrow_writer_finish(writer, err);
    eddy_arrow_writer_release(writer);
    return status;
}
