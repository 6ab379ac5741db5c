// vortex.bool: a bit for each row.
#include "array/cursor.h"
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/plain.h"
#include "kernels/logic.h"

static eddy_status deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    EDDY_TRY(eddy_node_expect_dtype(node, node->dtype->storage->kind == EDDY_KIND_BOOL, err));
    EDDY_TRY(eddy_node_expect(node, 1, 0, 1, err));
    eddy_proto_message metadata;
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    eddy_bool_state state = {.offset = metadata.field[1].value};
    if (state.offset >= 8)
        return eddy_fail_corrupt(err, "its offset is more than 7 bits");
    if (node->buffers[0].size < eddy_divide_up(state.offset + node->length, 8))
        return eddy_fail_corrupt(err, "its buffer has fewer bits than it has rows");
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_bool,
        .buffers = node->buffers,
        .buffer_count = 1,
        .validity = validity,
        .state = &state,
        .state_size = sizeof state,
    };
    return eddy_node_finish(out, node, parts, err);
}

static uint64_t offset_of(const eddy_array *array) {
    return ((const eddy_bool_state *)array->state)->offset;
}

static eddy_status read_bits(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                             eddy_error *err) {
    eddy_buffer bits = cursor->array->buffers[0];
    uint64_t start = offset_of(cursor->array) + rows->start;
    EDDY_TRY(eddy_buffer_load(bits, start / 8, eddy_divide_up(start % 8 + rows->count, 8), err));
    const uint8_t *first = bits.data + start / 8;
    // Readers of a bitmap take a whole block of aligned words.
    if (rows->count == EDDY_BLOCK && start % 8 == 0 && (uintptr_t)first % sizeof(uint64_t) == 0) {
        *out = eddy_vector_flat(EDDY_LANE_BIT, first, rows->count);
        return EDDY_OK;
    }
    uint64_t *words = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    eddy_bits_copy(words, 0, first, start % 8, rows->count);
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, rows->count);
    return EDDY_OK;
}

static eddy_status gather_bits(eddy_vector *out, eddy_cursor *cursor, const eddy_rows *rows,
                               eddy_error *err) {
    eddy_buffer bits = cursor->array->buffers[0];
    uint64_t offset = offset_of(cursor->array);
    if (eddy_buffer_is_partial(bits)) {
        for (size_t i = 0; i < rows->count; i++)
            EDDY_TRY(eddy_buffer_load(bits, (offset + rows->indices[i]) / 8, 1, err));
    }
    uint64_t *words = eddy_cursor_output(cursor, rows, EDDY_LANE_BIT);
    for (size_t first = 0; first < rows->count; first += 64) {
        uint64_t word = 0;
        for (size_t i = 0; i < EDDY_MIN(rows->count - first, 64); i++)
            word |= (uint64_t)eddy_bit_get(bits.data, offset + rows->indices[first + i]) << i;
        words[first / 64] = word;
    }
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, rows->count);
    return EDDY_OK;
}

// Whole blocks that are in memory and aligned take one pass.
static eddy_status sift_bits(uint64_t *wanted, eddy_cursor *cursor, uint64_t start, uint64_t count,
                             eddy_error *err) {
    eddy_buffer bits = cursor->array->buffers[0];
    uint64_t bit = offset_of(cursor->array) + start;
    const uint8_t *first = bits.data + bit / 8;
    uint64_t done = 0;
    if (!eddy_buffer_is_partial(bits) && bit % 8 == 0 && (uintptr_t)first % sizeof(uint64_t) == 0) {
        done = count / EDDY_BLOCK * EDDY_BLOCK;
        eddy_logic_kernels_for(eddy_cursor_isa(cursor))
            ->combine(wanted, wanted, (const uint64_t *)first, 0, done / 64);
    }
    return eddy_sift_blocks(wanted + done / 64, cursor, start + done, count - done, err);
}

static eddy_status open_values(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    eddy_cursor *cursor = eddy_cursor_new(binding, array, sizeof *cursor, sizeof(eddy_block_bits));
    if (cursor == NULL)
        return eddy_fail_memory(err);
    cursor->read = read_bits;
    cursor->gather = gather_bits;
    cursor->sift = sift_bits;
    *out = cursor;
    return EDDY_OK;
}

static eddy_status serialize(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    uint64_t offset = offset_of(array);
    eddy_proto_put_uint(&node->metadata, 1, offset % 8);
    eddy_buffer bits = eddy_buffer_slice(array->buffers[0], offset / 8,
                                         eddy_divide_up(offset % 8 + array->length, 8));
    EDDY_TRY(eddy_buffer_load_all(bits, err));
    // The bits after the last row may be anything, and the same rows must give the same bytes.
    unsigned used = (offset + array->length) % 8;
    if (used != 0 && bits.data[bits.size - 1] >> used != 0) {
        uint8_t *copy = eddy_arena_allocate(node->arena, bits.size);
        if (copy == NULL)
            return eddy_fail_memory(err);
        memcpy(copy, bits.data, bits.size);
        copy[bits.size - 1] &= (uint8_t)eddy_low_bits(used);
        bits = (eddy_buffer){copy, bits.size, NULL};
    }
    EDDY_TRY(eddy_node_put_buffer(node, bits, 1, err));
    return eddy_node_put_validity(node, array, err);
}

const eddy_encoding eddy_encoding_bool = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.bool",
    .ignores_demand = true,
    .mask_rule = true,
    .loads_parts = true,
    .is_free_to_read = true,
    .deserialize = deserialize,
    .serialize = serialize,
    .open = open_values,
};
