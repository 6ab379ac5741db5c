// `eddy inspect --json`.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "inspect.h"

static const char *json_bool(bool value) {
    return value ? "true" : "false";
}

static void append_number(eddy_cli_text *out, const char *key, bool is_known, uint64_t value) {
    if (is_known)
        eddy_cli_append_format(out, ",\"%s\":%" PRIu64, key, value);
    else
        eddy_cli_append_format(out, ",\"%s\":null", key);
}

// Takes the line of a row with one member, and keeps the member.
static int take_member(void *user, const void *line, size_t size) {
    eddy_cli_append(user, (const char *)line + 1, size - strlen("{}\n"));
    return 0;
}

// The value has the form that `eddy query --format jsonl` gives it.
static eddy_status write_member(eddy_cli_text *out, eddy_context *context, const char *key,
                                const eddy_scalar *value) {
    eddy_text_writer_options options = {.struct_size = sizeof options,
                                        .format = EDDY_TEXT_JSON_LINES};
    eddy_bytes name = eddy_bytes_of(key);
    eddy_array *cell = NULL;
    eddy_array *row = NULL;
    eddy_text_writer *writer = NULL;
    eddy_status status = eddy_array_constant(&cell, value, 1, NULL);
    if (status == EDDY_OK)
        status = eddy_array_pack(&row, context, &name, &cell, 1, 1, NULL);
    if (status == EDDY_OK)
        status = eddy_text_writer_new(&writer, context, take_member, out, eddy_array_dtype(row),
                                      &options, NULL);
    if (status == EDDY_OK)
        status = eddy_text_writer_append(writer, row, NULL);
    if (status == EDDY_OK)
        status = eddy_text_writer_finish(writer, NULL);
    eddy_text_writer_release(writer);
    eddy_array_release(row);
    eddy_array_release(cell);
    return status;
}

static void append_bound(eddy_cli_text *out, eddy_context *context, const char *key,
                         const eddy_scalar *value, bool is_exact) {
    eddy_cli_append_format(out, ",");
    size_t start = out->size;
    eddy_status status = value != NULL ? write_member(out, context, key, value) : EDDY_OK;
    out->is_short |= status == EDDY_ENOMEM;
    bool is_written = value != NULL && status == EDDY_OK;
    if (!is_written) {
        out->size = start;
        eddy_cli_append_format(out, "\"%s\":null", key);
    }
    eddy_cli_append_format(out, ",\"%s_exact\":%s", key, json_bool(is_written && is_exact));
}

static void append_nodes(eddy_cli_text *out, const eddy_storage_node *node) {
    eddy_cli_append_format(out, "[");
    for (; node != NULL; node = node->next_sibling) {
        eddy_cli_append_format(out, "{\"id\":");
        eddy_cli_append_json(out, node->id);
        eddy_cli_append_format(
            out, ",\"kind\":\"%s\",\"role\":", node->is_layout ? "layout" : "encoding");
        eddy_cli_append_json(out, node->role);
        eddy_cli_append_format(out, ",\"known\":%s", json_bool(node->is_known));
        append_number(out, "count", true, node->count);
        append_number(out, "size", true, node->size);
        eddy_cli_append_format(out, ",\"children\":");
        append_nodes(out, node->first_child);
        eddy_cli_append_format(out, "}%s", node->next_sibling != NULL ? "," : "");
    }
    eddy_cli_append_format(out, "]");
}

static void append_column(eddy_cli_text *out, const eddy_cli_inspection *inspection, size_t index) {
    eddy_field field = eddy_dtype_field(eddy_file_dtype(inspection->file), index);
    const eddy_column_report *column = inspection->columns[index];
    const eddy_statistics *statistics = column->statistics;
    eddy_cli_append_format(out, "{\"name\":");
    eddy_cli_append_json(out, field.name);
    eddy_cli_append_format(out, ",\"type\":");
    eddy_cli_text type = eddy_cli_dtype_text(field.dtype);
    eddy_cli_append_json(out, (eddy_bytes){type.data, type.size});
    out->is_short |= type.is_short;
    free(type.data);
    eddy_cli_append_format(out, ",\"nullable\":%s", json_bool(eddy_dtype_is_nullable(field.dtype)));

    append_number(out, "size", true, column->size);
    eddy_cli_append_format(out, ",\"share\":%.6g", eddy_cli_share(inspection, index));
    append_number(out, "plain_size", column->has_plain_size, column->plain_size);
    if (eddy_cli_ratio(column) > 0)
        eddy_cli_append_format(out, ",\"ratio\":%.6g", eddy_cli_ratio(column));
    else
        eddy_cli_append_format(out, ",\"ratio\":null");
    append_number(out, "null_count", statistics->has_null_count, statistics->null_count);
    append_number(out, "nan_count", statistics->has_nan_count, statistics->nan_count);
    append_bound(out, inspection->context, "min", statistics->min, statistics->is_min_exact);
    append_bound(out, inspection->context, "max", statistics->max, statistics->is_max_exact);
    eddy_cli_append_format(out, ",\"problem\":");
    if (column->problem != NULL)
        eddy_cli_append_json(out, eddy_bytes_of(column->problem));
    else
        eddy_cli_append_format(out, "null");
    eddy_cli_append_format(out, ",\"storage\":");
    append_nodes(out, column->storage);
    eddy_cli_append_format(out, "}");
}

void eddy_cli_inspection_json(eddy_cli_text *out, const eddy_cli_inspection *inspection) {
    eddy_cli_append_format(out, "{\"path\":");
    eddy_cli_append_json(out, eddy_bytes_of(inspection->path));
    append_number(out, "rows", true, eddy_file_row_count(inspection->file));
    append_number(out, "size", true, eddy_file_size(inspection->file));
    eddy_cli_append_format(out, ",\"columns\":[");
    for (size_t i = 0; i < inspection->column_count; i++) {
        eddy_cli_append_format(out, "%s\n", i > 0 ? "," : "");
        append_column(out, inspection, i);
    }
    eddy_cli_append_format(out, "\n]}\n");
}
