#include "file/write/stage.h"

#include "encodings/user/user.h"
#include "engine/run.h"
#include "file/scan/plan.h"
#include "file/write/bounds.h"

enum {
    // Larger chunks have less metadata, and smaller ones adapt better and stay in cache. Strings
    // get more, since each chunk of them stores a symbol table.
    FIXED_CHUNK_BYTES = 1 << 20,
    VARIABLE_CHUNK_BYTES = 2 << 20,
    USUAL_MOST_ROWS = 256 << 10,
    FIRST_STRIDE = 16,
    // A row's view is larger than its offset, which is nearer to what is stored.
    UNSTORED_ROW_BYTES = EDDY_STAGED_ROW_BYTES - sizeof(uint32_t)
};

void eddy_chunk_rows_release(eddy_chunk_rows *rows) {
    eddy_builder_release(&rows->builder);
    eddy_array_release(rows->rest);
    rows->rest = NULL;
    for (size_t i = 0; i < rows->pieces.count; i++)
        eddy_array_release(rows->pieces.items[i]);
    memset(&rows->pieces, 0, sizeof rows->pieces);
    eddy_arena_reset(&rows->arena);
}

eddy_status eddy_chunk_rows_reserve(eddy_chunk_rows *rows, eddy_lane lane, uint64_t count,
                                    eddy_error *err) {
    eddy_builder *builder = &rows->builder;
    if (count <= builder->capacity)
        return EDDY_OK;
    eddy_builder grown;
    EDDY_TRY(eddy_builder_init(&grown, rows->arena.context, lane, count, err));
    size_t bits_size = eddy_words_for(builder->count) * sizeof(uint64_t);
    eddy_copy(grown.values.data, builder->values.data,
              lane == EDDY_LANE_BIT ? bits_size : builder->count * eddy_lane_size(lane));
    eddy_copy(grown.valid.data, builder->valid.data, builder->has_nulls ? bits_size : 0);
    eddy_buffer_release(&builder->values);
    eddy_buffer_release(&builder->valid);
    builder->context = grown.context;
    builder->lane = lane;
    builder->capacity = count;
    builder->values = grown.values;
    builder->valid = grown.valid;
    return EDDY_OK;
}

eddy_status eddy_chunk_rows_read(eddy_chunk_rows *rows, const eddy_array *array, uint64_t start,
                                 uint64_t count, eddy_error *err) {
    eddy_reader reader = eddy_reader_start(rows->arena.context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = reader.context}};
    eddy_cursor *cursor = NULL;
    eddy_status status = eddy_cursor_open(&cursor, array, &binding, err);
    if (status == EDDY_OK)
        status = eddy_builder_append_range(&rows->builder, cursor, start, count, err);
    eddy_arena_reset(&binding.arena);
    eddy_reader_finish(&reader);
    return status;
}

// The most rows up to `rows` that keep the next chunk in step with zones, or else with blocks.
static uint64_t round_rows(uint64_t rows, uint64_t granule) {
    if (rows >= granule)
        return rows - rows % granule;
    return rows >= EDDY_BLOCK ? rows - rows % EDDY_BLOCK : EDDY_MAX(rows, 1);
}

static uint64_t choose_most_rows(const eddy_write_settings *settings, const eddy_dtype *dtype) {
    uint64_t wanted = settings->chunk_rows;
    if (wanted == 0) {
        bool is_fixed = dtype->lane < EDDY_LANE_VIEW;
        wanted = is_fixed ? FIXED_CHUNK_BYTES / eddy_lane_size(eddy_working_lane(dtype)) : SIZE_MAX;
        wanted = EDDY_MAX(EDDY_MIN(wanted, USUAL_MOST_ROWS), settings->granule);
        wanted = round_rows(wanted, settings->granule);
    }
    // The bounds of a chunk's zones take memory too, which matters if those are tiny.
    uint64_t allowed = settings->chunk_bytes / eddy_lane_size(dtype->lane);
    allowed = EDDY_MIN(allowed, settings->chunk_bytes / sizeof(eddy_bounds) * settings->zone_rows);
    return wanted <= allowed ? wanted : round_rows(allowed, settings->granule);
}

void eddy_stage_init(eddy_stage *out, const eddy_write_settings *settings,
                     const eddy_dtype *dtype) {
    *out = (eddy_stage){
        .settings = settings,
        .dtype = dtype,
        .most_rows = choose_most_rows(settings, dtype),
        .stride = FIRST_STRIDE,
        .rows = {.arena = {.context = settings->context}},
    };
}

size_t eddy_stage_next_count(const eddy_stage *stage, uint64_t available) {
    uint64_t end = stage->rows.start + stage->rows.count;
    uint64_t count = EDDY_MIN(available, stage->most_rows - stage->rows.count);
    return EDDY_MIN(EDDY_MIN(count, stage->stride), EDDY_BLOCK - end % EDDY_BLOCK);
}

