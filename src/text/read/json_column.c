#include "text/read/json_column.h"

#include <inttypes.h>

#include "base/bitmap.h"
#include "encodings/plain.h"

eddy_status eddy_json_column_pad(eddy_json_column *column, size_t count,
                                 const eddy_json_rows *rows) {
    eddy_json_cells *cells = &column->cells;
    if (count >= cells->capacity) {
        size_t capacity = EDDY_MAX(count + 1, 4 * cells->count);
        eddy_cell *items = eddy_arena_allocate(rows->chunk->arena, capacity * sizeof *items);
        if (items == NULL)
            return eddy_fail_memory(rows->err);
        eddy_copy(items, cells->items, cells->count * sizeof *items);
        cells->items = items;
        cells->capacity = capacity;
    }
    memset(cells->items + cells->count, 0, (count - cells->count) * sizeof *cells->items);
    cells->count = count;
    return EDDY_OK;
}

eddy_status eddy_json_column_misfit(const eddy_json_column *column, size_t position,
                                    const eddy_json_rows *rows) {
    bool is_given = column->shape->is_given;
    rows->chunk->is_misfit = !is_given;
    return eddy_fail_corrupt(
        rows->err, "line %" PRIu64 ": `%s` does not fit \"%.*s\", whose type %s %s",
        eddy_text_chunk_line(rows->job, rows->chunk, position),
        eddy_json_excerpt_of(rows->reader.text, position).text, EDDY_BYTES_ARGS(column->name),
        is_given ? "--column-type gives as" : "was taken to be",
        eddy_dtype_describe(column->shape->dtype).text);
}

static eddy_status make(eddy_array **out, const eddy_array_parts *parts,
                        const eddy_json_rows *rows) {
    EDDY_TRY(eddy_array_make(out, rows->job->context, parts, rows->err));
    return eddy_array_tie(rows->chunk->arena, *out, rows->err);
}

// Makes an array of the one buffer, and releases that.
static eddy_status make_from_buffer(eddy_array **out, eddy_array_parts parts, eddy_buffer buffer,
                                    const eddy_json_rows *rows) {
    parts.buffers = &buffer;
    parts.buffer_count = 1;
    parts.is_checked = true;
    eddy_status status = make(out, &parts, rows);
    eddy_buffer_release(&buffer);
    return status;
}

// Gives NULL if no cell is null.
static eddy_status make_validity(eddy_array **out, const eddy_json_cells *cells,
                                 const eddy_json_rows *rows) {
    *out = NULL;
    size_t first_null = 0;
    while (first_null < cells->count && cells->items[first_null].is_quoted)
        first_null++;
    if (first_null == cells->count)
        return EDDY_OK;
    eddy_buffer bits;
    EDDY_TRY(eddy_buffer_new_items(&bits, rows->job->context, eddy_words_for(cells->count),
                                   sizeof(uint64_t), rows->err));
    memset(bits.data, 0, bits.size);
    for (size_t i = 0; i < cells->count; i++)
        bits.data[i / 8] |= (uint8_t)(cells->items[i].is_quoted << (i % 8));
    const eddy_bool_state state = {0};
    eddy_array_parts parts = {.encoding = &eddy_encoding_bool,
                              .dtype = eddy_dtype_bool(false),
                              .length = cells->count,
                              .state = &state,
                              .state_size = sizeof state};
    return make_from_buffer(out, parts, bits, rows);
}

static eddy_status make_offsets(eddy_array **out, size_t *total, const eddy_json_cells *cells,
                                const eddy_json_rows *rows) {
    eddy_buffer buffer;
    EDDY_TRY(eddy_buffer_new_items(&buffer, rows->job->context, cells->count + 1, sizeof(int32_t),
                                   rows->err));
    int32_t *offsets = (int32_t *)buffer.data;
    offsets[0] = 0;
    for (size_t i = 0; i < cells->count; i++)
        offsets[i + 1] = offsets[i] + (int32_t)cells->items[i].size;
    *total = (size_t)offsets[cells->count];
    eddy_array_parts parts = {.encoding = &eddy_encoding_primitive,
                              .dtype = eddy_dtype_primitive(EDDY_I32, false),
                              .length = cells->count + 1};
    return make_from_buffer(out, parts, buffer, rows);
}

// Copies the cells to a buffer of their own, without escapes and white space. The chunk stays as
// it is, since messages count its lines.
static eddy_status rewrite(eddy_buffer *text, const eddy_cell **out, const eddy_json_cells *cells,
                           const eddy_json_rows *rows) {
    size_t most = 0;
    for (size_t i = 0; i < cells->count; i++)
        most += (size_t)cells->items[i].size * (cells->items[i].is_quoted ? 1 : 2);
    eddy_cell *copies = eddy_arena_allocate(rows->chunk->arena, cells->count * sizeof *copies);
    if (copies == NULL)
        return eddy_fail_memory(rows->err);
    EDDY_TRY(eddy_buffer_new(text, rows->job->context, most, rows->err));
    text->size = 0;
    for (size_t i = 0; i < cells->count; i++) {
        eddy_cell cell = cells->items[i];
        eddy_bytes written = eddy_cell_bytes(rows->chunk->text.data, cell);
        uint8_t *to = text->data + text->size;
        size_t size =
            cell.is_quoted ? eddy_json_unescape(to, written) : eddy_json_compact(to, written);
        copies[i] = (eddy_cell){(uint32_t)text->size, size & INT32_MAX, cell.is_quoted};
        text->size += size;
    }
    *out = copies;
    return EDDY_OK;
}

