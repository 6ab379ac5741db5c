// vortex.onpair: an integer code for each token of up to 16 bytes.
#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/strings/token_nodes.h"
#include "kernels/move.h"

enum {
    MOST_TOKENS = 1 << 16,
    SHORT_ROW = 16,         // In codes.
    GATHERS_PER_BLOCK = 12, // Gathering so many codes costs as much as unpacking their block.
    FEW_LOADS = 32          // Up to this many, tokens are fetched one by one.
};

typedef struct onpair_cursor {
    eddy_token_cursor tokens;
    eddy_cursor *token_bounds;
    eddy_cursor *codes;
} onpair_cursor;

static eddy_status onpair_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    eddy_proto_message metadata;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_string(node->dtype->storage), err));
    EDDY_TRY(eddy_node_expect(node, 1, EDDY_ONPAIR_CHILD_COUNT, 1, err));
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    const eddy_proto_field *field = metadata.field;
    uint64_t token_count = field[3].value;
    uint64_t code_count = field[4].value;
    if (token_count > MOST_TOKENS || code_count > EDDY_MAX_ROWS) {
        return eddy_fail_corrupt(err, "it cannot have %" PRIu64 " tokens and %" PRIu64 " codes",
                                 token_count, code_count);
    }
    eddy_array *children[EDDY_ONPAIR_CHILD_COUNT] = {NULL};
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_integer_child(&children[EDDY_ONPAIR_TOKEN_BOUNDS], node, 0, field[5].value,
                                     false, token_count + 1, err));
    EDDY_TRY(eddy_node_integer_child(&children[EDDY_ONPAIR_CODES], node, 1, field[6].value, false,
                                     code_count, err));
    EDDY_TRY(eddy_node_integer_child(&children[EDDY_TOKEN_OFFSETS], node, 2, field[7].value, false,
                                     node->length + 1, err));
    EDDY_TRY(eddy_node_integer_child(&children[EDDY_TOKEN_LENGTHS], node, 3, field[1].value, false,
                                     node->length, err));
    EDDY_TRY(eddy_node_validity(&validity, node, EDDY_ONPAIR_CHILD_COUNT, err));
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_onpair,
        .buffers = node->buffers,
        .buffer_count = 1,
        .children = children,
        .child_count = EDDY_ONPAIR_CHILD_COUNT,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status onpair_serialize(eddy_node_writer *node, const eddy_array *array,
                                    eddy_error *err) {
    const eddy_array *bounds = array->children[EDDY_ONPAIR_TOKEN_BOUNDS];
    const eddy_array *codes = array->children[EDDY_ONPAIR_CODES];
    const eddy_array *offsets = array->children[EDDY_TOKEN_OFFSETS];
    const eddy_array *lengths = array->children[EDDY_TOKEN_LENGTHS];
    eddy_proto_put_uint(&node->metadata, 1, lengths->dtype->storage->lane);
    eddy_proto_put_uint(&node->metadata, 3, bounds->length - 1);
    eddy_proto_put_uint(&node->metadata, 4, codes->length);
    eddy_proto_put_uint(&node->metadata, 5, bounds->dtype->storage->lane);
    eddy_proto_put_uint(&node->metadata, 6, codes->dtype->storage->lane);
    eddy_proto_put_uint(&node->metadata, 7, offsets->dtype->storage->lane);
    EDDY_TRY(eddy_node_put_buffer(node, array->buffers[0], 1, err));
    EDDY_TRY(eddy_node_put_child(node, bounds, err));
    EDDY_TRY(eddy_node_put_child(node, codes, err));
    EDDY_TRY(eddy_node_put_child(node, offsets, err));
    EDDY_TRY(eddy_node_put_child(node, lengths, err));
    return eddy_node_put_validity(node, array, err);
}

static eddy_status fail_dictionary(eddy_error *err) {
    return eddy_fail_corrupt(err, "an OnPair token is not 1 to 16 bytes within its dictionary");
}

