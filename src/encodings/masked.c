// vortex.masked: values without nulls, and a validity to go with them.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/wrapper.h"

extern const eddy_encoding eddy_encoding_masked;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->is_nullable, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 1, err));
    eddy_array *values = NULL;
    eddy_array *validity = NULL;
    const eddy_dtype *dtype = eddy_dtype_with_nullable(node->dtype, false);
    EDDY_TRY(eddy_node_child(&values, node, 0, dtype, node->length, err));
    EDDY_TRY(eddy_node_validity(&validity, node, 1, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_masked,
        .children = &values,
        .child_count = 1,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

const eddy_encoding eddy_encoding_masked = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.masked",
    .takes_extension = true,
    .nulls = EDDY_NULLS_OWN,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = eddy_wrapper_open,
    .open_test = eddy_wrapper_open_test,
};
