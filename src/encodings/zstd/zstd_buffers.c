// vortex.zstd_buffers: another node, with each of its buffers as a zstd frame. Parsing gives that
// node, since what it checks depends on the buffers.
#include "array/node.h"
#include "encodings/registry.h"
#include "encodings/zstd/frame.h"

enum {
    FIELD_INNER_ID = 1,
    FIELD_INNER_METADATA = 2,
    FIELD_SIZES = 3,
    FIELD_INNER_CHILDREN = 7
};

extern const eddy_encoding eddy_encoding_zstd_buffers;

static void release_buffer(void *buffer) {
    eddy_buffer_release(buffer);
}

// The buffers last as long as the node's arena.
static eddy_status decompress_all(eddy_buffer *buffers, eddy_node *node, eddy_bytes sizes,
                                  eddy_error *err) {
    eddy_zstd_decoder decoder = {.arena = node->arena, .allowance = node->allowance};
    size_t count = 0;
    for (; count < node->buffer_count && sizes.size > 0; count++) {
        uint64_t size = 0;
        EDDY_TRY(eddy_proto_next_varint(&size, &sizes, err));
        EDDY_TRY(eddy_zstd_decompress(&buffers[count], &decoder, node->buffers[count],
                                      (eddy_buffer){0}, size, err));
        EDDY_TRY(eddy_arena_defer(node->arena, release_buffer, &buffers[count], err));
    }
    if (count < node->buffer_count || sizes.size > 0)
        return eddy_fail_corrupt(err, "it does not list a size for each of its buffers");
    return EDDY_OK;
}

static eddy_status zstd_buffers_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    eddy_bytes id = metadata.field[FIELD_INNER_ID].bytes;
    const eddy_encoding *inner = eddy_encoding_find(id);
    if (inner == NULL || inner->deserialize == NULL)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "unknown encoding %.*s", EDDY_BYTES_ARGS(id));
    if (inner == &eddy_encoding_zstd_buffers)
        return eddy_fail_corrupt(err, "it names itself as the encoding that it wraps");
    uint64_t child_count = eddy_proto_has(&metadata, FIELD_INNER_CHILDREN)
                               ? metadata.field[FIELD_INNER_CHILDREN].value
                               : node->child_count;
    if (child_count > node->child_count)
        return eddy_fail_corrupt(err, "it has fewer children than the node that it wraps");
    eddy_buffer *buffers = eddy_arena_zeroed(node->arena, node->buffer_count + 1, sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(decompress_all(buffers, node, metadata.field[FIELD_SIZES].bytes, err));

    // In place, since the walker may know the node by its address.
    eddy_node outer = *node;
    node->metadata = metadata.field[FIELD_INNER_METADATA].bytes;
    node->buffers = buffers;
    node->child_count = child_count;
    eddy_status status = inner->deserialize(out, node, err);
    *node = outer;
    if (status != EDDY_OK)
        eddy_error_context(err, "%s", inner->id);
    return status;
}

const eddy_encoding eddy_encoding_zstd_buffers = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.zstd_buffers",
    .deserialize = zstd_buffers_deserialize,
};
