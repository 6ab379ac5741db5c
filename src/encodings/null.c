// vortex.null: the array of the Null dtype, which stores nothing.
#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"

extern const eddy_encoding eddy_encoding_null;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_NULL, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 0, 0, err));
    return eddy_node_finish(out, node, (eddy_array_parts){.encoding = &eddy_encoding_null}, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return eddy_cursor_open_constant(out, array, eddy_vector_all_null(EDDY_LANE_BIT, 0), binding,
                                     err);
}

static eddy_validity_kind validity_kind(const eddy_array *array) {
    (void)array;
    return EDDY_ALL_INVALID;
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    (void)array;
    (void)err;
    node->has_validity = true; // Every row is null already.
    return EDDY_OK;
}

const eddy_encoding eddy_encoding_null = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.null",
    .nulls = EDDY_NULLS_CUSTOM,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .validity_kind = validity_kind,
};
