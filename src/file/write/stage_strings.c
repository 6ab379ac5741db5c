// Staging text and binary. Views point into the batch, until it ends with the chunk not yet full.
#include "engine/run.h"
#include "file/write/stage.h"

static uint64_t bytes_of_row(const eddy_view *views, const uint64_t *valid, size_t row) {
    return EDDY_STAGED_ROW_BYTES + (uint64_t)(eddy_bit_or_all(valid, row) ? views[row].size : 0);
}

// Cuts a flat block short after the row that fills the chunk, and gives the bytes of what is left.
static uint64_t measure(eddy_vector *block, const eddy_stage *stage) {
    const eddy_view *views = block->data;
    uint64_t bytes = block->count * EDDY_STAGED_ROW_BYTES;
    if (block->valid == NULL) {
        for (size_t i = 0; i < block->count; i++)
            bytes += views[i].size;
        if (eddy_stage_has_room(stage, bytes))
            return bytes;
    }
    size_t count = 0;
    for (bytes = 0; count < block->count && eddy_stage_has_room(stage, bytes); count++)
        bytes += bytes_of_row(views, block->valid, count);
    block->count = count;
    return bytes;
}

// A chunk will probably be as long as the one before it. The first is judged by its first rows, and
// may well end with the batch.
static eddy_status make_room(eddy_stage *stage, size_t count, uint64_t available, eddy_error *err) {
    eddy_chunk_rows *rows = &stage->rows;
    if (rows->count + count <= rows->builder.capacity)
        return EDDY_OK;
    uint64_t room = stage->last_count;
    if (rows->count > 0) {
        uint64_t fitting = stage->settings->chunk_bytes * rows->count / rows->bytes;
        room = EDDY_MAX(rows->count + available, 4 * rows->builder.capacity);
        room = EDDY_MIN(room, fitting + fitting / 8);
    }
    room = EDDY_MAX(room, rows->count + count);
    return eddy_chunk_rows_reserve(rows, EDDY_LANE_VIEW, EDDY_MIN(room, stage->most_rows), err);
}

static eddy_status read_blocks(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                               eddy_binding *binding, eddy_error *err) {
    eddy_builder *builder = &stage->rows.builder;
    eddy_cursor *cursor = NULL;
    EDDY_TRY(eddy_cursor_open(&cursor, array, binding, err));
    while (*row < array->length && !stage->is_full) {
        uint64_t available = array->length - *row;
        eddy_rows rows = {.start = *row, .count = eddy_stage_next_count(stage, available)};
        EDDY_TRY(make_room(stage, rows.count, available, err));
        eddy_builder_aim(builder, &rows);
        eddy_vector block;
        EDDY_TRY(eddy_cursor_read(&block, cursor, &rows, err));
        EDDY_TRY(eddy_builder_append(builder, &block, err));

        block.data = (const eddy_view *)builder->values.data + stage->rows.count;
        uint64_t bytes = measure(&block, stage);
        builder->count = stage->rows.count + block.count;
        eddy_stage_advance(stage, block.count, bytes);
        *row += block.count;
    }
    return EDDY_OK;
}

// Gives the size of the new rows' long strings, having emptied the views of nulls.
static size_t borrowed_bytes(eddy_stage *stage) {
    eddy_vector rows = eddy_builder_vector(&stage->rows.builder);
    eddy_view *views = (eddy_view *)stage->rows.builder.values.data;
    size_t bytes = 0;
    for (size_t i = stage->own_rows; i < rows.count; i++) {
        if (!eddy_bit_or_all(rows.valid, i))
            views[i] = (eddy_view){0};
        bytes += views[i].size > EDDY_INLINE_SIZE ? views[i].size : 0;
    }
    return bytes;
}

// Appends the new rows' long strings to `to`, which is to be heap entry `source`.
static void copy_strings(eddy_buffer *to, size_t source, eddy_stage *stage) {
    eddy_builder *builder = &stage->rows.builder;
    eddy_view *views = (eddy_view *)builder->values.data;
    for (size_t i = stage->own_rows; i < builder->count; i++) {
        if (views[i].size <= EDDY_INLINE_SIZE)
            continue;
        memcpy(to->data + to->size, eddy_view_bytes(&views[i], builder->heap).data, views[i].size);
        views[i].source = (uint32_t)source;
        views[i].offset = (uint32_t)to->size;
        to->size += views[i].size;
    }
}

// Otherwise a few waiting rows would keep all of a batch alive.
static eddy_status leave_batch(eddy_stage *stage, eddy_error *err) {
    eddy_builder *builder = &stage->rows.builder;
    size_t needed = borrowed_bytes(stage);
    eddy_buffer fresh = {0};
    if (needed > stage->own_room) {
        size_t usual = EDDY_MIN(stage->rows.bytes, stage->settings->chunk_bytes / 16);
        EDDY_TRY(eddy_buffer_new(&fresh, builder->context, EDDY_MAX(needed, usual), err));
        stage->own_room = fresh.size;
        fresh.size = 0;
        copy_strings(&fresh, stage->own_heap, stage);
    } else if (needed > 0) {
        copy_strings(&builder->heap[stage->own_heap - 1].bytes, stage->own_heap - 1, stage);
    }
    stage->own_room -= needed;
    while (builder->heap_count > stage->own_heap)
        eddy_buffer_release(&builder->heap[--builder->heap_count].bytes);
    if (fresh.data != NULL) // It takes the place of one that the strings came from.
        builder->heap[builder->heap_count++] = (eddy_heap_entry){.bytes = fresh};
    stage->own_heap = builder->heap_count;
    stage->own_rows = builder->count;
    return EDDY_OK;
}

eddy_status eddy_stage_strings(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                               eddy_error *err) {
    eddy_reader reader = eddy_reader_start(stage->settings->context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = reader.context}};
    eddy_status status = read_blocks(stage, array, row, &binding, err);
    eddy_arena_reset(&binding.arena);
    eddy_reader_finish(&reader);
    return status == EDDY_OK && !stage->is_full ? leave_batch(stage, err) : status;
}