static eddy_status onpair_load_table(eddy_token_table *out, eddy_token_cursor *base,
                                     eddy_error *err) {
    onpair_cursor *cursor = (onpair_cursor *)base;
    eddy_isa isa = eddy_cursor_isa(&base->base);
    eddy_buffer bytes = base->base.array->buffers[0];
    size_t count = base->token_count;
    if (count == 0)
        return fail_dictionary(err);
    uint32_t *bounds =
        eddy_arena_allocate(&base->base.binding->arena, (count + 1) * sizeof *bounds + EDDY_SLACK);
    if (bounds == NULL)
        return eddy_fail_memory(err);
    for (size_t done = 0; done <= count; done += EDDY_BLOCK) {
        eddy_rows rows = {.start = done, .count = EDDY_MIN(count + 1 - done, EDDY_BLOCK)};
        eddy_vector block;
        EDDY_TRY(eddy_cursor_read(&block, cursor->token_bounds, &rows, err));
        eddy_vector_write(bounds + done, EDDY_LANE_U32, &block, isa);
    }
    EDDY_TRY(eddy_buffer_load_all(bytes, err));
    EDDY_TRY(eddy_token_table_new(out, base, err));
    if (!eddy_token_kernels_for(isa)->fill_table(out, eddy_buffer_bytes(bytes), bounds))
        return fail_dictionary(err);
    return EDDY_OK;
}

static eddy_status onpair_expand_few(uint8_t *out, uint32_t *bounds, eddy_token_cursor *base,
                                     size_t count, eddy_error *err) {
    onpair_cursor *cursor = (onpair_cursor *)base;
    eddy_buffer bytes = base->base.array->buffers[0];
    uint64_t *indices = base->extents->all;
    for (size_t i = 0; i < count; i++) {
        indices[2 * i] = base->codes[i];
        indices[2 * i + 1] = indices[2 * i] + 1;
    }
    eddy_rows rows = {.indices = indices, .count = 2 * count};
    eddy_vector pairs;
    EDDY_TRY(
        eddy_cursor_read_as(&pairs, cursor->token_bounds, &rows, EDDY_LANE_U32, base->bounds, err));
    if (count > FEW_LOADS)
        EDDY_TRY(eddy_buffer_load_all(bytes, err));
    bounds[0] = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *pair = (const uint32_t *)pairs.data + 2 * i;
        if (pair[0] >= pair[1] || pair[1] - pair[0] > EDDY_LONGEST_TOKEN ||
            (size_t)pair[0] + EDDY_LONGEST_TOKEN > bytes.size)
            return fail_dictionary(err);
        if (count <= FEW_LOADS)
            EDDY_TRY(eddy_buffer_load(bytes, pair[0], EDDY_LONGEST_TOKEN, err));
        memcpy(out + bounds[i], bytes.data + pair[0], EDDY_LONGEST_TOKEN);
        bounds[i + 1] = bounds[i] + (pair[1] - pair[0]);
    }
    return EDDY_OK;
}

// Reads codes into the rows' target.
static eddy_status read_aimed(eddy_cursor *codes, const eddy_rows *rows, eddy_error *err) {
    eddy_vector read;
    EDDY_TRY(eddy_cursor_read(&read, codes, rows, err));
    if (read.data != rows->target || read.form != EDDY_FORM_FLAT || read.lane != EDDY_LANE_U16)
        eddy_vector_write(rows->target, EDDY_LANE_U16, &read, eddy_cursor_isa(codes));
    return EDDY_OK;
}

static size_t greatest_of(const uint16_t *codes, size_t count, const eddy_token_cursor *cursor) {
    return eddy_move_kernels_for(eddy_cursor_isa(&cursor->base))->greatest[1](codes, count);
}

static eddy_status onpair_read_codes(uint16_t *out, size_t count, eddy_code_walk *walk,
                                     eddy_token_cursor *base, eddy_error *err) {
    eddy_rows rows = {
        .start = walk->next, .count = count, .target = out, .target_lane = EDDY_LANE_U16};
    EDDY_TRY(read_aimed(((onpair_cursor *)base)->codes, &rows, err));
    size_t greatest = greatest_of(out, count, base);
    walk->ceiling = EDDY_MAX(walk->ceiling, greatest);
    return EDDY_OK;
}

