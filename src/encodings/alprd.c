// vortex.alprd: the bits of floats cut in two. The left parts repeat, so they are codes into a tiny
// dictionary, with patches for the rest.
#include "array/node_writer.h"
#include "encodings/alp.h"
#include "encodings/integers.h"
#include "kernels/move.h"
#include "kernels/numeric.h"

static eddy_status parse_dictionary(eddy_alprd_state *state, uint64_t length, eddy_bytes entries,
                                    eddy_error *err) {
    if (length > EDDY_ALPRD_CODES)
        return eddy_fail_corrupt(err, "its dictionary has more than %d entries", EDDY_ALPRD_CODES);
    state->dictionary_length = (unsigned)length;
    for (size_t i = 0; i < length; i++) {
        uint64_t entry = UINT64_MAX;
        if (entries.size > 0)
            EDDY_TRY(eddy_proto_next_varint(&entry, &entries, err));
        if (entry > UINT16_MAX)
            return eddy_fail_corrupt(err, "an entry of its dictionary is missing or too wide");
        state->dictionary[i] = (uint16_t)entry;
    }
    return EDDY_OK;
}

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_lane lane = node->dtype->storage->lane;
    bool nullable = node->dtype->is_nullable;
    EDDY_TRY(eddy_node_expect_dtype(node, lane == EDDY_LANE_F32 || lane == EDDY_LANE_F64, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    if (metadata.field[1].value >= 8 * eddy_lane_size(lane))
        return eddy_fail_corrupt(err, "its right part leaves no room for a left one");
    eddy_alprd_state state = {.right_width = (unsigned)metadata.field[1].value};
    EDDY_TRY(parse_dictionary(&state, metadata.field[2].value, metadata.field[3].bytes, err));
    uint64_t code_type = metadata.field[4].value;
    if (code_type > EDDY_U64)
        return eddy_fail_corrupt(err, "its codes are not unsigned integers");

    eddy_array *children[4] = {0};
    // Old writers made the patches as nullable as the array, and that reads the new ones too.
    if (eddy_proto_has(&metadata, 5))
        EDDY_TRY(eddy_patches_parse(&state.patches, children + 2, node, metadata.field[5].bytes, 2,
                                    eddy_dtype_primitive((eddy_ptype)code_type, nullable), err));
    EDDY_TRY(eddy_node_expect(node, 0, 2 + state.patches.stored_children, 0, err));
    EDDY_TRY(
        eddy_node_integer_child(&children[0], node, 0, code_type, nullable, node->length, err));
    EDDY_TRY(eddy_node_integer_child(&children[1], node, 1, EDDY_U8 + eddy_lane_log2(lane), false,
                                     node->length, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_alprd,
        .children = children,
        .child_count = state.patches.count > 0 ? 4 : 2,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    const eddy_alprd_state *state = array->state;
    eddy_proto_put_uint(&node->metadata, 1, state->right_width);
    eddy_proto_put_uint(&node->metadata, 2, state->dictionary_length);
    size_t begun = eddy_proto_begin(&node->metadata, 3);
    for (size_t i = 0; i < state->dictionary_length; i++)
        eddy_proto_put_varint(&node->metadata, state->dictionary[i]);
    eddy_proto_end(&node->metadata, begun);
    eddy_proto_put_uint(&node->metadata, 4, array->children[0]->dtype->lane);
    eddy_patches_serialize(node, 5, &state->patches, array->children + 2);
    return eddy_node_put_children(node, array, err);
}

typedef struct alprd_cursor {
    eddy_cursor cursor;
    eddy_cursor *codes;
    eddy_cursor *right;
    eddy_patch_reader patches;
} alprd_cursor;

// Only the code of a row that is valid, wanted and not patched is ever followed.
static eddy_status check_codes(const eddy_cursor *cursor, const eddy_vector *codes,
                               const eddy_rows *rows, const eddy_patch_hits *hits,
                               eddy_error *err) {
    unsigned limit = ((const eddy_alprd_state *)cursor->array->state)->dictionary_length;
    const eddy_move_kernels *move = eddy_move_kernels_for(eddy_cursor_isa(cursor));
    if (move->greatest[1](codes->data, rows->count) < limit)
        return EDDY_OK;
    for (size_t i = 0, hit = 0; i < rows->count; i++) {
        if (hit < hits->count && hits->rows[hit] == i)
            hit++;
        else if (((const uint16_t *)codes->data)[i] >= limit && eddy_bit_or_all(codes->valid, i) &&
                 eddy_bit_or_all(rows->demand, i))
            return eddy_fail_corrupt(err, "a code of a vortex.alprd array is past its dictionary");
    }
    return EDDY_OK;
}

static eddy_status read_values(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    alprd_cursor *self = (alprd_cursor *)cursor;
    const eddy_alprd_state *state = cursor->array->state;
    const eddy_numeric_kernels *kernels = eddy_numeric_kernels_for(eddy_cursor_isa(cursor));
    eddy_lane lane = cursor->array->dtype->storage->lane;
    unsigned log2 = eddy_lane_log2(lane);

    uint16_t *left = (uint16_t *)((uint8_t *)cursor->scratch + eddy_block_size(lane));
    eddy_patch_hits hits;
    EDDY_TRY(eddy_patches_find(&hits, &self->patches, rows, err));
    EDDY_TRY(eddy_read_integers(out, self->codes, rows, EDDY_LANE_U16, left, err));
    EDDY_TRY(check_codes(cursor, out, rows, &hits, err));
    kernels->alprd_left(left, out->data, state->dictionary, rows->count);
    eddy_patches_apply(left, &self->patches, &hits);

    void *values = eddy_cursor_output(cursor, rows, lane);
    eddy_vector right;
    EDDY_TRY(eddy_read_integers(&right, self->right, rows, (eddy_lane)log2, values, err));
    kernels->alprd_join[log2](values, left, right.data, state->right_width, rows->count);
    out->lane = lane;
    out->data = values;
    return EDDY_OK;
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    const eddy_alprd_state *state = array->state;
    size_t scratch_size =
        eddy_block_size(array->dtype->storage->lane) + eddy_block_size(EDDY_LANE_U16);
    alprd_cursor *self = eddy_cursor_new(binding, array, sizeof *self, scratch_size);
    if (self == NULL)
        return eddy_fail_memory(err);
    self->cursor.read = self->cursor.gather = read_values;
    self->patches = eddy_patch_reader_of(&self->cursor, state->patches, array->children + 2, NULL,
                                         EDDY_LANE_U16);
    *out = &self->cursor;
    EDDY_TRY(eddy_cursor_open(&self->codes, array->children[0], binding, err));
    return eddy_cursor_open(&self->right, array->children[1], binding, err);
}

static void describe(eddy_printer *printer, const eddy_array *array) {
    const eddy_alprd_state *state = array->state;
    eddy_print(printer, " right_width=%u", state->right_width);
    eddy_patches_describe(printer, &state->patches);
}

const eddy_encoding eddy_encoding_alprd = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.alprd",
    .nulls = EDDY_NULLS_FIRST_CHILD,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
    .describe = describe,
};
