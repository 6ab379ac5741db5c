#include "array/node.h"

#include <inttypes.h>

#include "array/spelled_size.h"
#include "types/wire_forms.h"

eddy_status eddy_node_expect(const eddy_node *node, size_t buffers, size_t children,
                             size_t optional_children, eddy_error *err) {
    if (node->buffer_count != buffers)
        return eddy_fail_corrupt(err, "it has %zu buffers, not %zu", node->buffer_count, buffers);
    if (node->child_count < children || node->child_count - children > optional_children)
        return eddy_fail_corrupt(err, "it has %zu children, not %zu", node->child_count, children);
    return EDDY_OK;
}

eddy_status eddy_node_expect_dtype(const eddy_node *node, bool fits, eddy_error *err) {
    if (fits)
        return EDDY_OK;
    return eddy_fail_corrupt(err, "it cannot hold values of type %s",
                             eddy_dtype_describe(node->dtype).text);
}

eddy_status eddy_node_expect_no_metadata(const eddy_node *node, eddy_error *err) {
    if (node->metadata.size == 0)
        return EDDY_OK;
    return eddy_fail_corrupt(err, "it has %zu bytes of metadata, and takes none",
                             node->metadata.size);
}

eddy_status eddy_node_child(eddy_array **out, eddy_node *node, size_t index,
                            const eddy_dtype *dtype, uint64_t length, eddy_error *err) {
    *out = NULL;
    if (index >= node->child_count)
        return eddy_fail_corrupt(err, "child %zu is missing", index);
    if (length > EDDY_MAX_ROWS)
        return eddy_fail_corrupt(err, "child %zu claims %" PRIu64 " rows", index, length);
    eddy_array *child = NULL;
    EDDY_TRY(node->parse_child(&child, node, index, dtype, length, err));
    EDDY_TRY(eddy_array_tie(node->arena, child, err));
    *out = child;
    return EDDY_OK;
}

eddy_status eddy_node_integer_child(eddy_array **out, eddy_node *node, size_t index, uint64_t ptype,
                                    bool nullable, uint64_t length, eddy_error *err) {
    *out = NULL;
    if (ptype > EDDY_I64)
        return eddy_fail_corrupt(err, "child %zu must hold integers, and has type number %" PRIu64,
                                 index, ptype);
    return eddy_node_child(out, node, index, eddy_dtype_primitive((eddy_ptype)ptype, nullable),
                           length, err);
}

eddy_status eddy_node_validity(eddy_array **out, eddy_node *node, size_t index, eddy_error *err) {
    *out = NULL;
    if (index >= node->child_count)
        return EDDY_OK;
    return eddy_node_child(out, node, index, eddy_dtype_bool(false), node->length, err);
}

eddy_status eddy_node_buffer(eddy_buffer *out, eddy_node *node, size_t index, uint64_t count,
                             size_t item_size, eddy_error *err) {
    *out = (eddy_buffer){0};
    if (index >= node->buffer_count)
        return eddy_fail_corrupt(err, "buffer %zu is missing", index);
    eddy_buffer buffer = node->buffers[index];
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size != buffer.size)
        return eddy_fail_corrupt(err, "buffer %zu has %zu bytes, not %" PRIu64 " items of %zu",
                                 index, buffer.size, count, item_size);

    size_t alignment = EDDY_MAX(EDDY_MIN(item_size & (0 - item_size), 8), 1);
    if ((uintptr_t)buffer.data % alignment != 0) {
        EDDY_TRY(eddy_buffer_load_all(buffer, err));
        // Any number of nodes can name one buffer.
        EDDY_TRY(eddy_allowance_spend(node->allowance, buffer.size, "a misaligned buffer", err));
        EDDY_TRY(eddy_buffer_new_copy(&buffer, node->context, buffer.data, buffer.size, err));
        EDDY_TRY(eddy_buffer_tie(node->arena, buffer, err));
    }
    *out = buffer;
    return EDDY_OK;
}

eddy_status eddy_node_scalar(eddy_scalar **out, eddy_node *node, const eddy_dtype *dtype,
                             eddy_bytes bytes, eddy_error *err) {
    // Any number of nodes can name one buffer, and each item of a nested value becomes an object.
    uint64_t growth = dtype->lane == EDDY_LANE_SPAN ? sizeof(eddy_scalar) : 1;
    EDDY_TRY(eddy_allowance_spend(node->allowance, bytes.size * growth, "a stored value", err));
    *out = NULL;
    eddy_scalar *scalar = NULL;
    EDDY_TRY(eddy_scalar_from_protobuf(&scalar, node->context, dtype, bytes, err));
    EDDY_TRY(eddy_scalar_tie(node->arena, scalar, err));
    if (node->allowance != NULL && dtype->lane == EDDY_LANE_SPAN && !scalar->is_null) {
        uint64_t size = eddy_scalar_spelled_size(scalar, node->allowance->limit);
        EDDY_TRY(eddy_allowance_spend(node->allowance, size, "a stored value", err));
    }
    *out = scalar;
    return EDDY_OK;
}

eddy_status eddy_node_finish(eddy_array **out, const eddy_node *node, eddy_array_parts parts,
                             eddy_error *err) {
    parts.dtype = node->dtype;
    parts.length = node->length;
    // Old writers left a validity on some children that cannot be null, where it means nothing.
    if (!node->dtype->is_nullable)
        parts.validity = NULL;
    return eddy_array_make(out, node->context, &parts, err);
}