static eddy_status gather_by_index(onpair_cursor *cursor, const eddy_row_group *group,
                                   eddy_error *err) {
    uint64_t *indices = cursor->tokens.extents->all;
    size_t end = 0;
    for (size_t i = 0; i < group->count; i++) {
        uint64_t start = group->pairs[2 * i];
        size_t size = group->pairs[2 * i + 1] - start;
        for (size_t done = 0; done < size; done += 8) {
            for (size_t k = done; k < done + 8; k++)
                indices[end + k] = start + k;
        }
        end += size;
    }
    eddy_rows rows = {.indices = indices,
                      .count = end,
                      .target = cursor->tokens.codes,
                      .target_lane = EDDY_LANE_U16};
    return read_aimed(cursor->codes, &rows, err);
}

// Reads a block of codes at a time, none from `limit` on, and copies the rows out of it.
static eddy_status gather_from_blocks(onpair_cursor *cursor, const eddy_row_group *group,
                                      uint64_t limit, eddy_error *err) {
    uint16_t *out = cursor->tokens.codes;
    eddy_rows held = {0};
    eddy_vector block = {0};
    for (size_t i = 0; i < group->count; i++) {
        uint64_t stop = group->pairs[2 * i + 1];
        for (uint64_t next = group->pairs[2 * i]; next < stop;) {
            if (next - held.start >= held.count) {
                held.start = next;
                held.count = EDDY_MIN(limit - next, EDDY_BLOCK - next % EDDY_BLOCK);
                EDDY_TRY(eddy_cursor_read_as(&block, cursor->codes, &held, EDDY_LANE_U16,
                                             cursor->tokens.sizes, err));
            }
            const uint16_t *from = (const uint16_t *)block.data + (next - held.start);
            size_t left = held.start + held.count - next;
            size_t count = EDDY_MIN(stop - next, left);
            if (count <= SHORT_ROW && left >= SHORT_ROW)
                memcpy(out, from, SHORT_ROW * sizeof *out);
            else
                memcpy(out, from, count * sizeof *out);
            out += count;
            next += count;
        }
    }
    return EDDY_OK;
}

static eddy_status onpair_gather_codes(size_t *ceiling, eddy_token_cursor *base,
                                       const eddy_row_group *group, eddy_error *err) {
    const uint64_t *pairs = group->pairs;
    size_t blocks = 1;
    uint64_t limit = pairs[1];
    for (size_t i = 1; i < group->count; i++) {
        blocks += pairs[2 * i] / EDDY_BLOCK != pairs[2 * i - 2] / EDDY_BLOCK;
        limit = EDDY_MAX(limit, pairs[2 * i + 1]);
    }
    if (group->code_count <= GATHERS_PER_BLOCK * blocks)
        EDDY_TRY(gather_by_index((onpair_cursor *)base, group, err));
    else
        EDDY_TRY(gather_from_blocks((onpair_cursor *)base, group, limit, err));
    *ceiling = greatest_of(base->codes, group->code_count, base);
    return EDDY_OK;
}

static eddy_status onpair_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    static const eddy_token_format FORMAT = {.load_table = onpair_load_table,
                                             .read_codes = onpair_read_codes,
                                             .gather_codes = onpair_gather_codes,
                                             .expand_few = onpair_expand_few};
    eddy_token_cursor *tokens = NULL;
    EDDY_TRY(eddy_token_cursor_open(&tokens, array, binding, sizeof(onpair_cursor), &FORMAT, err));
    tokens->code_count = array->children[EDDY_ONPAIR_CODES]->length;
    tokens->token_count = array->children[EDDY_ONPAIR_TOKEN_BOUNDS]->length - 1;
    *out = &tokens->base;
    onpair_cursor *cursor = (onpair_cursor *)tokens;
    EDDY_TRY(eddy_cursor_open(&cursor->token_bounds, array->children[EDDY_ONPAIR_TOKEN_BOUNDS],
                              binding, err));
    return eddy_cursor_open(&cursor->codes, array->children[EDDY_ONPAIR_CODES], binding, err);
}

static void onpair_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " tokens=%" PRIu64, array->children[EDDY_ONPAIR_TOKEN_BOUNDS]->length - 1);
}

const eddy_encoding eddy_encoding_onpair = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.onpair",
    .loads_parts = true,
    .deserialize = onpair_deserialize,
    .serialize = onpair_serialize,
    .open = onpair_open,
    .open_test = eddy_token_test_open,
    .describe = onpair_describe,
};
