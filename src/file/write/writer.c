#include "file/write/writer.h"

#include "arrow/record.h"
#include "base/options.h"
#include "base/pool.h"
#include "encodings/chunked.h"
#include "file/metadata.h"
#include "file/write/storable.h"

enum {
    // Chunked batches are taken apart down to this depth, and read through their cursors below it.
    MOST_CHUNKED_DEPTH = 8
};

static eddy_status add_user_metadata(eddy_writer *writer, eddy_writer_options options,
                                     eddy_error *err) {
    eddy_container_writer *container = writer->target.container;
    eddy_bytes packed;
    EDDY_TRY(eddy_metadata_pack(&packed, &options, &writer->arena, err));
    for (size_t i = 0; i < options.metadata_count; i++) {
        eddy_key_value entry = options.metadata[i];
        EDDY_TRY(eddy_container_add_metadata(container, entry.key, entry.value, err));
    }
    if (packed.size == 0)
        return EDDY_OK;
    return eddy_container_add_metadata(container, eddy_bytes_of(EDDY_PAIRS_KEY), packed, err);
}

static eddy_status set_up(eddy_writer *writer, eddy_destination to,
                          const eddy_writer_options *options, eddy_error *err) {
    eddy_context *context = writer->arena.context;
    eddy_write_settings *settings = &writer->settings;
    EDDY_TRY(eddy_write_settings_init(settings, context, options, err));
    settings->watch = &writer->watch;
    EDDY_TRY(eddy_check_storable(context, writer->dtype, settings->oldest_reader, err));
    EDDY_TRY(eddy_column_tree_init(&writer->tree, settings, writer->dtype, &writer->arena, err));
    for (size_t i = 0; i < options->column_encoding_count; i++)
        EDDY_TRY(
            eddy_column_tree_choose(&writer->tree, context, options->column_encodings[i], err));
    size_t count = writer->tree.count;
    writer->arrays =
        (eddy_array **)eddy_arena_zeroed(&writer->arena, count, sizeof *writer->arrays);
    writer->staged = eddy_arena_zeroed(&writer->arena, count, sizeof *writer->staged);
    if (writer->arrays == NULL || writer->staged == NULL)
        return eddy_fail_memory(err);

    eddy_sink *sink = NULL;
    EDDY_TRY(to.path != NULL ? eddy_sink_open_path(&sink, context, to.path, options->no_sync,
                                                   options->storage, err)
                             : eddy_sink_open_callback(&sink, context, to.sink, to.user, err));
    writer->target = (eddy_write_target){.settings = settings, .arena = &writer->arena};
    EDDY_TRY(eddy_container_writer_new(&writer->target.container, sink, writer->dtype,
                                       settings->oldest_reader, err));
    if (options->no_checksums)
        eddy_container_omit_checksums(writer->target.container);
    EDDY_TRY(add_user_metadata(writer, *options, err));
    return eddy_chunk_queue_new(&writer->queue, &writer->target, err);
}

eddy_status eddy_writer_start(eddy_writer **out, eddy_context *context, eddy_destination to,
                              const eddy_dtype *dtype, const eddy_writer_options *given,
                              eddy_error *err) {
    *out = NULL;
    if (to.path == NULL && to.sink == NULL)
        return eddy_fail(err, EDDY_EINVAL, "a writer needs a path or a sink");
    eddy_writer_options options;
    EDDY_TRY(eddy_options_copy(&options, sizeof options, given, err));
    eddy_arena arena = {.context = context};
    eddy_writer *writer = eddy_arena_allocate(&arena, sizeof *writer);
    if (writer == NULL)
        return eddy_fail_memory(err);
    *writer = (eddy_writer){
        .arena = arena,
        .dtype = eddy_dtype_retain(dtype),
        .reporter = {.sink = options.progress, .user = options.progress_user},
        .schema_arena = {.context = context},
    };
    eddy_watch_init(&writer->watch, options.cancel);
    eddy_context_retain(context);
    eddy_status status = set_up(writer, to, &options, err);
    if (status == EDDY_OK)
        *out = writer;
    else
        eddy_writer_release(writer);
    return status;
}

eddy_status eddy_writer_open(eddy_writer **out, eddy_context *context, const char *path,
                             const eddy_dtype *dtype, const eddy_writer_options *options,
                             eddy_error *err) {
    return eddy_writer_start(out, context, (eddy_destination){.path = path}, dtype, options, err);
}

eddy_status eddy_writer_open_sink(eddy_writer **out, eddy_context *context, eddy_byte_sink *sink,
                                  void *user, const eddy_dtype *dtype,
                                  const eddy_writer_options *options, eddy_error *err) {
    return eddy_writer_start(out, context, (eddy_destination){.sink = sink, .user = user}, dtype,
                             options, err);
}

