#include "file/serialized.h"

#include "array/node.h"
#include "encodings/registry.h"
#include "encodings/user/user.h"

enum {
    MAX_DEPTH = 80,
    USUAL_METADATA_SIZE = 768,
    BUFFER_SPEC_SIZE = 8,
    // A node that is not shared takes more bytes than this: its table, and the offset to that.
    LEAST_NODE_SIZE = 8,
    // Many layouts can name one segment, so a large tree counts for what its cursors may take.
    FREE_NODES = 64,
    NODE_COST = 4 << 10,
    BUFFER_COST = 64
};

typedef struct tree {
    eddy_context *context;
    eddy_arena arena;
    eddy_flatbuffer flatbuffer;
    const eddy_encoding_ids *encodings;
    eddy_buffer *buffers;
    size_t buffer_count;
    eddy_allowance *allowance;
    size_t node_count;
    size_t bytes_left; // Tables can be shared, so the size alone does not bound the work.
    unsigned depth;
} tree;

typedef struct walker {
    tree *whole;
    eddy_table_list children;
} walker;

static eddy_status find_encoding(const eddy_encoding **out, const tree *whole, size_t index,
                                 eddy_error *err) {
    const eddy_encoding_ids *encodings = whole->encodings;
    if (index >= encodings->count)
        return eddy_fail_corrupt(err, "an array names encoding %zu, and only %zu are listed", index,
                                 encodings->count);
    *out = atomic_load_explicit(&encodings->found[index], memory_order_relaxed);
    if (*out != NULL)
        return EDDY_OK;
    *out = eddy_encoding_find_in(whole->context, encodings->ids[index]);
    if (*out == NULL)
        return eddy_fail(err, EDDY_EUNSUPPORTED, "the encoding \"%.*s\" is not known",
                         EDDY_BYTES_ARGS(encodings->ids[index]));
    // A registered one belongs to this context, and the next reader may have another.
    if (eddy_encoding_as_user(*out) == NULL)
        atomic_store_explicit(&encodings->found[index], *out, memory_order_relaxed);
    return EDDY_OK;
}

static eddy_status pay_for_node(tree *whole, const eddy_node *node, eddy_error *err) {
    size_t least_size = LEAST_NODE_SIZE + node->buffer_count * sizeof(uint16_t);
    if (least_size > whole->bytes_left)
        return eddy_fail_corrupt(err, "an array's nodes repeat far more than its size allows");
    whole->bytes_left -= least_size;
    uint64_t cost = node->buffer_count * BUFFER_COST + node->metadata.size;
    cost += ++whole->node_count > FREE_NODES ? NODE_COST : 0;
    return eddy_allowance_spend(whole->allowance, cost, "the nodes of an array", err);
}

static eddy_status find_buffers(eddy_node *node, tree *whole, eddy_bytes indices, eddy_error *err) {
    node->buffer_count = indices.size / sizeof(uint16_t);
    EDDY_TRY(pay_for_node(whole, node, err));
    eddy_buffer *buffers = eddy_arena_allocate(&whole->arena, node->buffer_count * sizeof *buffers);
    if (buffers == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < node->buffer_count; i++) {
        size_t index = eddy_load_u16(indices.data + i * sizeof(uint16_t));
        if (index >= whole->buffer_count)
            return eddy_fail_corrupt(err, "an array names buffer %zu, and has only %zu", index,
                                     whole->buffer_count);
        buffers[i] = whole->buffers[index];
    }
    node->buffers = buffers;
    return EDDY_OK;
}

static eddy_status parse_child(eddy_array **out, eddy_node *parent, size_t index,
                               const eddy_dtype *dtype, uint64_t length, eddy_error *err);

