#include "encodings/fixed_width.h"

#include "kernels/move.h"

eddy_status eddy_fixed_width_parse(eddy_array **out, eddy_node *node, eddy_array_parts parts,
                                   eddy_lane lane, eddy_error *err) {
    EDDY_TRY(eddy_node_expect(node, 1, 0, 1, err));
    eddy_buffer items;
    EDDY_TRY(eddy_node_buffer(&items, node, 0, node->length, eddy_lane_size(lane), err));
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    parts.buffers = &items;
    parts.buffer_count = 1;
    parts.validity = validity;
    return eddy_node_finish(out, node, parts, err);
}

eddy_status eddy_fixed_width_store(eddy_node_writer *node, const eddy_array *array, eddy_lane lane,
                                   eddy_error *err) {
    size_t size = eddy_lane_size(lane);
    eddy_buffer items = eddy_buffer_slice(array->buffers[0], 0, array->length * size);
    EDDY_TRY(eddy_node_put_buffer(node, items, EDDY_MIN(size, sizeof(eddy_i128)), err));
    return eddy_node_put_validity(node, array, err);
}

eddy_status eddy_fixed_width_fetch(const void **out, const eddy_cursor *cursor,
                                   const eddy_rows *rows, eddy_lane lane, void *storage,
                                   eddy_error *err) {
    eddy_buffer items = cursor->array->buffers[0];
    unsigned log2 = eddy_lane_log2(lane);
    if (rows->indices == NULL) {
        *out = items.data + (rows->start << log2);
        return eddy_buffer_load(items, rows->start << log2, rows->count << log2, err);
    }
    if (eddy_buffer_is_partial(items)) {
        for (size_t i = 0; i < rows->count; i++)
            EDDY_TRY(eddy_buffer_load(items, rows->indices[i] << log2, (size_t)1 << log2, err));
    }
    const eddy_move_kernels *move = eddy_move_kernels_for(eddy_cursor_isa(cursor));
    move->lookup[log2][3](storage, items.data, rows->indices, rows->count);
    *out = storage;
    return EDDY_OK;
}

typedef struct items_cursor {
    eddy_cursor cursor;
    eddy_lane lane;
} items_cursor;

static eddy_status read_items(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                              eddy_error *err) {
    eddy_lane lane = ((items_cursor *)cursor)->lane;
    const void *items = NULL;
    void *storage = eddy_cursor_output(cursor, rows, lane);
    EDDY_TRY(eddy_fixed_width_fetch(&items, cursor, rows, lane, storage, err));
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_DECODED, rows->count);
    *out = eddy_vector_flat(lane, items, rows->count);
    return EDDY_OK;
}

eddy_status eddy_fixed_width_open(eddy_cursor **out, const eddy_array *array, eddy_lane lane,
                                  eddy_binding *binding, eddy_error *err) {
    items_cursor *self = eddy_cursor_new(binding, array, sizeof *self, eddy_block_size(lane));
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_items;
    self->lane = lane;
    *out = &self->cursor;
    return EDDY_OK;
}