static eddy_status finish_leaf(eddy_array **out, const eddy_json_column *column,
                               const eddy_json_rows *rows) {
    const eddy_json_shape *shape = column->shape;
    const eddy_dtype *dtype = shape->dtype;
    bool is_text = dtype->storage->kind == EDDY_KIND_UTF8;
    // Only so can it read integers above the signed ones.
    bool is_u64 = dtype->lane == EDDY_LANE_U64;
    eddy_column_form form = {.dtype = is_text ? eddy_dtype_utf8(true) : dtype,
                             .has_no_codes = true,
                             .is_given = shape->is_given || is_u64};
    const eddy_cell *cells = column->cells.items;
    eddy_buffer rewritten = {0};
    if (column->needs_rewriting)
        EDDY_TRY(rewrite(&rewritten, &cells, &column->cells, rows));
    size_t misfit;
    eddy_status status =
        eddy_column_from_cells(out, &misfit, rows->job->context, &form,
                               column->needs_rewriting ? rewritten : rows->chunk->text, cells,
                               column->cells.count, rows->err);
    eddy_buffer_release(&rewritten);
    EDDY_TRY(status);
    if (*out == NULL) {
        eddy_cell cell = column->cells.items[misfit];
        return eddy_json_column_misfit(column, cell.offset - cell.is_quoted, rows);
    }
    EDDY_TRY(eddy_array_tie(rows->chunk->arena, *out, rows->err));
    if (form.dtype == dtype)
        return EDDY_OK;
    eddy_array_parts parts = eddy_array_parts_of(*out);
    parts.dtype = dtype;
    return make(out, &parts, rows);
}

// A struct of the column's children.
static eddy_status finish_fields(eddy_array **out, eddy_json_column *column,
                                 const eddy_dtype *dtype, size_t length, const eddy_array *validity,
                                 const eddy_json_rows *rows) {
    eddy_array **fields = (eddy_array **)eddy_arena_zeroed(rows->chunk->arena, dtype->field_count,
                                                           sizeof(eddy_array *));
    if (fields == NULL)
        return eddy_fail_memory(rows->err);
    for (size_t i = 0; i < dtype->field_count; i++)
        EDDY_TRY(eddy_json_column_finish(&fields[i], &column->children[i], length, rows));
    eddy_array_parts parts = {.encoding = &eddy_encoding_struct,
                              .dtype = dtype,
                              .length = length,
                              .children = fields,
                              .child_count = dtype->field_count,
                              .validity = validity,
                              .is_checked = true};
    return make(out, &parts, rows);
}

static eddy_status finish_list(eddy_array **out, eddy_json_column *column,
                               const eddy_array *validity, const eddy_json_rows *rows) {
    const eddy_dtype *dtype = column->shape->dtype;
    eddy_array *children[2] = {0};
    eddy_array_parts parts = {.encoding = &eddy_encoding_list,
                              .dtype = dtype,
                              .length = column->cells.count,
                              .children = children,
                              .child_count = 2,
                              .validity = validity,
                              .is_checked = true};
    size_t total = column->cells.count * dtype->list_size;
    if (dtype->kind == EDDY_KIND_FIXED_SIZE_LIST) {
        parts.encoding = &eddy_encoding_fixed_size_list;
        parts.child_count = 1;
    } else {
        EDDY_TRY(make_offsets(&children[1], &total, &column->cells, rows));
    }
    if (dtype->kind == EDDY_KIND_MAP) {
        parts.encoding = &eddy_encoding_map;
        EDDY_TRY(finish_fields(&children[0], column, dtype->element, total, NULL, rows));
    } else {
        EDDY_TRY(eddy_json_column_finish(&children[0], column->children, total, rows));
    }
    return make(out, &parts, rows);
}

eddy_status eddy_json_column_finish(eddy_array **out, eddy_json_column *column, size_t length,
                                    const eddy_json_rows *rows) {
    const eddy_json_shape *shape = column->shape;
    EDDY_TRY(eddy_json_column_pad(column, length, rows));
    if (shape->role < EDDY_ROLE_LIST)
        return finish_leaf(out, column, rows);
    eddy_array *validity = NULL;
    if (shape->dtype->is_nullable)
        EDDY_TRY(make_validity(&validity, &column->cells, rows));
    if (shape->role == EDDY_ROLE_STRUCT)
        return finish_fields(out, column, shape->dtype, length, validity, rows);
    return finish_list(out, column, validity, rows);
}
