// The stored forms of lists, list views and maps.
#include "encodings/nested/list.h"
#include "encodings/plain.h"

// Vortex demands that the offsets' type can count all the elements.
static bool is_worth_storing(const eddy_array *array) {
    const eddy_array *offsets = array->children[OFFSETS];
    uint64_t count = array->children[ELEMENTS]->length;
    return count <= eddy_lane_max(offsets->dtype->lane) &&
           (array->child_count > SIZES || !eddy_offsets_waste_items(offsets, count));
}

eddy_status eddy_list_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    if (!is_worth_storing(array))
        return eddy_node_decline(node);
    eddy_proto_put_uint(&node->metadata, 1, array->children[ELEMENTS]->length);
    for (uint32_t child = OFFSETS; child < array->child_count; child++)
        eddy_proto_put_uint(&node->metadata, child + 1, array->children[child]->dtype->lane);
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

// Turns the offsets of a list into the offsets and sizes of a list view.
static eddy_status split_offsets(eddy_array **children, eddy_node_writer *node,
                                 const eddy_array *array, eddy_error *err) {
    eddy_array *offsets = NULL;
    EDDY_TRY(node->compute(&offsets, node->arena, array->children[OFFSETS], err));
    eddy_lane lane = offsets->dtype->lane;
    size_t width = eddy_lane_size(lane);
    eddy_buffer starts = eddy_buffer_slice(offsets->buffers[0], 0, array->length * width);
    eddy_buffer sizes = {eddy_arena_allocate(node->arena, starts.size), starts.size, NULL};
    if (sizes.data == NULL)
        return eddy_fail_memory(err);
    uint64_t start = eddy_i256_load(starts.data, lane, 0).limbs[0];
    for (uint64_t row = 0; row < array->length; row++) {
        uint64_t stop = eddy_i256_load(starts.data, lane, row + 1).limbs[0];
        memcpy(sizes.data + row * width, &(uint64_t){stop - start}, width);
        start = stop;
    }
    eddy_array_parts parts = eddy_array_parts_of(offsets);
    parts.length = array->length;
    parts.buffers = &starts;
    EDDY_TRY(eddy_node_make_child(&children[OFFSETS], node, &parts, err));
    parts.buffers = &sizes;
    return eddy_node_make_child(&children[SIZES], node, &parts, err);
}

// A stored map has one child, which must be a list view of its entries.
eddy_status eddy_map_serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    if (!is_worth_storing(array))
        return eddy_node_decline(node);
    eddy_array *children[3] = {0};
    for (size_t i = 0; i < array->child_count; i++)
        children[i] = array->children[i];
    if (children[SIZES] == NULL)
        EDDY_TRY(split_offsets(children, node, array, err));
    eddy_array_parts parts = eddy_array_parts_of(array);
    parts.encoding = &eddy_encoding_listview;
    parts.children = children;
    parts.child_count = EDDY_COUNT_OF(children);
    EDDY_TRY(eddy_dtype_list(&parts.dtype, node->context, array->dtype->storage->element,
                             array->dtype->is_nullable, err));
    EDDY_TRY(eddy_dtype_tie(node->arena, parts.dtype, err));
    eddy_array *entries = NULL;
    EDDY_TRY(eddy_node_make_child(&entries, node, &parts, err));
    node->has_validity = true;
    return eddy_node_put_child(node, entries, err);
}