// After a fork the file is still the parent's, and the rest may be in any state.
void eddy_writer_release(eddy_writer *writer) {
    if (writer == NULL || eddy_chunk_queue_is_orphaned(writer->queue))
        return;
    eddy_watch_stop(&writer->watch);
    eddy_chunk_queue_stop(writer->queue);
    eddy_watch_release(&writer->watch);
    eddy_column_tree_release(&writer->tree);
    eddy_container_writer_free(writer->target.container);
    eddy_dtype_release(writer->dtype);
    eddy_arena_reset(&writer->schema_arena);
    eddy_arena arena = writer->arena;
    eddy_arena_reset(&arena);
    eddy_context_release(arena.context);
}

eddy_status eddy_writer_expect_open(const eddy_writer *writer, eddy_error *err) {
    if (writer->state == EDDY_WRITER_FINISHED)
        return eddy_fail(err, EDDY_EINVAL, "the file is already finished");
    if (writer->state == EDDY_WRITER_FAILED)
        return eddy_fail(err, EDDY_EINVAL, "the writer has failed, and can only be released");
    if (eddy_chunk_queue_is_orphaned(writer->queue))
        return eddy_fail(err, EDDY_EINVAL, "a write on several threads cannot go on after a fork");
    return EDDY_OK;
}

// For the status of a call on the queue.
static eddy_status blame_culprit(eddy_writer *writer, eddy_status status, eddy_error *err) {
    const eddy_column *culprit = status != EDDY_OK ? eddy_chunk_queue_culprit(writer->queue) : NULL;
    if (culprit != NULL)
        eddy_tree_node_blame(writer->tree.nodes[culprit - writer->tree.columns], err);
    return status;
}

static eddy_status push(eddy_writer *writer, size_t column, bool is_last, eddy_error *err) {
    EDDY_TRY(eddy_poll(writer->arena.context, err));
    eddy_status status =
        eddy_chunk_queue_push(writer->queue, &writer->tree.columns[column], is_last, err);
    eddy_pool_trim(writer->arena.context, writer->settings.idle_bytes);
    return blame_culprit(writer, status, err);
}

static eddy_status fill(eddy_writer *writer, size_t column, eddy_error *err) {
    eddy_status status = eddy_stage_fill(&writer->tree.columns[column].stage,
                                         writer->arrays[column], &writer->staged[column], err);
    if (status != EDDY_OK)
        eddy_tree_node_blame(writer->tree.nodes[column], err);
    eddy_pool_trim(writer->arena.context, writer->settings.idle_bytes);
    return status;
}

// `staged` rows of the batch at hand are in every column.
static eddy_progress progress_of(const eddy_writer *writer, uint64_t staged) {
    return (eddy_progress){.rows_done = writer->rows_taken + staged,
                           .bytes = eddy_writer_byte_count(writer)};
}

// Chunks go into the file by the row at which they end, and then by column. That order is the same
// however the rows are divided into batches.
static eddy_status append_columns(eddy_writer *writer, eddy_error *err) {
    const eddy_column *columns = writer->tree.columns;
    memset(writer->staged, 0, writer->tree.count * sizeof *writer->staged);
    for (uint64_t end = 0; end != UINT64_MAX;) {
        uint64_t next_end = UINT64_MAX;
        for (size_t i = 0; i < writer->tree.count; i++) {
            if (writer->staged[i] == end && columns[i].stage.is_full)
                EDDY_TRY(push(writer, i, false, err));
            if (writer->staged[i] == end)
                EDDY_TRY(fill(writer, i, err));
            if (columns[i].stage.is_full)
                next_end = EDDY_MIN(next_end, writer->staged[i]);
        }
        eddy_reporter_update(&writer->reporter, progress_of(writer, end));
        end = next_end;
    }
    return EDDY_OK;
}

static eddy_status append(eddy_writer *writer, const eddy_array *batch, unsigned depth,
                          eddy_error *err) {
    if (batch->length == 0)
        return EDDY_OK;
    if (batch->encoding == &eddy_encoding_chunked && batch->validity == NULL &&
        depth < MOST_CHUNKED_DEPTH) {
        for (size_t i = 0; i < batch->child_count; i++)
            EDDY_TRY(append(writer, batch->children[i], depth + 1, err));
        return EDDY_OK;
    }
    EDDY_TRY(eddy_poll(writer->arena.context, err));
    eddy_status status = eddy_column_tree_split(writer->arrays, &writer->tree, batch, err);
    if (status == EDDY_OK)
        status = append_columns(writer, err);
    for (size_t i = 0; i < writer->tree.count; i++) {
        eddy_array_release(writer->arrays[i]);
        writer->arrays[i] = NULL;
    }
    writer->rows_taken += batch->length;
    return status;
}

