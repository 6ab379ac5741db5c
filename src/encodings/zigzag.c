// vortex.zigzag: signed integers as unsigned ones, with the sign in the lowest bit.
#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "kernels/numeric.h"

extern const eddy_encoding eddy_encoding_zigzag;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    bool is_signed = eddy_dtype_is_integer(storage) && !eddy_lane_is_unsigned(storage->lane);
    EDDY_TRY(eddy_node_expect_dtype(node, is_signed, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 0, err));
    eddy_array *encoded = NULL;
    EDDY_TRY(eddy_node_integer_child(&encoded, node, 0, EDDY_U8 + eddy_lane_log2(storage->lane),
                                     node->dtype->is_nullable, node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_zigzag, .children = &encoded, .child_count = 1};
    return eddy_node_finish(out, node, parts, err);
}

typedef struct zigzag_cursor {
    eddy_cursor cursor;
    eddy_cursor *encoded;
} zigzag_cursor;

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    eddy_lane widest = cursor->array->dtype->storage->lane;
    eddy_lane encoded_lane = (eddy_lane)eddy_lane_log2(widest);
    eddy_rows asked = eddy_rows_untargeted(rows);
    EDDY_TRY(eddy_cursor_read(out, ((zigzag_cursor *)cursor)->encoded, &asked, err));
    eddy_isa isa = eddy_cursor_isa(cursor);
    if (out->form != EDDY_FORM_FLAT || out->lane > encoded_lane)
        eddy_vector_flatten(out, encoded_lane, cursor->scratch, isa);

    // Values that fit a narrow lane still do once they are decoded.
    unsigned log2 = eddy_lane_log2(out->lane);
    out->lane = eddy_lane_signed(log2);
    void *values = eddy_cursor_output(cursor, rows, out->lane);
    eddy_numeric_kernels_for(isa)->unzigzag[log2](values, out->data, rows->count);
    out->data = values;
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size = eddy_block_size(array->dtype->storage->lane);
    zigzag_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_values;
    *out = &self->cursor;
    return eddy_cursor_open(&self->encoded, array->children[0], binding, err);
}

// There is no `open_test`, since zigzag does not preserve order.
const eddy_encoding eddy_encoding_zigzag = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.zigzag",
    .ignores_demand = true,
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = eddy_node_put_children,
    .open = open_values,
};