// The nearer a chunk is to its limits, the less round a row it may end at.
static bool is_full(const eddy_stage *stage) {
    const eddy_write_settings *settings = stage->settings;
    const eddy_chunk_rows *rows = &stage->rows;
    uint64_t end = rows->start + rows->count;
    if (rows->count == stage->most_rows || rows->bytes >= settings->chunk_bytes)
        return true;
    if (end % EDDY_BLOCK != 0)
        return false;
    uint64_t row_bytes = rows->bytes / rows->count;
    if (!eddy_stage_has_room(stage, row_bytes * EDDY_BLOCK))
        return true;
    if (end % settings->granule != 0)
        return false;
    if (!eddy_stage_has_room(stage, row_bytes * settings->granule))
        return true;
    if (settings->chunk_rows > 0)
        return false;
    uint64_t size = rows->bytes - rows->count * UNSTORED_ROW_BYTES;
    bool ends_split = end % (EDDY_MAX_SPLIT_ROWS / 2) == 0;
    return rows->count + settings->granule > stage->most_rows ||
           size >= (ends_split ? VARIABLE_CHUNK_BYTES / 2 : VARIABLE_CHUNK_BYTES);
}

void eddy_stage_advance(eddy_stage *stage, size_t count, uint64_t bytes) {
    stage->rows.count += count;
    stage->rows.bytes += bytes;
    stage->is_full = is_full(stage);
    uint64_t fitting = stage->settings->chunk_bytes * count / bytes;
    stage->stride = EDDY_MAX(EDDY_MIN(EDDY_MIN(fitting, 8 * stage->stride), EDDY_BLOCK), 1);
}

static eddy_status stage_fixed(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                               eddy_error *err) {
    eddy_chunk_rows *rows = &stage->rows;
    eddy_lane lane = stage->dtype->lane;
    uint64_t start = *row;
    uint64_t count = EDDY_MIN(array->length - start, stage->most_rows - rows->count);
    *row += count;
    rows->count += count;
    rows->bytes = rows->count * eddy_lane_size(lane);
    stage->is_full = rows->count == stage->most_rows;
    if (stage->is_full) {
        rows->rest = eddy_array_retain(array);
        rows->rest_start = start;
        return EDDY_OK;
    }
    if (rows->count > rows->builder.capacity) {
        // Only a column's first batch may well be its last.
        bool is_first = rows->start == 0 && rows->count == count;
        uint64_t room = is_first ? count : 16 * rows->count;
        room = rows->start > 0 || room > stage->most_rows / 4 ? stage->most_rows : room;
        EDDY_TRY(eddy_chunk_rows_reserve(rows, lane, room, err));
    }
    return eddy_chunk_rows_read(rows, array, start, count, err);
}

static bool is_kept(const eddy_stage *stage, const eddy_array *array) {
    return stage->settings->keeps_registered && eddy_encoding_as_user(array->encoding) != NULL &&
           array->context == stage->settings->context &&
           (stage->dtype->is_nullable || !array->dtype->is_nullable);
}

// Rows that are staged already first end their chunk.
static void stage_kept(eddy_stage *stage, const eddy_array *array, uint64_t *row) {
    eddy_chunk_rows *rows = &stage->rows;
    stage->is_full = true;
    if (rows->count > 0)
        return;
    rows->is_kept = true;
    rows->rest = eddy_array_retain(array);
    rows->count = *row = array->length;
    rows->bytes = EDDY_MIN(array->length, stage->most_rows) * eddy_lane_size(stage->dtype->lane);
}

eddy_status eddy_stage_fill(eddy_stage *stage, const eddy_array *array, uint64_t *row,
                            eddy_error *err) {
    if (*row == array->length)
        return EDDY_OK;
    if (is_kept(stage, array)) {
        stage_kept(stage, array, row);
        return EDDY_OK;
    }
    if (stage->dtype->lane == EDDY_LANE_VIEW)
        return eddy_stage_strings(stage, array, row, err);
    if (stage->dtype->lane == EDDY_LANE_SPAN)
        return eddy_stage_nested(stage, array, row, err);
    return stage_fixed(stage, array, row, err);
}

eddy_chunk_rows eddy_stage_take(eddy_stage *stage) {
    eddy_chunk_rows taken = stage->rows;
    stage->rows = (eddy_chunk_rows){.start = taken.start + taken.count,
                                    .arena = {.context = taken.arena.context}};
    stage->is_full = false;
    stage->last_count = taken.count;
    stage->own_rows = stage->own_heap = stage->own_room = stage->small_pieces = 0;
    return taken;
}
