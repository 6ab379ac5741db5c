// vortex.union: a sparse union. Its rows are read as spans into the node itself.
#include "array/node.h"
#include "encodings/nested/nested.h"

typedef struct union_cursor {
    eddy_cursor base;
    eddy_cursor *tags;
    eddy_cursor *spans;
    uint64_t known_tags[256 / 64];
} union_cursor;

static eddy_status union_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_UNION, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    size_t count = eddy_member_count(node->dtype);
    EDDY_TRY(eddy_node_expect(node, 0, count, 0, err));
    eddy_array **children = eddy_arena_zeroed(node->arena, count, sizeof(eddy_array *));
    if (children == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const eddy_dtype *dtype = eddy_member_dtype(node->dtype, i);
        EDDY_TRY(eddy_node_child(&children[i], node, i, dtype, node->length, err));
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_union, .children = children, .child_count = count};
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status union_read(eddy_vector *out, eddy_cursor *base, const eddy_rows *rows,
                              eddy_error *err) {
    union_cursor *cursor = (union_cursor *)base;
    eddy_rows untargeted = eddy_rows_untargeted(rows);
    eddy_vector tags;
    EDDY_TRY(
        eddy_cursor_read_as(&tags, cursor->tags, &untargeted, EDDY_LANE_U8, base->scratch, err));
    for (size_t i = 0; i < rows->count; i++) {
        uint8_t tag = ((const uint8_t *)tags.data)[i];
        bool is_live = eddy_bit_or_all(rows->demand, i) && eddy_bit_or_all(tags.valid, i);
        if (is_live && !eddy_bit_get(cursor->known_tags, tag))
            return eddy_fail_corrupt(err, "a union has no alternative with the tag %d", tag);
    }
    EDDY_TRY(eddy_cursor_read(out, cursor->spans, rows, err));
    out->valid = tags.valid;
    return EDDY_OK;
}

static eddy_status union_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    union_cursor *cursor =
        eddy_cursor_new(binding, array, sizeof *cursor, eddy_block_size(EDDY_LANE_U8));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->base.read = union_read;
    cursor->base.gather = union_read;
    const eddy_dtype *dtype = array->dtype->storage;
    for (size_t i = 0; i < dtype->field_count; i++)
        eddy_bit_put(cursor->known_tags, dtype->type_ids[i], true);
    EDDY_TRY(eddy_cursor_open(&cursor->tags, array->children[0], binding, err));
    EDDY_TRY(eddy_even_spans_open(&cursor->spans, array, array, 1, binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

const eddy_encoding eddy_encoding_union = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.union",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = union_deserialize,
    .open = union_open,
};
