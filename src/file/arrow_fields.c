#include "file/arrow_fields.h"

#include "arrow/export.h"
#include "arrow/record.h"
#include "arrow/restore.h"
#include "engine/run.h"
#include "file/scan/worker.h"

static eddy_status read_record(eddy_record *out, eddy_arena *arena, const eddy_container *container,
                               eddy_error *err) {
    eddy_buffer bytes;
    EDDY_TRY(eddy_container_metadata(&bytes, container, eddy_bytes_of(EDDY_RECORD_KEY), err));
    if (bytes.memory == NULL)
        return EDDY_OK;
    EDDY_TRY(eddy_buffer_tie(arena, bytes, err));
    eddy_status status = eddy_record_read(out, arena, eddy_buffer_bytes(bytes),
                                          eddy_container_column_count(container), err);
    if (status != EDDY_OK)
        eddy_error_context(err, "%s", container->source->name);
    return status;
}

// What container `which` records of a column of the table, or NULL if it lacks the column.
static const eddy_record_column *column_in(const eddy_file *file, const eddy_record *records,
                                           size_t which, size_t column) {
    static const eddy_record_column NOTHING = {0};
    size_t source = file->sources[which] != NULL ? file->sources[which][column] : column;
    if (source == SIZE_MAX)
        return NULL;
    return records[which].columns != NULL ? &records[which].columns[source] : &NOTHING;
}

// Where files differ, the first one's field is kept only if the dtype's own would lose the type.
static eddy_status find_field(eddy_output *output, eddy_query *query, const eddy_record *records,
                              eddy_strings asked, eddy_error *err) {
    const eddy_file *file = query->file;
    const eddy_dtype *dtype = output->item.dtype;
    const eddy_record_column *first = NULL;
    size_t first_file = 0;
    struct ArrowSchema *field = NULL;
    bool do_agree = true;
    for (size_t i = 0; i < file->container_count; i++) {
        const eddy_record_column *column = column_in(file, records, i, output->item.column - 1);
        if (column == NULL)
            continue;
        bool is_same = first != NULL && eddy_bytes_equal(column->field, first->field);
        struct ArrowSchema *own = is_same ? field : NULL;
        if (!is_same && column->field.size > 0)
            EDDY_TRY(eddy_record_field(&own, &query->arena, column, dtype, asked, err));
        if (own != NULL)
            EDDY_TRY(eddy_record_add_values(own, &query->arena, column, dtype, err));
        if (first == NULL) {
            first = column;
            first_file = i;
            field = own;
        } else if (!is_same) {
            do_agree = false;
            if (!eddy_fields_mean_the_same(field, own))
                return eddy_fail(err, EDDY_ETYPE, "it has different Arrow types in %s and %s",
                                 file->containers[first_file]->source->name,
                                 file->containers[i]->source->name);
        }
    }
    if (do_agree || !eddy_fields_mean_the_same(field, NULL))
        output->field = field;
    return EDDY_OK;
}

eddy_status eddy_query_find_fields(eddy_query *query, eddy_error *err) {
    eddy_strings asked = query->options.strings;
    if (asked == EDDY_STRINGS_DEFAULT)
        query->options.strings = EDDY_STRINGS_PLAIN;
    const eddy_file *file = query->file;
    eddy_record *records = eddy_arena_zeroed(&query->arena, file->container_count, sizeof *records);
    if (records == NULL)
        return eddy_fail_memory(err);
    bool has_columns = false;
    bool has_metadata = true;
    for (size_t i = 0; i < file->container_count; i++) {
        EDDY_TRY(read_record(&records[i], &query->arena, file->containers[i], err));
        has_columns |= records[i].columns != NULL;
        has_metadata &= eddy_bytes_equal(records[i].metadata, records[0].metadata);
    }
    for (size_t i = 0; i < query->output_count; i++) {
        eddy_output *output = &query->outputs[i];
        size_t column = output->item.column;
        has_metadata &= column > 0;
        bool is_stored = column > 0 && column <= file->dtype->field_count;
        eddy_status status =
            has_columns && is_stored ? find_field(output, query, records, asked, err) : EDDY_OK;
        if (status != EDDY_OK) {
            eddy_error_context(err, "column \"%.*s\"", EDDY_BYTES_ARGS(output->item.name));
            return status;
        }
        output->strings =
            output->field != NULL ? eddy_arrow_best_strings(output->field) : query->options.strings;
        query->has_fields |= output->field != NULL;
    }
    if (has_metadata)
        query->metadata = records[0].metadata;
    return EDDY_OK;
}

