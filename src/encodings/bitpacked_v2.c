// fastlanes.bitpacked.v2: bit-packing with a width for each block, as Vortex 0.90 to 0.93 store it.
#include "encodings/block_cursor.h"
#include "encodings/integers.h"
#include "encodings/patches.h"
#include "kernels/unpack.h"

extern const eddy_encoding eddy_encoding_bitpacked_v2;

// Children: the byte at which each block starts and the last one ends, and the patches' two.
typedef struct packed_state {
    uint64_t offset;
    eddy_patches patches;
} packed_state;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(node->dtype->storage, node->dtype->is_nullable);
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_integer(dtype), err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    packed_state state = {.offset = metadata.field[1].value};
    if (state.offset >= EDDY_BLOCK)
        return eddy_fail_corrupt(err, "its offset lies outside the first block");
    eddy_array *children[3] = {0};
    if (eddy_proto_has(&metadata, 3))
        EDDY_TRY(eddy_patches_parse(&state.patches, children + 1, node, metadata.field[3].bytes, 0,
                                    dtype, err));
    size_t first_own = state.patches.stored_children;
    EDDY_TRY(eddy_node_expect(node, 1, first_own + 1, 1, err));
    eddy_array *validity = NULL;
    if (node->child_count > first_own + 1)
        EDDY_TRY(eddy_node_validity(&validity, node, first_own, err));
    uint64_t blocks = eddy_divide_up(state.offset + node->length, EDDY_BLOCK);
    EDDY_TRY(eddy_node_integer_child(&children[0], node, node->child_count - 1,
                                     metadata.field[2].value, false, blocks + 1, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_bitpacked_v2,
        .buffers = node->buffers,
        .buffer_count = 1,
        .children = children,
        .child_count = state.patches.count > 0 ? 3 : 1,
        .validity = validity,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

typedef struct packed_cursor {
    eddy_block_cursor blocks;
    eddy_cursor *bounds;
    eddy_patch_reader patches;
} packed_cursor;

static eddy_status unpack_block(void *out, eddy_lane lane, eddy_cursor *cursor, uint64_t block,
                                eddy_error *err) {
    const packed_cursor *self = (packed_cursor *)cursor;
    uint64_t origin[2];
    uint64_t bounds[2];
    EDDY_TRY(eddy_read_pair(origin, self->bounds, 0, 0, err));
    EDDY_TRY(eddy_read_pair(bounds, self->bounds, block, block + 1, err));
    eddy_buffer buffer = cursor->array->buffers[0];
    uint64_t start = bounds[0] - origin[0];
    uint64_t size = bounds[1] - bounds[0];
    if (start > buffer.size || size > buffer.size - start || size % EDDY_PACKED_ROW != 0 ||
        size > EDDY_BLOCK * eddy_lane_size(lane))
        return eddy_fail_corrupt(err, "a block of a %s array has impossible bounds",
                                 cursor->array->encoding->id);
    EDDY_TRY(eddy_buffer_load(buffer, start, size, err));
    eddy_packing packing = {eddy_lane_log2(lane), (unsigned)(size / EDDY_PACKED_ROW)};
    eddy_unpack_kernels_for(eddy_cursor_isa(cursor))
        ->unpack(out, packing.word_log2, eddy_buffer_slice(buffer, start, size).data, packing, 0);
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    packed_cursor *self = (packed_cursor *)cursor;
    eddy_lane lane = cursor->array->dtype->storage->lane;
    void *values = NULL;
    EDDY_TRY(eddy_block_cursor_read(&values, &self->blocks, rows, lane, err));
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    eddy_patches_apply(values, &self->patches, &hits);
    eddy_cursor_count(cursor, EDDY_COUNTER_VALUES_DECODED, rows->count);
    *out = eddy_vector_flat(lane, values, rows->count);
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    const packed_state *state = array->state;
    eddy_lane lane = array->dtype->storage->lane;
    packed_cursor *self = eddy_cursor_new(binding, array, sizeof *self, eddy_block_size(lane));
    if (self == NULL)
        return eddy_fail_memory(err);
    *out = &self->blocks.cursor;
    self->blocks.cursor.read = read_values;
    self->blocks.decode = unpack_block;
    self->blocks.offset = state->offset;
    self->patches = eddy_patch_reader_of(*out, state->patches, array->children + 1, NULL, lane);
    return eddy_cursor_open(&self->bounds, array->children[0], binding, err);
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    eddy_patches_describe(printer, &((const packed_state *)array->state)->patches);
}

const eddy_encoding eddy_encoding_bitpacked_v2 = {
    .struct_size = sizeof(eddy_encoding),
    .id = "fastlanes.bitpacked.v2",
    .loads_parts = true,
    .deserialize = deserialize,
    .open = open_values,
    .describe = describe,
};
