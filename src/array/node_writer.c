#include "array/node_writer.h"

#include "types/wire_forms.h"

eddy_status eddy_node_put_buffer(eddy_node_writer *node, eddy_buffer bytes, size_t alignment,
                                 eddy_error *err) {
    return eddy_list_push(node->arena, &node->buffers, err, (eddy_stored_buffer){bytes, alignment});
}

eddy_status eddy_node_put_child(eddy_node_writer *node, const eddy_array *child, eddy_error *err) {
    return eddy_list_push(node->arena, &node->children, err, child);
}

eddy_status eddy_node_make_child(eddy_array **out, eddy_node_writer *node,
                                 const eddy_array_parts *parts, eddy_error *err) {
    EDDY_TRY(eddy_array_make(out, node->context, parts, err));
    return eddy_array_tie(node->arena, *out, err);
}

eddy_status eddy_node_put_children(eddy_node_writer *node, const eddy_array *array,
                                   eddy_error *err) {
    for (size_t i = 0; i < array->child_count; i++)
        EDDY_TRY(eddy_node_put_child(node, array->children[i], err));
    return EDDY_OK;
}

eddy_status eddy_node_put_validity(eddy_node_writer *node, const eddy_array *array,
                                   eddy_error *err) {
    node->has_validity = true;
    return array->validity != NULL ? eddy_node_put_child(node, array->validity, err) : EDDY_OK;
}

void eddy_node_put_scalar(eddy_node_writer *node, uint32_t number, const eddy_scalar *value) {
    size_t begun = number != 0 ? eddy_proto_begin(&node->metadata, number) : 0;
    eddy_scalar_to_protobuf(&node->metadata, value, node->oldest_reader);
    if (number != 0)
        eddy_proto_end(&node->metadata, begun);
}

eddy_status eddy_node_put_scalar_buffer(eddy_node_writer *node, const eddy_scalar *value,
                                        eddy_error *err) {
    if (!eddy_scalar_is_storable(value, node->oldest_reader))
        return eddy_node_decline(node);
    eddy_proto_writer message = {.arena = node->arena};
    eddy_scalar_to_protobuf(&message, value, node->oldest_reader);
    if (message.has_failed)
        return eddy_fail_memory(err);
    return eddy_node_put_buffer(node, (eddy_buffer){message.data, message.size, NULL}, 1, err);
}
