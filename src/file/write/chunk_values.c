#include "file/write/chunk_values.h"

#include "array/slice.h"
#include "encodings/chunked.h"
#include "encodings/plain.h"

static bool is_plain_in(const eddy_array *array, eddy_lane lane) {
    if (array->encoding == &eddy_encoding_decimal)
        return ((const eddy_decimal_state *)array->state)->lane == lane;
    return array->encoding == &eddy_encoding_primitive;
}

// Leaves `out->data` NULL unless all the rows can be used where they lie.
static eddy_status borrow(eddy_vector *out, const eddy_chunk_rows *rows, const eddy_dtype *dtype,
                          eddy_binding *binding, eddy_error *err) {
    const eddy_array *array = rows->rest;
    uint64_t start = rows->rest_start;
    if (array == NULL || rows->builder.count > 0)
        return EDDY_OK;
    if (array->encoding == &eddy_encoding_slice) {
        start += eddy_slice_start(array);
        array = array->children[0];
    }
    if (!is_plain_in(array, dtype->lane) || (array->validity != NULL && !dtype->is_nullable))
        return EDDY_OK;
    eddy_vector valid = {0};
    if (array->validity != NULL) {
        eddy_array *part = NULL;
        EDDY_TRY(eddy_array_slice(&part, array->validity, start, start + rows->count, err));
        EDDY_TRY(eddy_array_tie(&binding->arena, part, err));
        EDDY_TRY(eddy_array_read_all(&valid, part, NULL, EDDY_LANE_BIT, binding, err));
    }
    const uint8_t *values = array->buffers[0].data + start * eddy_lane_size(dtype->lane);
    *out = eddy_vector_flat(dtype->lane, values, rows->count);
    out->valid = valid.data;
    return EDDY_OK;
}

static eddy_status gather(eddy_vector *out, eddy_chunk_rows *rows, eddy_lane lane,
                          eddy_error *err) {
    if (rows->rest != NULL) {
        EDDY_TRY(eddy_chunk_rows_reserve(rows, lane, rows->count, err));
        EDDY_TRY(eddy_chunk_rows_read(rows, rows->rest, rows->rest_start,
                                      rows->count - rows->builder.count, err));
    }
    *out = eddy_builder_vector(&rows->builder);
    return EDDY_OK;
}

static eddy_status narrow_decimals(eddy_vector *values, const eddy_dtype *dtype, eddy_arena *arena,
                                   eddy_error *err) {
    size_t count = values->count;
    uint64_t *narrow = eddy_arena_allocate(arena, count * sizeof *narrow + EDDY_SLACK);
    if (narrow == NULL)
        return eddy_fail_memory(err);
    const uint64_t *halves = values->data;
    uint64_t lost = 0;
    for (size_t i = 0; i < count; i++) {
        narrow[i] = halves[2 * i];
        lost |= halves[2 * i + 1] + (halves[2 * i] >> 63);
    }
    for (size_t i = 0; i < count && lost != 0; i++) {
        if (halves[2 * i + 1] + (halves[2 * i] >> 63) != 0 && eddy_bit_or_all(values->valid, i))
            return eddy_fail_precision(err, dtype);
    }
    values->data = narrow;
    values->lane = EDDY_LANE_I64;
    return EDDY_OK;
}

static eddy_status nested_validity(eddy_vector *out, const eddy_chunk_rows *rows, eddy_arena *arena,
                                   eddy_error *err) {
    uint64_t *valid = eddy_arena_zeroed(arena, eddy_words_for(rows->count), sizeof *valid);
    if (valid == NULL)
        return eddy_fail_memory(err);
    size_t row = 0;
    for (size_t i = 0; i < rows->pieces.count; i++) {
        const eddy_array *piece = rows->pieces.items[i];
        if (piece->validity != NULL)
            eddy_bits_copy(valid, row, piece->validity->buffers[0].data, 0, piece->length);
        else
            eddy_bits_fill(valid, row, row + piece->length, true);
        row += piece->length;
    }
    *out = eddy_vector_flat(EDDY_LANE_SPAN, NULL, rows->count);
    out->valid = valid;
    return EDDY_OK;
}

eddy_status eddy_chunk_values(eddy_vector *out, eddy_chunk_rows *rows, const eddy_dtype *dtype,
                              eddy_binding *binding, eddy_error *err) {
    *out = (eddy_vector){0};
    if (dtype->lane == EDDY_LANE_SPAN) {
        EDDY_TRY(nested_validity(out, rows, &binding->arena, err));
    } else {
        EDDY_TRY(borrow(out, rows, dtype, binding, err));
        if (out->data == NULL)
            EDDY_TRY(gather(out, rows, dtype->lane, err));
    }
    if (out->valid != NULL && eddy_bits_all(out->valid, out->count))
        out->valid = NULL;
    if (eddy_working_lane(dtype) != dtype->lane)
        return narrow_decimals(out, dtype, &binding->arena, err);
    return EDDY_OK;
}

// A repeat of a neighbour widens no range and breaks no run.
static void repeat_neighbours(uint8_t *data, const eddy_vector *values) {
    size_t size = eddy_lane_size(values->lane);
    size_t source = eddy_bits_next(values->valid, 0, values->count);
    if (source >= values->count) {
        memset(data, 0, values->count * size);
        return;
    }
    for (size_t i = 0; i < values->count; i++) {
        if (eddy_bit_get(values->valid, i))
            source = i;
        else
            memcpy(data + i * size, data + source * size, size);
    }
}

// Such values are never borrowed, so they can be changed.
void eddy_chunk_fill_nulls(eddy_vector *values) {
    if (values->lane == EDDY_LANE_BIT) {
        uint64_t *words = (uint64_t *)values->data;
        for (size_t i = 0; i < eddy_words_for(values->count); i++)
            words[i] &= values->valid[i];
    } else if (values->lane == EDDY_LANE_VIEW) {
        eddy_view *views = (eddy_view *)values->data;
        for (size_t i = 0; i < values->count; i++)
            views[i] = eddy_bit_get(values->valid, i) ? views[i] : (eddy_view){0};
    } else {
        repeat_neighbours((uint8_t *)values->data, values);
    }
    values->valid = NULL;
}

eddy_status eddy_chunk_nested(eddy_array **out, eddy_chunk_rows *rows, const eddy_dtype *dtype,
                              eddy_arena *arena, eddy_error *err) {
    for (size_t i = 0; i < rows->pieces.count && !dtype->is_nullable; i++) {
        eddy_array **piece = &rows->pieces.items[i];
        if (!(*piece)->dtype->is_nullable)
            continue;
        eddy_array_parts parts = eddy_array_parts_of(*piece);
        parts.dtype = dtype;
        parts.validity = NULL;
        eddy_array *bare = NULL;
        EDDY_TRY(eddy_array_make(&bare, arena->context, &parts, err));
        eddy_array_release(*piece);
        *piece = bare;
    }
    EDDY_TRY(
        eddy_chunked_new(out, arena->context, dtype, rows->pieces.items, rows->pieces.count, err));
    return eddy_array_tie(arena, *out, err);
}