static eddy_status parse_node(eddy_array **out, tree *whole, eddy_table table,
                              const eddy_dtype *dtype, uint64_t length, eddy_error *err) {
    *out = NULL;
    if (whole->depth == MAX_DEPTH)
        return eddy_fail(err, EDDY_ELIMIT, "encodings are nested deeper than the limit of %d",
                         MAX_DEPTH);
    walker below = {whole, eddy_table_children(table, 2)};
    eddy_node node = {
        .context = whole->context,
        .arena = &whole->arena,
        .dtype = dtype,
        .length = length,
        .metadata = eddy_table_bytes(table, 1, 1),
        .child_count = below.children.count,
        .allowance = whole->allowance,
        .parse_child = parse_child,
        .walker = &below,
    };
    size_t encoding_index = eddy_table_uint(table, 0, 2);
    EDDY_TRY(find_buffers(&node, whole, eddy_table_bytes(table, 3, sizeof(uint16_t)), err));
    EDDY_TRY(eddy_flatbuffer_check(&whole->flatbuffer, "an array's metadata", err));
    EDDY_TRY(find_encoding(&node.encoding, whole, encoding_index, err));

    whole->depth++;
    eddy_status status = node.encoding->deserialize(out, &node, err);
    whole->depth--;
    if (status != EDDY_OK)
        eddy_error_context(err, "%s", node.encoding->id);
    return status;
}

static eddy_status parse_child(eddy_array **out, eddy_node *parent, size_t index,
                               const eddy_dtype *dtype, uint64_t length, eddy_error *err) {
    const walker *from = parent->walker;
    EDDY_TRY(eddy_allowance_check_rows(parent->allowance, length, parent->length, err));
    return parse_node(out, from->whole, eddy_table_at(from->children, index), dtype, length, err);
}

static eddy_status place_buffers(tree *whole, eddy_bytes specs, eddy_buffer data, eddy_error *err) {
    whole->buffer_count = specs.size / BUFFER_SPEC_SIZE;
    whole->buffers =
        eddy_arena_allocate(&whole->arena, whole->buffer_count * sizeof *whole->buffers);
    if (whole->buffers == NULL)
        return eddy_fail_memory(err);
    size_t offset = 0;
    for (size_t i = 0; i < whole->buffer_count; i++) {
        const uint8_t *spec = specs.data + i * BUFFER_SPEC_SIZE;
        size_t size = eddy_load_u32(spec + 4);
        offset += eddy_load_u16(spec);
        if (offset + size > data.size)
            return eddy_fail_corrupt(err, "buffer %zu runs past the end of its array", i);
        if (spec[3] != 0)
            return eddy_fail(err, EDDY_EUNSUPPORTED,
                             "buffer %zu is compressed, which the format does not define yet", i);
        whole->buffers[i] = eddy_buffer_slice(data, offset, size);
        offset += size;
    }
    return EDDY_OK;
}

eddy_status eddy_serialized_metadata(eddy_bytes *out, eddy_buffer segment, eddy_error *err) {
    if (segment.size < sizeof(uint32_t))
        return eddy_fail_corrupt(err, "%zu bytes are too few for an array", segment.size);
    size_t end = segment.size - sizeof(uint32_t);
    size_t guess = EDDY_MIN(segment.size, USUAL_METADATA_SIZE);
    EDDY_TRY(eddy_buffer_load(segment, segment.size - guess, guess, err));
    size_t size = eddy_load_u32(segment.data + end);
    if (size > end)
        return eddy_fail_corrupt(err, "an array of %zu bytes claims %zu bytes of metadata",
                                 segment.size, size);
    *out = (eddy_bytes){segment.data + end - size, size};
    return eddy_buffer_load(segment, end - size, size, err);
}

eddy_status eddy_serialized_parse(eddy_array **out, eddy_context *context, eddy_buffer segment,
                                  const eddy_encoding_ids *encodings, const eddy_dtype *dtype,
                                  uint64_t length, eddy_allowance *allowance, eddy_error *err) {
    *out = NULL;
    tree whole = {.context = context,
                  .arena = {.context = context},
                  .encodings = encodings,
                  .allowance = allowance};
    EDDY_TRY(eddy_serialized_metadata(&whole.flatbuffer.bytes, segment, err));
    whole.bytes_left = whole.flatbuffer.bytes.size;
    eddy_table array = eddy_flatbuffer_root(&whole.flatbuffer);
    eddy_buffer data =
        eddy_buffer_slice(segment, 0, (size_t)(whole.flatbuffer.bytes.data - segment.data));
    eddy_status status =
        place_buffers(&whole, eddy_table_bytes(array, 1, BUFFER_SPEC_SIZE), data, err);
    if (status == EDDY_OK && !eddy_table_has(array, 0))
        status = eddy_fail_corrupt(err, "an array has no root node");
    if (status == EDDY_OK)
        status = parse_node(out, &whole, eddy_table_child(array, 0), dtype, length, err);
    eddy_arena_reset(&whole.arena);
    return status;
}
