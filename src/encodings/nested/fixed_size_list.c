// vortex.fixed_size_list: the same number of elements for every row, null or not.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/nested/nested.h"
#include "encodings/plain.h"

static eddy_status fixed_size_list_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->kind == EDDY_KIND_FIXED_SIZE_LIST, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, 1, 1, err));
    uint64_t count = 0;
    if (__builtin_mul_overflow(node->length, dtype->list_size, &count) || count > EDDY_MAX_ROWS)
        return eddy_fail_corrupt(err, "the lists have too many elements to count");
    eddy_array *elements = NULL;
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_child(&elements, node, 0, dtype->element, count, err));
    EDDY_TRY(eddy_node_validity(&validity, node, 1, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_fixed_size_list,
        .children = &elements,
        .child_count = 1,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status fixed_size_list_open(eddy_cursor **out, const eddy_array *array,
                                        eddy_binding *binding, eddy_error *err) {
    uint32_t size = array->dtype->storage->list_size;
    return eddy_even_spans_open(out, array, array->children[0], size, binding, err);
}

static eddy_status fixed_size_list_serialize(eddy_node_writer *node, const eddy_array *array,
                                             eddy_error *err) {
    if (array->children[0]->length != array->length * array->dtype->storage->list_size)
        return eddy_node_decline(node);
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

const eddy_encoding eddy_encoding_fixed_size_list = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.fixed_size_list",
    .mask_rule = true,
    .deserialize = fixed_size_list_deserialize,
    .serialize = fixed_size_list_serialize,
    .open = fixed_size_list_open,
};
