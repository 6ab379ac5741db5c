// vortex.patched: numbers with patches that are listed block by block.
#include <inttypes.h>

#include "array/node.h"
#include "encodings/integers.h"

extern const eddy_encoding eddy_encoding_patched;

enum {
    CHILD_INNER,
    CHILD_LANE_OFFSETS,
    CHILD_INDICES,
    CHILD_VALUES,
    CHILD_COUNT
};

typedef struct patched_state {
    uint64_t count;
    uint64_t lanes;  // A block's patches are in this many groups, each with an offset.
    uint64_t offset; // The place of row 0 in the first block.
} patched_state;

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(node->dtype->storage, node->dtype->is_nullable);
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->kind == EDDY_KIND_PRIMITIVE, err));
    EDDY_TRY(eddy_node_expect(node, 0, CHILD_COUNT, 0, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    patched_state state = {metadata.field[1].value, metadata.field[2].value,
                           metadata.field[3].value};
    if (state.count > UINT32_MAX || state.lanes == 0 || state.lanes > EDDY_BLOCK ||
        state.offset >= EDDY_BLOCK)
        return eddy_fail_corrupt(err,
                                 "its count of patches, its lanes or its offset is impossible");
    uint64_t groups = eddy_divide_up(state.offset + node->length, EDDY_BLOCK) * state.lanes;
    eddy_array *children[CHILD_COUNT];
    EDDY_TRY(eddy_node_child(&children[CHILD_INNER], node, CHILD_INNER, dtype, node->length, err));
    EDDY_TRY(eddy_node_integer_child(&children[CHILD_LANE_OFFSETS], node, CHILD_LANE_OFFSETS,
                                     EDDY_U32, false, groups + 1, err));
    EDDY_TRY(eddy_node_integer_child(&children[CHILD_INDICES], node, CHILD_INDICES, EDDY_U16, false,
                                     state.count, err));
    EDDY_TRY(eddy_node_child(&children[CHILD_VALUES], node, CHILD_VALUES, dtype, state.count, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_patched,
        .children = children,
        .child_count = CHILD_COUNT,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

typedef struct patched_cursor {
    eddy_cursor cursor;
    eddy_cursor *children[CHILD_COUNT];
} patched_cursor;

// Applies those of a block's patches that fall among `rows`.
static eddy_status patch_block(uint8_t *out, const patched_cursor *self, const eddy_rows *rows,
                               uint64_t block, eddy_error *err) {
    const patched_state *state = self->cursor.array->state;
    uint64_t ends[2];
    EDDY_TRY(eddy_read_pair(ends, self->children[CHILD_LANE_OFFSETS], block * state->lanes,
                            (block + 1) * state->lanes, err));
    if (ends[1] > state->count || ends[0] > ends[1] || ends[1] - ends[0] > EDDY_BLOCK)
        return eddy_fail_corrupt(err, "a block of a vortex.patched array has impossible offsets");
    if (ends[0] == ends[1])
        return EDDY_OK;

    eddy_lane lane = self->cursor.array->dtype->storage->lane;
    uint8_t *value_room = (uint8_t *)self->cursor.scratch + eddy_block_size(lane);
    uint8_t *index_room = value_room + eddy_block_size(lane);
    eddy_rows patches = {.start = ends[0], .count = ends[1] - ends[0]};
    eddy_vector indices;
    EDDY_TRY(eddy_read_integers(&indices, self->children[CHILD_INDICES], &patches, EDDY_LANE_U16,
                                index_room, err));
    eddy_vector values;
    EDDY_TRY(eddy_cursor_read(&values, self->children[CHILD_VALUES], &patches, err));
    eddy_vector_flatten(&values, lane, value_room, eddy_cursor_isa(&self->cursor));

    size_t size = eddy_lane_size(lane);
    for (size_t i = 0; i < patches.count; i++) {
        uint16_t index = ((const uint16_t *)indices.data)[i];
        if (index >= EDDY_BLOCK)
            return eddy_fail_corrupt(err, "a patch of a vortex.patched array is outside its block");
        uint64_t at = block * EDDY_BLOCK + index - state->offset - rows->start;
        if (at < rows->count)
            memcpy(out + at * size, (const uint8_t *)values.data + i * size, size);
    }
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    const patched_cursor *self = (patched_cursor *)cursor;
    eddy_lane lane = cursor->array->dtype->storage->lane;
    eddy_rows asked = eddy_rows_untargeted(rows);
    eddy_vector inner;
    EDDY_TRY(eddy_cursor_read(&inner, self->children[CHILD_INNER], &asked, err));
    uint8_t *values = eddy_cursor_output(cursor, rows, lane);
    eddy_vector_write(values, lane, &inner, eddy_cursor_isa(cursor));
    *out = eddy_vector_flat(lane, values, rows->count);
    out->valid = inner.valid;

    uint64_t position = ((const patched_state *)cursor->array->state)->offset + rows->start;
    uint64_t last_block = (position + rows->count - 1) / EDDY_BLOCK;
    for (uint64_t block = position / EDDY_BLOCK; block <= last_block; block++)
        EDDY_TRY(patch_block(values, self, rows, block, err));
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    size_t scratch_size =
        2 * eddy_block_size(array->dtype->storage->lane) + eddy_block_size(EDDY_LANE_U16);
    patched_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = read_values;
    for (size_t i = 0; i < CHILD_COUNT; i++)
        EDDY_TRY(eddy_cursor_open(&self->children[i], array->children[i], binding, err));
    *out = &self->cursor;
    return EDDY_OK;
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " patches=%" PRIu64, ((const patched_state *)array->state)->count);
}

const eddy_encoding eddy_encoding_patched = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.patched",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .open = open_values,
    .describe = describe,
};
