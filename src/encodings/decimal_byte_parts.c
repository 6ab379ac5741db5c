// vortex.decimal_byte_parts: unscaled decimals as integers. Its second version may split them into
// a signed top part and up to three lower parts of 64 bits.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/integers.h"
#include "encodings/wrapper.h"

extern const eddy_encoding eddy_encoding_decimal_byte_parts;
extern const eddy_encoding eddy_encoding_decimal_byte_parts_v2;

enum {
    MAX_PARTS = 4
};

static eddy_status parse_parts(eddy_array **out, eddy_node *node, const eddy_encoding *encoding,
                               const uint64_t *ptypes, size_t count, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_DECIMAL, err));
    EDDY_TRY(eddy_node_expect(node, 0, count, 0, err));
    eddy_array *children[MAX_PARTS];
    for (size_t i = 0; i < count; i++) {
        bool is_top = i == 0;
        if (is_top == (ptypes[i] <= EDDY_U64))
            return eddy_fail_corrupt(err, "its top part must be signed, and the others unsigned");
        EDDY_TRY(eddy_node_integer_child(&children[i], node, i, ptypes[i],
                                         is_top && node->dtype->is_nullable, node->length, err));
    }
    eddy_array_parts parts = {.encoding = encoding, .children = children, .child_count = count};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    if (metadata.field[2].value != 0)
        return eddy_fail_corrupt(err, "it has lower parts, which only its second version may");
    return parse_parts(out, node, &eddy_encoding_decimal_byte_parts, &metadata.field[1].value, 1,
                       err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    // Vortex 0.36 demands a child that is wide enough for the whole precision.
    bool is_wide_enough =
        array->children[0]->dtype->lane == EDDY_LANE_I64 && array->dtype->storage->precision <= 18;
    if (node->oldest_reader < 40 && !is_wide_enough)
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, array->children[0]->dtype->lane);
    return eddy_node_put_children(node, array, err);
}

static eddy_status deserialize_v2(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t ptypes[MAX_PARTS] = {metadata.field[1].value};
    size_t count = 1;
    for (eddy_bytes rest = metadata.field[2].bytes; rest.size > 0; count++) {
        if (count == MAX_PARTS)
            return eddy_fail_corrupt(err, "it has more than three lower parts");
        EDDY_TRY(eddy_proto_next_varint(&ptypes[count], &rest, err));
    }
    return parse_parts(out, node, &eddy_encoding_decimal_byte_parts_v2, ptypes, count, err);
}

typedef struct parts_cursor {
    eddy_cursor cursor;
    eddy_cursor *parts[MAX_PARTS];
} parts_cursor;

static eddy_status read_joined(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    const parts_cursor *self = (parts_cursor *)cursor;
    eddy_lane lane = cursor->array->dtype->storage->lane;
    size_t limbs = eddy_lane_size(lane) / sizeof(uint64_t);
    size_t top_limb = cursor->array->child_count - 1;
    uint64_t *values = eddy_cursor_output(cursor, rows, lane);
    void *room = (uint8_t *)cursor->scratch + eddy_block_size(lane);

    EDDY_TRY(eddy_read_integers(out, self->parts[0], rows, EDDY_LANE_I64, room, err));
    const int64_t *top = out->data;
    for (size_t limb = top_limb; limb < limbs; limb++) {
        for (size_t i = 0; i < rows->count; i++)
            values[i * limbs + limb] = (uint64_t)(limb == top_limb ? top[i] : -(top[i] < 0));
    }
    for (size_t limb = 0; limb < EDDY_MIN(top_limb, limbs); limb++) {
        eddy_vector part;
        EDDY_TRY(eddy_read_integers(&part, self->parts[top_limb - limb], rows, EDDY_LANE_U64, room,
                                    err));
        for (size_t i = 0; i < rows->count; i++)
            values[i * limbs + limb] = ((const uint64_t *)part.data)[i];
    }
    out->lane = lane;
    out->data = values;
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    if (array->child_count == 1)
        return eddy_wrapper_open(out, array, binding, err);
    size_t scratch_size =
        eddy_block_size(array->dtype->storage->lane) + eddy_block_size(EDDY_LANE_U64);
    parts_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_joined;
    for (size_t i = 0; i < array->child_count; i++)
        EDDY_TRY(eddy_cursor_open(&self->parts[i], array->children[i], binding, err));
    *out = &self->cursor;
    return EDDY_OK;
}

static eddy_status open_test(eddy_cursor **out, const eddy_array *array,
                             const eddy_predicate *predicate, eddy_binding *binding,
                             eddy_error *err) {
    *out = NULL;
    if (array->child_count > 1)
        return EDDY_OK;
    return eddy_wrapper_open_test(out, array, predicate, binding, err);
}

const eddy_encoding eddy_encoding_decimal_byte_parts = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.decimal_byte_parts",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .open_test = open_test,
};

const eddy_encoding eddy_encoding_decimal_byte_parts_v2 = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.decimal_byte_parts.v2",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize_v2,
    .open = open_values,
    .open_test = open_test,
};
