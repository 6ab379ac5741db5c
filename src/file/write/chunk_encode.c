// The work on a chunk that any thread can do.
#include "encodings/user/user.h"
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

static eddy_status make_zones(eddy_chunk *chunk, eddy_error *err) {
    const eddy_write_settings *settings = chunk->column->settings;
    uint64_t phase = chunk->rows.start % settings->zone_rows;
    uint64_t count = eddy_divide_up(phase + chunk->rows.count, settings->zone_rows);
    EDDY_TRY(
        eddy_buffer_new_items(&chunk->zones, settings->context, count, sizeof(eddy_bounds), err));
    memset(chunk->zones.data, 0, chunk->zones.size);
    return EDDY_OK;
}

// Adds `values`, which are the chunk's rows from `first`, to its zones.
static eddy_status summarise(eddy_chunk *chunk, eddy_vector values, uint64_t first,
                             eddy_arena *arena, eddy_error *err) {
    const eddy_column *column = chunk->column;
    uint64_t zone_rows = column->settings->zone_rows;
    uint64_t position = chunk->rows.start % zone_rows + first;
    uint64_t phase = position % zone_rows;
    size_t count = eddy_divide_up(phase + values.count, zone_rows);
    eddy_bounds *zones = (eddy_bounds *)chunk->zones.data + position / zone_rows;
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
        eddy_bounds part = {0};
        if (is_by_code)
            eddy_bounds_add_coded(&part, &coded->entries, &places, start, stop - start);
        else
            eddy_bounds_add(&part, &values, start, stop - start, scratch, arena->context->isa);
        EDDY_TRY(check_precision(&part, column->dtype, err));
        if (zones[i].row_count == 0)
            zones[i] = part;
        else
            eddy_bounds_merge(&zones[i], &part, column->dtype->lane);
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

static eddy_status store_registered(eddy_chunk *chunk, const eddy_array *array, eddy_error *err) {
    const eddy_write_settings *settings = chunk->column->settings;
    eddy_segment_form form = {.oldest_reader = settings->oldest_reader,
                              .registrar = settings->context};
    return eddy_segment_serialize_as(&chunk->data, array, form, err);
}

// Such an array may be of any length, so it is decoded for its zones a piece at a time.
static eddy_status keep_rows(eddy_chunk *chunk, bool is_plain, eddy_binding *binding,
                             eddy_error *err) {
    eddy_column *column = chunk->column;
    if (!is_plain) {
        EDDY_TRY(eddy_shared_dictionary_close(&chunk->coded.closed, &column->dictionary,
                                              &binding->arena, err));
    }
    uint64_t step = column->stage.most_rows;
    for (uint64_t first = 0; first < chunk->rows.count; first += step) {
        eddy_chunk_rows piece = {
            .count = EDDY_MIN(chunk->rows.count - first, step),
            .rest = eddy_array_retain(chunk->rows.rest),
            .rest_start = first,
            .arena = {.context = binding->arena.context},
        };
        eddy_vector values;
        eddy_status status = eddy_chunk_values(&values, &piece, column->dtype, binding, err);
        if (status == EDDY_OK)
            status = summarise(chunk, values, first, &binding->arena, err);
        eddy_chunk_rows_release(&piece);
        eddy_arena_reset(&binding->arena);
        EDDY_TRY(status);
    }
    return store_registered(chunk, chunk->rows.rest, err);
}

static eddy_status encode_rows(eddy_chunk *chunk, bool is_plain, eddy_binding *binding,
                               eddy_error *err) {
    eddy_column *column = chunk->column;
    eddy_arena *arena = &binding->arena;
    EDDY_TRY(make_zones(chunk, err));
    if (chunk->rows.is_kept)
        return keep_rows(chunk, is_plain, binding, err);
    eddy_vector values;
    EDDY_TRY(eddy_chunk_values(&values, &chunk->rows, column->dtype, binding, err));
    eddy_vector stored = values;
    if (values.valid != NULL && !column->dtype->is_nullable && values.lane != EDDY_LANE_SPAN)
        eddy_chunk_fill_nulls(&stored);
    // A column's only chunk has none to share with, and the compressor's own dictionary is cheaper.
    if (!is_plain && !(chunk->is_last && chunk->index == 0))
        EDDY_TRY(
            eddy_shared_dictionary_add(&chunk->coded, &column->dictionary, &stored, arena, err));
    EDDY_TRY(eddy_poll_for(arena->context, values.count, err));
    EDDY_TRY(summarise(chunk, values, 0, arena, err));
    eddy_array *encoded = NULL;
    if (column->encoder != NULL)
        EDDY_TRY(eddy_user_encode(&encoded, column->encoder, &stored, column->dtype, arena, err));
    if (encoded != NULL)
        return store_registered(chunk, encoded, err);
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
