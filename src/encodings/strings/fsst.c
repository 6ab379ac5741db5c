// vortex.fsst: a byte for each symbol of up to 8 bytes, and an escape for any other byte.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/plain.h"
#include "encodings/strings/token_nodes.h"

enum {
    FIRST_READER_OF_NEW_FORM = 59
};

static eddy_status fsst_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    bool is_old_form = node->buffer_count == 2;
    eddy_proto_message metadata;
    EDDY_TRY(eddy_node_expect_dtype(node, eddy_dtype_is_string(node->dtype->storage), err));
    EDDY_TRY(eddy_node_expect(node, is_old_form ? 2 : 3, 2, is_old_form ? 0 : 1, err));
    EDDY_TRY(eddy_proto_parse(&metadata, node->metadata, err));
    eddy_buffer buffers[EDDY_FSST_BUFFER_COUNT] = {node->buffers[EDDY_FSST_SYMBOLS],
                                                   node->buffers[EDDY_FSST_SYMBOL_SIZES]};
    size_t symbol_count = buffers[EDDY_FSST_SYMBOL_SIZES].size;
    if (symbol_count > EDDY_FSST_ESCAPE ||
        buffers[EDDY_FSST_SYMBOLS].size != symbol_count * EDDY_FSST_TOKEN_WIDTH) {
        return eddy_fail_corrupt(err, "a symbol table cannot have %zu lengths and %zu bytes",
                                 symbol_count, buffers[EDDY_FSST_SYMBOLS].size);
    }

    eddy_array *children[2] = {NULL, NULL};
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_node_integer_child(&children[EDDY_TOKEN_LENGTHS], node, is_old_form ? 1 : 0,
                                     metadata.field[1].value, false, node->length, err));
    if (is_old_form) {
        // Its first child wraps the same three things that the new form holds itself.
        eddy_array *codes = NULL;
        EDDY_TRY(eddy_node_child(&codes, node, 0, eddy_dtype_binary(node->dtype->is_nullable),
                                 node->length, err));
        if (codes->encoding != &eddy_encoding_varbin)
            return eddy_fail_corrupt(err, "its codes are %s, not varbin", codes->encoding->id);
        buffers[EDDY_FSST_CODES] = codes->buffers[0];
        children[EDDY_TOKEN_OFFSETS] = codes->children[0];
        validity = codes->validity;
    } else {
        buffers[EDDY_FSST_CODES] = node->buffers[EDDY_FSST_CODES];
        EDDY_TRY(eddy_node_integer_child(&children[EDDY_TOKEN_OFFSETS], node, 1,
                                         metadata.field[2].value, false, node->length + 1, err));
        EDDY_TRY(eddy_node_validity(&validity, node, 2, err));
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_fsst,
        .buffers = buffers,
        .buffer_count = EDDY_FSST_BUFFER_COUNT,
        .children = children,
        .child_count = 2,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status put_old_codes(eddy_node_writer *node, const eddy_array *array, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_varbin,
        .dtype = eddy_dtype_binary(array->dtype->is_nullable),
        .length = array->length,
        .buffers = &array->buffers[EDDY_FSST_CODES],
        .buffer_count = 1,
        .children = &array->children[EDDY_TOKEN_OFFSETS],
        .child_count = 1,
        .validity = array->validity,
    };
    eddy_array *codes = NULL;
    EDDY_TRY(eddy_array_make(&codes, node->context, &parts, err));
    EDDY_TRY(eddy_array_tie(node->arena, codes, err));
    node->has_validity = true;
    return eddy_node_put_child(node, codes, err);
}

static eddy_status fsst_serialize(eddy_node_writer *node, const eddy_array *array,
                                  eddy_error *err) {
    const eddy_array *lengths = array->children[EDDY_TOKEN_LENGTHS];
    const eddy_array *offsets = array->children[EDDY_TOKEN_OFFSETS];
    eddy_proto_put_uint(&node->metadata, 1, lengths->dtype->storage->lane);
    EDDY_TRY(
        eddy_node_put_buffer(node, array->buffers[EDDY_FSST_SYMBOLS], EDDY_FSST_TOKEN_WIDTH, err));
    EDDY_TRY(eddy_node_put_buffer(node, array->buffers[EDDY_FSST_SYMBOL_SIZES], 1, err));
    if (node->oldest_reader < FIRST_READER_OF_NEW_FORM) {
        EDDY_TRY(put_old_codes(node, array, err));
        return eddy_node_put_child(node, lengths, err);
    }
    eddy_proto_put_uint(&node->metadata, 2, offsets->dtype->storage->lane);
    EDDY_TRY(eddy_node_put_buffer(node, array->buffers[EDDY_FSST_CODES], 1, err));
    EDDY_TRY(eddy_node_put_children(node, array, err));
    return eddy_node_put_validity(node, array, err);
}

