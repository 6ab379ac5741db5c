// vortex.primitive: plain integers and floats.
#include "encodings/fixed_width.h"
#include "encodings/plain.h"

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *storage = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, storage->kind == EDDY_KIND_PRIMITIVE, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    eddy_array_parts parts = {.encoding = &eddy_encoding_primitive};
    return eddy_fixed_width_parse(out, node, parts, storage->lane, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return eddy_fixed_width_open(out, array, array->dtype->storage->lane, binding, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    return eddy_fixed_width_store(node, array, array->dtype->storage->lane, err);
}

const eddy_encoding eddy_encoding_primitive = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.primitive",
    .ignores_demand = true,
    .mask_rule = true,
    .loads_parts = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
};
