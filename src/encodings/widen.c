// vortex.widen: integers stored in a narrower type than their dtype.
#include "array/node.h"
#include "encodings/wrapper.h"

extern const eddy_encoding eddy_encoding_widen;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(storage), err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    uint64_t ptype = metadata.field[1].value;
    uint64_t narrowest = eddy_lane_is_unsigned(storage->lane) ? EDDY_U8 : EDDY_I8;
    if (ptype < narrowest || ptype > storage->lane)
        return eddy_fail_corrupt(err, "its child is not a narrower form of %s",
                                 eddy_dtype_describe(storage).text);
    eddy_array *narrow = NULL;
    EDDY_TRY(eddy_node_integer_child(&narrow, node, 0, ptype, node->dtype->is_nullable,
                                     node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_widen, .children = &narrow, .child_count = 1};
    return eddy_node_finish(out, node, parts, err);
}

const eddy_encoding eddy_encoding_widen = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.widen",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .open = eddy_wrapper_open,
    .open_test = eddy_wrapper_open_test,
};