// The symbols, then empty tokens up to the escape, then a token for each escaped byte.
static eddy_status fsst_load_table(eddy_token_table *out, eddy_token_cursor *cursor,
                                   eddy_error *err) {
    eddy_buffer symbols = cursor->base.array->buffers[EDDY_FSST_SYMBOLS];
    eddy_buffer sizes = cursor->base.array->buffers[EDDY_FSST_SYMBOL_SIZES];
    EDDY_TRY(eddy_buffer_load_all(symbols, err));
    EDDY_TRY(eddy_buffer_load_all(sizes, err));
    EDDY_TRY(
        eddy_token_table_new(out, cursor, EDDY_FSST_LITERALS + 256, EDDY_FSST_TOKEN_WIDTH, err));
    uint64_t *tokens = (uint64_t *)out->bytes;
    memset(tokens, 0, EDDY_FSST_LITERALS * sizeof *tokens);
    memset(out->sizes, 0, EDDY_FSST_LITERALS);
    for (size_t i = 0; i < sizes.size; i++) {
        size_t size = sizes.data[i];
        if (size == 0 || size > EDDY_FSST_TOKEN_WIDTH)
            return eddy_fail_corrupt(err, "an FSST symbol has %zu bytes, not 1 to 8", size);
        tokens[i] = eddy_load_u64(symbols.data + i * sizeof *tokens) & eddy_low_bits(8 * size);
        out->sizes[i] = (uint8_t)size;
    }
    for (size_t byte = 0; byte < 256; byte++)
        tokens[EDDY_FSST_LITERALS + byte] = byte;
    memset(out->sizes + EDDY_FSST_LITERALS, 1, 256);
    return EDDY_OK;
}

static eddy_status fsst_next_codes(eddy_code_walk *walk, eddy_token_cursor *cursor,
                                   eddy_error *err) {
    const eddy_buffer *buffers = cursor->base.array->buffers;
    walk->codes = cursor->codes;
    walk->count = EDDY_MIN(walk->stop - walk->next, EDDY_BLOCK);
    EDDY_TRY(eddy_buffer_load(buffers[EDDY_FSST_CODES], walk->next, walk->count, err));
    const eddy_token_kernels *kernels = eddy_token_kernels_for(eddy_cursor_isa(&cursor->base));
    walk->is_sound =
        kernels->widen_fsst(cursor->codes, buffers[EDDY_FSST_CODES].data + walk->next, walk->count,
                            buffers[EDDY_FSST_SYMBOL_SIZES].size, &walk->is_escaped);
    walk->next += walk->count;
    if (walk->next == walk->stop && walk->is_escaped)
        walk->is_sound = false;
    return EDDY_OK;
}

static eddy_status open_tokens(eddy_token_cursor **out, const eddy_array *array,
                               eddy_binding *binding, eddy_error *err) {
    static const eddy_token_format FORMAT = {.load_table = fsst_load_table,
                                             .next_codes = fsst_next_codes};
    return eddy_token_cursor_open(out, array, binding, sizeof **out, &FORMAT,
                                  array->buffers[EDDY_FSST_CODES].size, err);
}

static eddy_status fsst_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    eddy_token_cursor *cursor = NULL;
    EDDY_TRY(open_tokens(&cursor, array, binding, err));
    *out = &cursor->base;
    return EDDY_OK;
}

static eddy_status fsst_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err) {
    eddy_token_cursor *cursor = NULL;
    EDDY_TRY(open_tokens(&cursor, array, binding, err));
    return eddy_token_test_open(out, cursor, predicate, err);
}

static void fsst_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, " symbols=%zu", array->buffers[EDDY_FSST_SYMBOL_SIZES].size);
}

const eddy_encoding eddy_encoding_fsst = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.fsst",
    .loads_parts = true,
    .deserialize = fsst_deserialize,
    .serialize = fsst_serialize,
    .open = fsst_open,
    .open_test = fsst_open_test,
    .describe = fsst_describe,
};
