// The work on a chunk that any thread can do.
#include "engine/run.h"
#include "file/write/chunk_values.h"
#include "file/write/column.h"

static eddy_status check_precision(const eddy_bounds *zone, const eddy_dtype *dtype,
                                   eddy_error *err) {
    unsigned precision = (unsigned)dtype->storage->precision;
    if (dtype->storage->kind != EDDY_KIND_DECIMAL ||
        (eddy_i256_fits_precision(zone->min.number.integer, precision) &&
         eddy_i256_fits_precision(zone->max.number.integer, precision)))
        return EDDY_OK;
    return eddy_fail_precision(err, dtype);
}

static eddy_status summarise(eddy_chunk *chunk, eddy_vector values, eddy_arena *arena,
                             eddy_error *err) {
    const eddy_column *column = chunk->column;
    uint64_t zone_rows = column->settings->zone_rows;
    uint64_t phase = chunk->rows.start % zone_rows;
    size_t count = eddy_divide_up(phase + values.count, zone_rows);
    EDDY_TRY(eddy_buffer_new_items(&chunk->zones, arena->context, count, sizeof(eddy_bounds), err));
    eddy_bounds *zones = memset(chunk->zones.data, 0, chunk->zones.size);
    void *scratch = eddy_arena_allocate(arena, eddy_block_size(values.lane));
    if (scratch == NULL)
        return eddy_fail_memory(err);
    if (column->is_validity)
        values.valid = values.data;

    const eddy_coded_chunk *coded = &chunk->coded;
    bool is_by_code = coded->entries.lane == EDDY_LANE_VIEW && coded->entries.count <= EDDY_BLOCK;
    eddy_vector places = coded->places;
    places.valid = values.valid;
    for (size_t i = 0, start = 0; i < count; i++) {
        size_t stop = EDDY_MIN((i + 1) * zone_rows - phase, values.count);
        if (is_by_code)
            eddy_bounds_add_coded(&zones[i], &coded->entries, &places, start, stop - start);
        else
            eddy_bounds_add(&zones[i], &values, start, stop - start, scratch, arena->context->isa);
        EDDY_TRY(check_precision(&zones[i], column->dtype, err));
        start = stop;
    }
    return EDDY_OK;
}

static eddy_status compress(eddy_chunk *chunk, const eddy_vector *values, eddy_arena *arena,
                            eddy_error *err) {
    const eddy_column *column = chunk->column;
    const eddy_write_settings *settings = column->settings;
    eddy_compressor **compressor = &chunk->strand->compressor;
    if (*compressor == NULL)
        EDDY_TRY(eddy_compressor_new(compressor, settings->context, column->dtype,
                                     eddy_write_compression(settings, EDDY_ROLE_VALUES), err));
    eddy_array *compressed = NULL;
    if (values->lane == EDDY_LANE_SPAN) {
        eddy_array *nested = NULL;
        EDDY_TRY(eddy_chunk_nested(&nested, &chunk->rows, column->dtype, arena, err));
        EDDY_TRY(eddy_compress_chunk(&compressed, *compressor, nested, err));
    } else {
        EDDY_TRY(eddy_compress_values(&compressed, *compressor, values, err));
    }
    if (!chunk->keeps_compressor) {
        eddy_compressor_free(*compressor);
        *compressor = NULL;
    }
    eddy_status status =
        eddy_segment_serialize(&chunk->data, compressed, settings->oldest_reader, err);
    eddy_array_release(compressed);
    return status;
}

static eddy_status encode_rows(eddy_chunk *chunk, bool is_plain, eddy_binding *binding,
                               eddy_error *err) {
    eddy_column *column = chunk->column;
    eddy_arena *arena = &binding->arena;
    eddy_vector values;
    EDDY_TRY(eddy_chunk_values(&values, &chunk->rows, column->dtype, binding, err));
    eddy_vector stored = values;
    if (values.valid != NULL && !column->dtype->is_nullable && values.lane != EDDY_LANE_SPAN)
        eddy_chunk_fill_nulls(&stored);
    // A column's only chunk has none to share with, and the compressor's own dictionary is cheaper.
    if (!is_plain && !(chunk->is_last && chunk->index == 0))
        EDDY_TRY(
            eddy_shared_dictionary_add(&chunk->coded, &column->dictionary, &stored, arena, err));
    EDDY_TRY(summarise(chunk, values, arena, err));
    bool is_coded = chunk->coded.places.count > 0;
    return is_coded ? EDDY_OK : compress(chunk, &stored, arena, err);
}

eddy_status eddy_chunk_encode(eddy_chunk *chunk, bool is_plain, eddy_error *err) {
    eddy_column *column = chunk->column;
    eddy_reader reader = eddy_reader_start(column->settings->context);
    eddy_binding binding = {.reader = &reader, .arena = {.context = reader.context}};
    eddy_status status = EDDY_OK;
    if (chunk->rows.count > 0)
        status = encode_rows(chunk, is_plain, &binding, err);
    if (status == EDDY_OK && chunk->is_last && !is_plain)
        status = eddy_shared_dictionary_close(&chunk->last_values, &column->dictionary,
                                              &binding.arena, err);
    eddy_arena_reset(&binding.arena);
    eddy_reader_finish(&reader);
    return status;
}
