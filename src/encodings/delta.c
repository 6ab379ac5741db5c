// fastlanes.delta: integers as differences from the row before, in FastLanes' transposed order.
#include "array/node.h"
#include "encodings/block_cursor.h"
#include "encodings/integers.h"
#include "kernels/numeric.h"
#include "kernels/unpack.h"

extern const eddy_encoding eddy_encoding_delta;

// Children: the bases and the differences. State: the place of row 0 in the first block.

static size_t bases_per_block(eddy_lane lane) {
    return EDDY_PACKED_ROW / eddy_lane_size(lane);
}

// Without a validity child, nulls are those of the differences: in row order before Vortex 0.65,
// transposed up to 0.82, and transposed the other way in 0.86. Nothing says which, unless there is
// a short last block, which only the first form allows.
static eddy_status borrow_validity(eddy_array **out, eddy_node *node, const eddy_array *deltas,
                                   uint64_t offset, eddy_error *err) {
    if (deltas->validity_kind == EDDY_VALIDITY_ARRAY && deltas->length % EDDY_BLOCK == 0)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "its nulls are stored as before Vortex 0.90, in an order that differs "
                         "between releases and is not recorded");
    eddy_array *whole = NULL;
    EDDY_TRY(eddy_array_validity(&whole, deltas, err));
    EDDY_TRY(eddy_array_tie(node->arena, whole, err));
    EDDY_TRY(eddy_array_slice(out, whole, offset, offset + node->length, err));
    return eddy_array_tie(node->arena, *out, err);
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(node->dtype->storage, node->dtype->is_nullable);
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(dtype), err));
    EDDY_TRY(eddy_node_expect(node, 0, 2, 1, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t stored = metadata.field[1].value;
    uint64_t offset = metadata.field[2].value;
    if (offset >= EDDY_BLOCK || stored > EDDY_MAX_ROWS || offset + node->length > stored)
        return eddy_fail_corrupt(err, "its rows lie outside its differences");

    uint64_t base_count =
        stored / EDDY_BLOCK * bases_per_block(dtype->lane) + (stored % EDDY_BLOCK != 0);
    eddy_array *children[2];
    EDDY_TRY(eddy_node_child(&children[0], node, 0, dtype, base_count, err));
    EDDY_TRY(eddy_node_child(&children[1], node, 1, dtype, stored, err));
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, 2, err));
    if (node->child_count == 2 && !eddy_validity_has_no_nulls(children[1]->validity_kind))
        EDDY_TRY(borrow_validity(&validity, node, children[1], offset, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_delta,
        .children = children,
        .child_count = 2,
        .validity = validity,
        .state = &offset,
        .state_size = sizeof offset,
    };
    return eddy_node_finish(out, node, parts, err);
}

typedef struct delta_cursor {
    eddy_block_cursor blocks;
    eddy_cursor *bases;
    eddy_cursor *deltas;
} delta_cursor;

// A short last block is in row order, and has one base.
static void sum_in_order(uint8_t *out, eddy_lane lane, const eddy_vector *deltas,
                         const void *base) {
    size_t size = eddy_lane_size(lane);
    uint64_t sum = eddy_integer_at(base, lane, 0);
    for (size_t i = 0; i < deltas->count; i++) {
        sum += eddy_integer_at(deltas->data, lane, i);
        memcpy(out + i * size, &sum, size);
    }
}

static eddy_status decode_block(void *out, eddy_lane lane, eddy_cursor *cursor, uint64_t block,
                                eddy_error *err) {
    const delta_cursor *self = (delta_cursor *)cursor;
    uint8_t *delta_room = (uint8_t *)cursor->scratch + eddy_block_size(lane);
    uint8_t *base_room = delta_room + eddy_block_size(lane);
    eddy_rows rows = {.start = block * EDDY_BLOCK};
    rows.count = EDDY_MIN(cursor->array->children[1]->length - rows.start, EDDY_BLOCK);
    eddy_vector deltas;
    EDDY_TRY(eddy_read_integers(&deltas, self->deltas, &rows, lane, delta_room, err));

    bool is_whole = rows.count == EDDY_BLOCK;
    size_t lanes = bases_per_block(lane);
    rows = (eddy_rows){.start = block * lanes, .count = is_whole ? lanes : 1};
    eddy_vector bases;
    EDDY_TRY(eddy_read_integers(&bases, self->bases, &rows, lane, base_room, err));
    if (is_whole)
        eddy_numeric_kernels_for(eddy_cursor_isa(cursor))
            ->undelta[eddy_lane_log2(lane)](out, deltas.data, bases.data);
    else
        sum_in_order(out, lane, &deltas, bases.data);
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    eddy_lane lane = cursor->array->dtype->storage->lane;
    void *values = NULL;
    EDDY_TRY(eddy_block_cursor_read(&values, (eddy_block_cursor *)cursor, rows, lane, err));
    *out = eddy_vector_flat(lane, values, rows->count);
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size = 3 * eddy_block_size(array->dtype->storage->lane);
    delta_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->blocks.cursor.read = read_values;
    self->blocks.decode = decode_block;
    self->blocks.offset = *(const uint64_t *)array->state;
    *out = &self->blocks.cursor;
    EDDY_TRY(eddy_cursor_open(&self->bases, array->children[0], binding, err));
    return eddy_cursor_open(&self->deltas, array->children[1], binding, err);
}

const eddy_encoding eddy_encoding_delta = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.delta",
    .deserialize = deserialize,
    .open = open_values,
};
