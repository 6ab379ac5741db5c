// vortex.onpair: an integer code for each token of up to 16 bytes.
#include <inttypes.h>

#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/strings/token_nodes.h"
#include "kernels/move.h"

enum {
    MOST_TOKENS = 1 << 16
};

typedef struct onpair_cursor {
    eddy_token_cursor tokens;
    size_t token_count;
    eddy_cursor *token_bounds;
    eddy_cursor *codes;
    // The codes last read: one block's rows end, and the next one's begin, in the same ones.
    const uint16_t *window;
    uint64_t window_start;
    uint64_t window_stop;
    bool is_window_sound;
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
    size_t count = cursor->token_count;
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
    EDDY_TRY(eddy_token_table_new(out, base, count, EDDY_LONGEST_TOKEN, err));
    if (!eddy_token_kernels_for(isa)->fill_table(out, eddy_buffer_bytes(bytes), bounds))
        return fail_dictionary(err);
    return EDDY_OK;
}

static eddy_status onpair_expand_few(uint8_t *out, size_t *size, eddy_token_cursor *base,
                                     const eddy_code_walk *walk, eddy_error *err) {
    onpair_cursor *cursor = (onpair_cursor *)base;
    eddy_buffer bytes = base->base.array->buffers[0];
    uint64_t indices[2 * EDDY_FEW_CODES];
    for (size_t i = 0; i < 2 * walk->count; i++)
        indices[i] = walk->codes[i / 2] + i % 2;
    eddy_rows rows = {.indices = indices, .count = 2 * walk->count};
    eddy_vector pairs;
    EDDY_TRY(
        eddy_cursor_read_as(&pairs, cursor->token_bounds, &rows, EDDY_LANE_U32, base->sizes, err));
    *size = 0;
    for (size_t i = 0; i < walk->count; i++) {
        const uint32_t *pair = (const uint32_t *)pairs.data + 2 * i;
        if (pair[0] >= pair[1] || pair[1] - pair[0] > EDDY_LONGEST_TOKEN || pair[1] > bytes.size)
            return fail_dictionary(err);
        EDDY_TRY(eddy_buffer_load(bytes, pair[0], pair[1] - pair[0], err));
        memcpy(out + *size, bytes.data + pair[0], pair[1] - pair[0]);
        *size += pair[1] - pair[0];
    }
    return EDDY_OK;
}

static bool are_sound(const onpair_cursor *cursor, const uint16_t *codes, size_t count) {
    const eddy_move_kernels *kernels = eddy_move_kernels_for(eddy_cursor_isa(cursor->codes));
    return kernels->greatest[1](codes, count) < cursor->token_count;
}

// Stops where the child's packed block is likely to.
static eddy_status move_window(onpair_cursor *cursor, const eddy_code_walk *walk, eddy_error *err) {
    uint64_t limit = walk->reads_ahead ? cursor->tokens.code_count : walk->stop;
    eddy_rows rows = {.start = walk->next,
                      .count = EDDY_MIN(limit - walk->next, EDDY_BLOCK - walk->next % EDDY_BLOCK)};
    eddy_vector codes;
    cursor->window_stop = 0;
    EDDY_TRY(eddy_cursor_read_as(&codes, cursor->codes, &rows, EDDY_LANE_U16, cursor->tokens.codes,
                                 err));
    cursor->window = codes.data;
    cursor->window_start = rows.start;
    cursor->window_stop = rows.start + rows.count;
    cursor->is_window_sound = are_sound(cursor, codes.data, rows.count);
    return EDDY_OK;
}

static eddy_status onpair_next_codes(eddy_code_walk *walk, eddy_token_cursor *base,
                                     eddy_error *err) {
    onpair_cursor *cursor = (onpair_cursor *)base;
    if (walk->next < cursor->window_start || walk->next >= cursor->window_stop)
        EDDY_TRY(move_window(cursor, walk, err));
    walk->codes = cursor->window + (walk->next - cursor->window_start);
    walk->count = EDDY_MIN(walk->stop, cursor->window_stop) - walk->next;
    walk->is_sound = cursor->is_window_sound || are_sound(cursor, walk->codes, walk->count);
    walk->next += walk->count;
    return EDDY_OK;
}

static eddy_status open_tokens(eddy_token_cursor **out, const eddy_array *array,
                               eddy_binding *binding, eddy_error *err) {
    static const eddy_token_format FORMAT = {.load_table = onpair_load_table,
                                             .next_codes = onpair_next_codes,
                                             .expand_few = onpair_expand_few};
    EDDY_TRY(eddy_token_cursor_open(out, array, binding, sizeof(onpair_cursor), &FORMAT,
                                    array->children[EDDY_ONPAIR_CODES]->length, err));
    onpair_cursor *cursor = (onpair_cursor *)*out;
    cursor->token_count = array->children[EDDY_ONPAIR_TOKEN_BOUNDS]->length - 1;
    EDDY_TRY(eddy_cursor_open(&cursor->token_bounds, array->children[EDDY_ONPAIR_TOKEN_BOUNDS],
                              binding, err));
    return eddy_cursor_open(&cursor->codes, array->children[EDDY_ONPAIR_CODES], binding, err);
}

static eddy_status onpair_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    eddy_token_cursor *cursor = NULL;
    EDDY_TRY(open_tokens(&cursor, array, binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

static eddy_status onpair_open_test(eddy_cursor **out, const eddy_array *array,
                                    const eddy_predicate *predicate, eddy_binding *binding,
                                    eddy_error *err) {
    eddy_token_cursor *cursor = NULL;
    EDDY_TRY(open_tokens(&cursor, array, binding, err));
    return eddy_token_test_open(out, cursor, predicate, err);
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
    .open_test = onpair_open_test,
    .describe = onpair_describe,
};