static eddy_status with_child(eddy_array **out, eddy_arena *arena, const eddy_array *dictionary,
                              size_t index, eddy_array *child, eddy_error *err) {
    eddy_array *children[] = {dictionary->children[0], dictionary->children[1]};
    children[index] = child;
    eddy_array_parts parts = eddy_array_parts_of(dictionary);
    parts.children = children;
    parts.length = children[0]->length;
    EDDY_TRY(eddy_array_make(out, arena->context, &parts, err));
    return eddy_array_tie(arena, *out, err);
}

static eddy_status cut_column(eddy_array **column, eddy_arena *arena, const eddy_output *output,
                              eddy_row_range rows, eddy_error *err) {
    const eddy_array *whole = output->dictionary != NULL ? (*column)->children[0] : *column;
    eddy_array *slice = NULL;
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_array_slice(&slice, whole, rows.start, rows.stop, err));
    EDDY_TRY(eddy_array_tie(arena, slice, err));
    eddy_strings strings = output->field != NULL ? EDDY_STRINGS_VIEW : output->strings;
    EDDY_TRY(eddy_array_materialize(&plain, slice, strings, err));
    EDDY_TRY(eddy_array_tie(arena, plain, err));
    if (output->dictionary != NULL)
        return with_child(column, arena, *column, 0, plain, err);
    *column = plain;
    return EDDY_OK;
}

static eddy_status restore_column(eddy_array **column, eddy_arena *arena, const eddy_output *output,
                                  eddy_allowance *allowance, eddy_error *err) {
    eddy_array *values = output->dictionary != NULL ? (*column)->children[1] : *column;
    EDDY_TRY(eddy_allowance_spend(allowance, eddy_arrow_restored_size(values, output->field),
                                  "the strings of a batch", err));
    if (output->dictionary == NULL)
        return eddy_arrow_restore(column, arena, values, output->field, err);
    EDDY_TRY(eddy_arrow_restore(&values, arena, values, output->field, err));
    return with_child(column, arena, *column, 1, values, err);
}

static eddy_status restore_rows(eddy_array **out, const eddy_query *query, const eddy_array *batch,
                                eddy_row_range rows, eddy_error *err) {
    eddy_arena arena = {.context = batch->context};
    eddy_array **columns =
        (eddy_array **)eddy_arena_zeroed(&arena, query->output_count, sizeof(eddy_array *));
    eddy_allowance allowance = eddy_file_allowance(query->file);
    eddy_status status = columns != NULL ? EDDY_OK : eddy_fail_memory(err);
    for (size_t i = 0; i < query->output_count && status == EDDY_OK; i++) {
        const eddy_output *output = &query->outputs[i];
        columns[i] = batch->children[i];
        if (rows.stop - rows.start < batch->length)
            status = cut_column(&columns[i], &arena, output, rows, err);
        if (status == EDDY_OK && output->field != NULL)
            status = restore_column(&columns[i], &arena, output, &allowance, err);
        if (status != EDDY_OK)
            eddy_error_context(err, "column \"%.*s\"", EDDY_BYTES_ARGS(output->item.name));
    }
    if (status == EDDY_OK)
        status = eddy_batch_new(out, query, columns, rows.stop - rows.start, err);
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_batch_restore(eddy_array **out, const eddy_query *query, const eddy_array *batch,
                               eddy_error *err) {
    return restore_rows(out, query, batch, (eddy_row_range){0, batch->length}, err);
}

eddy_status eddy_batch_restore_part(eddy_array **out, const eddy_query *query,
                                    const eddy_array *batch, uint64_t start, uint64_t *most,
                                    eddy_error *err) {
    for (;; *most /= 2) {
        *most = EDDY_MIN(*most, batch->length - start);
        eddy_row_range rows = {start, start + *most};
        eddy_error failure;
        eddy_status status = restore_rows(out, query, batch, rows, &failure);
        if (status == EDDY_OK)
            return EDDY_OK;
        if (status != EDDY_ELIMIT || *most == 1)
            return eddy_fail(err, status, "%s", failure.message);
    }
}

eddy_status eddy_batch_export(struct ArrowArray *out, const eddy_query *query,
                              const eddy_array *batch, eddy_error *err) {
    EDDY_TRY(eddy_arrow_export_plain(out, batch, err));
    for (size_t i = 0; i < query->output_count && query->has_fields; i++) {
        const eddy_output *output = &query->outputs[i];
        struct ArrowArray *column = out->children[i];
        if (output->field != NULL)
            eddy_arrow_drop_offsets(output->dictionary ? column->dictionary : column,
                                    output->field);
    }
    return EDDY_OK;
}
