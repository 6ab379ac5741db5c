// fastlanes.for.v2: a frame of reference for each block.
#include "array/node.h"
#include "encodings/integers.h"
#include "kernels/numeric.h"

extern const eddy_encoding eddy_encoding_for_v2;

// Children: the distances and the references. State: the place of row 0 in the first block.

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(storage), err));
    EDDY_TRY(eddy_node_expect(node, 0, 2, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t offset = metadata.field[1].value;
    if (offset >= EDDY_BLOCK)
        return eddy_fail_corrupt(err, "its offset lies outside the first block");
    eddy_array *children[2];
    EDDY_TRY(eddy_node_integer_child(&children[0], node, 0, storage->lane, node->dtype->is_nullable,
                                     node->length, err));
    EDDY_TRY(eddy_node_integer_child(&children[1], node, 1, storage->lane, false,
                                     eddy_divide_up(offset + node->length, EDDY_BLOCK), err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_for_v2,
        .children = children,
        .child_count = 2,
        .state = &offset,
        .state_size = sizeof offset,
    };
    return eddy_node_finish(out, node, parts, err);
}

typedef struct for_cursor {
    eddy_cursor cursor;
    eddy_cursor *distances;
    eddy_cursor *references;
} for_cursor;

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    const for_cursor *self = (for_cursor *)cursor;
    uint64_t position = *(const uint64_t *)cursor->array->state + rows->start;
    uint64_t references[2];
    EDDY_TRY(eddy_read_pair(references, self->references, position / EDDY_BLOCK,
                            (position + rows->count - 1) / EDDY_BLOCK, err));
    eddy_lane lane = cursor->array->dtype->storage->lane;
    uint8_t *values = eddy_cursor_output(cursor, rows, lane);
    EDDY_TRY(eddy_read_integers(out, self->distances, rows, lane, values, err));

    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(eddy_cursor_isa(cursor));
    unsigned log2 = eddy_lane_log2(lane);
    size_t head = EDDY_MIN(rows->count, EDDY_BLOCK - position % EDDY_BLOCK);
    const uint8_t *distances = out->data;
    kernels->add[log2](values, distances, references[0], head);
    kernels->add[log2](values + (head << log2), distances + (head << log2), references[1],
                       rows->count - head);
    out->data = values;
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size = eddy_block_size(array->dtype->storage->lane);
    for_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = read_values;
    *out = &self->cursor;
    EDDY_TRY(eddy_cursor_open(&self->distances, array->children[0], binding, err));
    return eddy_cursor_open(&self->references, array->children[1], binding, err);
}

const eddy_encoding eddy_encoding_for_v2 = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.for.v2",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .open = open_values,
};