eddy_status eddy_writer_take_rows(eddy_writer *writer, const eddy_array *batch, eddy_error *err) {
    EDDY_TRY(eddy_column_tree_check(&writer->tree, batch->dtype, err));
    writer->state = EDDY_WRITER_FAILED;
    if (batch->length > EDDY_MAX_ROWS - writer->row_count)
        return eddy_fail(err, EDDY_ELIMIT, "a file holds at most 2^62 rows");
    eddy_watch *outer = eddy_watch_enter(&writer->watch);
    eddy_status status = append(writer, batch, 0, err);
    eddy_watch_enter(outer);
    EDDY_TRY(status);
    eddy_reporter_update(&writer->reporter, progress_of(writer, 0));
    writer->row_count += batch->length;
    writer->state = EDDY_WRITER_OPEN;
    return EDDY_OK;
}

eddy_status eddy_writer_append(eddy_writer *writer, const eddy_array *batch, eddy_error *err) {
    EDDY_TRY(eddy_writer_expect_open(writer, err));
    // A dtype cannot tell whether values keep to the schema, as to a fixed size.
    if (writer->schema != NULL)
        return eddy_fail(err, EDDY_ETYPE, "a writer with an Arrow schema takes Arrow batches");
    return eddy_writer_take_rows(writer, batch, err);
}

static eddy_status record_schema(eddy_writer *writer, eddy_error *err) {
    eddy_bytes record;
    EDDY_TRY(eddy_record_write(&record, &writer->schema_arena, writer->schema, writer->dtype, err));
    if (record.size == 0)
        return EDDY_OK;
    return eddy_container_add_metadata(writer->target.container, eddy_bytes_of(EDDY_RECORD_KEY),
                                       record, err);
}

static eddy_status finish(eddy_writer *writer, eddy_error *err) {
    if (writer->schema != NULL)
        EDDY_TRY(record_schema(writer, err));
    for (size_t i = 0; i < writer->tree.count; i++)
        EDDY_TRY(push(writer, i, true, err));
    EDDY_TRY(blame_culprit(writer, eddy_chunk_queue_drain(writer->queue, err), err));
    EDDY_TRY(eddy_poll(writer->arena.context, err));
    return eddy_column_tree_finish(&writer->tree, &writer->target, writer->row_count, err);
}

eddy_status eddy_writer_finish(eddy_writer *writer, eddy_error *err) {
    EDDY_TRY(eddy_writer_expect_open(writer, err));
    writer->state = EDDY_WRITER_FAILED;
    eddy_watch *outer = eddy_watch_enter(&writer->watch);
    eddy_status status = finish(writer, err);
    eddy_watch_enter(outer);
    EDDY_TRY(status);
    writer->state = EDDY_WRITER_FINISHED;
    eddy_reporter_finish(&writer->reporter, progress_of(writer, 0));
    return EDDY_OK;
}

const eddy_dtype *eddy_writer_dtype(const eddy_writer *writer) {
    return writer->dtype;
}

uint64_t eddy_writer_row_count(const eddy_writer *writer) {
    return writer->row_count;
}

uint64_t eddy_writer_byte_count(const eddy_writer *writer) {
    return eddy_container_writer_size(writer->target.container);
}

eddy_status eddy_writer_statistics(eddy_statistics *out, const eddy_writer *writer,
                                   const size_t *path, size_t depth, eddy_error *err) {
    *out = (eddy_statistics){0};
    if (writer->state != EDDY_WRITER_FINISHED)
        return eddy_fail(err, EDDY_EINVAL, "statistics are known only once the file is finished");
    const eddy_tree_node *node = &writer->tree.root;
    const eddy_dtype *dtype = writer->dtype;
    // A root that is not a table is read as one column.
    bool is_table = dtype->kind == EDDY_KIND_STRUCT;
    if (depth == 0 || (!is_table && path[0] != 0))
        return eddy_fail(err, EDDY_EINDEX, "the path does not lead to a column");
    for (size_t i = !is_table; i < depth; i++) {
        if (dtype->storage->kind != EDDY_KIND_STRUCT || path[i] >= dtype->storage->field_count)
            return eddy_fail(err, EDDY_EINDEX, "there is no field %zu in %s", path[i],
                             eddy_dtype_describe(dtype).text);
        dtype = dtype->storage->fields[path[i]].dtype;
        node = node != NULL && node->is_split ? &node->fields[path[i]] : NULL;
    }
    return node != NULL ? eddy_tree_node_statistics(out, writer->arena.context, node, err)
                        : EDDY_OK;
}
