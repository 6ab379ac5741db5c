// vortex.ext: an extension dtype over an array of its storage.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/wrapper.h"

extern const eddy_encoding eddy_encoding_ext;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->kind == EDDY_KIND_EXTENSION, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 0, err));
    eddy_array *storage = NULL;
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(node->dtype->element, node->dtype->is_nullable);
    EDDY_TRY(eddy_node_child(&storage, node, 0, dtype, node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_ext, .children = &storage, .child_count = 1};
    return eddy_node_finish(out, node, parts, err);
}

const eddy_encoding eddy_encoding_ext = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.ext",
    .takes_extension = true,
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = eddy_node_put_children,
    .open = eddy_wrapper_open,
    .open_test = eddy_wrapper_open_test,
};
