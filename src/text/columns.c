// Setting up columns for a dtype, and binding them to batches.
#include "text/columns.h"

#include "engine/run.h"
#include "text/names.h"

static void free_zone(void *zone) {
    eddy_time_zone_free(zone);
}

static eddy_status open_zone(eddy_text_column *column, eddy_arena *arena, eddy_error *err) {
    // Without the zone the same instants show in UTC, which is better than no rows.
    eddy_status status =
        eddy_time_zone_open(&column->zone, arena->context, column->dtype->zone, NULL);
    if (status == EDDY_ENOMEM)
        return eddy_fail_memory(err);
    return eddy_arena_defer(arena, free_zone, column->zone, err);
}

static eddy_status make_key(eddy_bytes *out, eddy_text_table *table, eddy_bytes name,
                            eddy_error *err) {
    eddy_output *output = &table->output;
    EDDY_TRY(eddy_output_word(output, ",", err));
    EDDY_TRY(eddy_output_json_string(output, name, err));
    EDDY_TRY(eddy_output_word(output, ":", err));
    uint8_t *key = eddy_arena_allocate(&table->arena, output->size);
    if (key == NULL)
        return eddy_fail_memory(err);
    memcpy(key, output->room.data, output->size);
    *out = (eddy_bytes){key, output->size};
    output->size = 0;
    return EDDY_OK;
}

// Readers of JSON drop or refuse a repeated key.
static eddy_status distinct_names(eddy_bytes **out, const eddy_dtype *dtype, eddy_arena *arena,
                                  eddy_error *err) {
    eddy_bytes *names = *out = eddy_arena_zeroed(arena, dtype->field_count, sizeof *names);
    if (names == NULL)
        return eddy_fail_memory(err);
    eddy_name_set set;
    EDDY_TRY(eddy_name_set_start(&set, names, dtype->field_count, arena, err));
    for (size_t i = 0; i < dtype->field_count; i++) {
        names[i] = dtype->fields[i].name;
        eddy_name_set_reserve(&set, i);
    }
    for (size_t i = 0; i < dtype->field_count; i++)
        EDDY_TRY(eddy_name_set_claim(&set, i, arena, err));
    return EDDY_OK;
}

static eddy_status make_keys(eddy_text_column *column, eddy_text_table *table, eddy_error *err) {
    eddy_arena scratch = {.context = table->arena.context};
    eddy_bytes *names = NULL;
    eddy_status status = distinct_names(&names, column->dtype->storage, &scratch, err);
    for (size_t i = 0; i < column->child_count && status == EDDY_OK; i++)
        status = make_key(&column->children[i].key, table, names[i], err);
    eddy_arena_reset(&scratch);
    return status;
}

static const eddy_dtype *child_dtype(const eddy_dtype *storage, size_t index) {
    if (storage->kind == EDDY_KIND_UNION)
        return index == 0 ? eddy_dtype_primitive(EDDY_U8, true) : storage->fields[index - 1].dtype;
    return storage->element != NULL ? storage->element : storage->fields[index].dtype;
}

static eddy_status make_column(eddy_text_column *column, eddy_text_table *table,
                               const eddy_dtype *dtype, eddy_error *err) {
    // An unknown extension shows as what it wraps, which may be a known one.
    while (dtype->kind == EDDY_KIND_EXTENSION && dtype->element->kind == EDDY_KIND_EXTENSION)
        dtype = dtype->element;
    column->dtype = dtype;
    if (dtype->zone.size > 0)
        return open_zone(column, &table->arena, err);
    const eddy_dtype *storage = dtype->storage;
    size_t count =
        storage->element != NULL ? 1 : storage->field_count + (storage->kind == EDDY_KIND_UNION);
    if (count == 0)
        return EDDY_OK;
    column->children = eddy_arena_zeroed(&table->arena, count, sizeof *column->children);
    if (column->children == NULL)
        return eddy_fail_memory(err);
    column->child_count = count;
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(make_column(&column->children[i], table, child_dtype(storage, i), err));
    return storage->kind == EDDY_KIND_STRUCT ? make_keys(column, table, err) : EDDY_OK;
}

eddy_status eddy_text_check_table(const eddy_dtype *dtype, eddy_error *err) {
    if (dtype->kind != EDDY_KIND_STRUCT || dtype->is_nullable)
        return eddy_fail(err, EDDY_ETYPE, "a table is a non-nullable struct, not %s",
                         eddy_dtype_describe(dtype).text);
    return EDDY_OK;
}

eddy_status eddy_text_check_batch(const eddy_array *batch, const eddy_dtype *dtype,
                                  eddy_error *err) {
    if (!eddy_dtype_equal(batch->dtype, dtype))
        return eddy_fail(err, EDDY_ETYPE, "a batch is a %s, but its table is a %s",
                         eddy_dtype_describe(batch->dtype).text, eddy_dtype_describe(dtype).text);
    return EDDY_OK;
}

eddy_status eddy_text_table_start(eddy_text_table *table, eddy_context *context,
                                  const eddy_dtype *dtype, eddy_error *err) {
    *table = (eddy_text_table){
        .arena = {.context = context},
        .reader = eddy_reader_start(context),
        .binding = {.reader = &table->reader, .arena = {.context = context}},
        .output = {.context = context},
    };
    EDDY_TRY(eddy_text_check_table(dtype, err));
    return make_column(&table->root, table, eddy_dtype_retain(dtype), err);
}

void eddy_text_table_finish(eddy_text_table *table) {
    eddy_text_table_unbind(table);
    eddy_reader_finish(&table->reader);
    eddy_arena_reset(&table->arena);
    eddy_buffer_release(&table->output.room);
    eddy_dtype_release(table->root.dtype);
}

// In every plain nested array, the first children are those that the column has.
static eddy_status bind_children(eddy_text_column *column, const eddy_array *plain,
                                 eddy_binding *binding, eddy_error *err) {
    for (size_t i = 0; i < column->child_count; i++) {
        eddy_text_column *child = &column->children[i];
        child->block.count = 0;
        EDDY_TRY(eddy_cursor_open(&child->cursor, plain->children[i], binding, err));
        child->array = plain->children[i];
        EDDY_TRY(bind_children(child, child->array, binding, err));
    }
    return EDDY_OK;
}

eddy_status eddy_text_table_bind(eddy_text_table *table, const eddy_array *batch, eddy_error *err) {
    eddy_text_table_unbind(table);
    EDDY_TRY(eddy_text_check_batch(batch, table->root.dtype, err));
    eddy_array *plain;
    EDDY_TRY(eddy_array_compute(&plain, batch, EDDY_STRINGS_DEFAULT, err));
    EDDY_TRY(eddy_array_tie(&table->binding.arena, plain, err));
    EDDY_TRY(eddy_array_tie(&table->binding.arena, eddy_array_retain(batch), err));
    EDDY_TRY(bind_children(&table->root, plain, &table->binding, err));
    table->batch = batch;
    return EDDY_OK;
}

void eddy_text_table_unbind(eddy_text_table *table) {
    eddy_arena_reset(&table->binding.arena);
    table->batch = NULL;
}

eddy_status eddy_text_column_load(eddy_text_column *column, uint64_t row, eddy_error *err) {
    column->start = row - row % EDDY_BLOCK;
    eddy_rows rows = {.start = column->start,
                      .count = EDDY_MIN(column->array->length - column->start, EDDY_BLOCK)};
    eddy_status status = eddy_cursor_read(&column->block, column->cursor, &rows, err);
    if (status != EDDY_OK)
        column->block.count = 0;
    return status;
}
