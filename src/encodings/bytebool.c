// vortex.bytebool: a byte for each row, true unless it is zero.
#include "encodings/fixed_width.h"
#include "kernels/bits.h"

extern const eddy_encoding eddy_encoding_bytebool;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_BOOL, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_bytebool};
    return eddy_fixed_width_parse(out, node, parts, EDDY_LANE_U8, err);
}

static eddy_status read_bits(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    const void *bytes = NULL;
    uint8_t *room = (uint8_t *)cursor->scratch + sizeof(eddy_block_bits);
    EDDY_TRY(eddy_fixed_width_fetch(&bytes, cursor, rows, EDDY_LANE_U8, room, err));
    uint64_t *words = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    eddy_bit_kernels_for(eddy_cursor_isa(cursor))->from_bytes(words, bytes, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, rows->count);
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size = sizeof(eddy_block_bits) + eddy_block_size(EDDY_LANE_U8);
    eddy_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, scratch_size);
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->read = cursor->gather = read_bits;
    *out = cursor;
    return EDDY_OK;
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    return eddy_fixed_width_store(node, array, EDDY_LANE_U8, err);
}

const eddy_encoding eddy_encoding_bytebool = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.bytebool",
    .mask_rule = true,
    .loads_parts = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
};
