// vortex.fsst: a byte for each symbol of up to 8 bytes, and an escape for any other byte.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/plain.h"
#include "encodings/strings/token_nodes.h"

enum {
    FIRST_READER_OF_NEW_FORM = 59,
    TOKEN_COUNT = EDDY_FSST_LITERALS + 256,
    SHORT_ROW = 16 // In bytes of codes.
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
    EDDY_TRY(eddy_token_table_new(out, cursor, err));
    out->are_short = true;
    memset(out->tokens, 0, TOKEN_COUNT * sizeof *out->tokens);
    memset(out->sizes, 0, EDDY_FSST_LITERALS);
    for (size_t i = 0; i < sizes.size; i++) {
        size_t size = sizes.data[i];
        if (size == 0 || size > EDDY_FSST_TOKEN_WIDTH)
            return eddy_fail_corrupt(err, "an FSST symbol has %zu bytes, not 1 to 8", size);
        uint64_t symbol = eddy_load_u64(symbols.data + i * sizeof symbol) & eddy_low_bits(8 * size);
        memcpy(&out->tokens[i], &symbol, sizeof symbol);
        out->sizes[i] = (uint8_t)size;
    }
    for (size_t byte = 0; byte < 256; byte++)
        *(uint8_t *)&out->tokens[EDDY_FSST_LITERALS + byte] = (uint8_t)byte;
    memset(out->sizes + EDDY_FSST_LITERALS, 1, 256);
    return EDDY_OK;
}

static size_t widen(uint16_t *out, const uint8_t *bytes, size_t count, bool *is_escaped,
                    const eddy_token_cursor *cursor) {
    size_t symbol_count = cursor->base.array->buffers[EDDY_FSST_SYMBOL_SIZES].size;
    return eddy_token_kernels_for(eddy_cursor_isa(&cursor->base))
        ->widen_fsst(out, bytes, count, symbol_count, is_escaped);
}

static eddy_status fsst_read_codes(uint16_t *out, size_t count, eddy_code_walk *walk,
                                   eddy_token_cursor *cursor, eddy_error *err) {
    eddy_buffer bytes = cursor->base.array->buffers[EDDY_FSST_CODES];
    EDDY_TRY(eddy_buffer_load(bytes, walk->next, count, err));
    size_t ceiling = widen(out, bytes.data + walk->next, count, &walk->is_escaped, cursor);
    bool is_cut_short = walk->is_escaped && walk->next + count == walk->stop;
    walk->ceiling = is_cut_short ? SIZE_MAX : EDDY_MAX(walk->ceiling, ceiling);
    return EDDY_OK;
}

static eddy_status fsst_gather_codes(size_t *ceiling, eddy_token_cursor *cursor,
                                     const eddy_row_group *group, eddy_error *err) {
    eddy_buffer bytes = cursor->base.array->buffers[EDDY_FSST_CODES];
    size_t loaded = eddy_buffer_is_partial(bytes) ? 0 : bytes.size;
    uint8_t joined[EDDY_BLOCK + SHORT_ROW];
    size_t end = 0;
    for (size_t i = 0; i < group->count; i++) {
        size_t start = group->pairs[2 * i];
        size_t size = group->pairs[2 * i + 1] - start;
        if (size <= SHORT_ROW && start + SHORT_ROW <= loaded) {
            memcpy(joined + end, bytes.data + start, SHORT_ROW);
        } else {
            EDDY_TRY(eddy_buffer_load(bytes, start, size, err));
            memcpy(joined + end, bytes.data + start, size);
        }
        end += size;
    }
    bool is_escaped = false;
    *ceiling = widen(cursor->codes, joined, end, &is_escaped, cursor);
    // An escape at the end of a row would have taken the next row's first byte.
    end = 0;
    for (size_t i = 0; i < group->count; i++) {
        end += group->pairs[2 * i + 1] - group->pairs[2 * i];
        if (end > 0 && cursor->codes[end - 1] == EDDY_FSST_ESCAPE)
            *ceiling = SIZE_MAX;
    }
    return EDDY_OK;
}

static eddy_status fsst_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    static const eddy_token_format FORMAT = {.load_table = fsst_load_table,
                                             .read_codes = fsst_read_codes,
                                             .gather_codes = fsst_gather_codes,
                                             .has_escapes = true};
    eddy_token_cursor *cursor = NULL;
    EDDY_TRY(eddy_token_cursor_open(&cursor, array, binding, sizeof *cursor, &FORMAT, err));
    cursor->code_count = array->buffers[EDDY_FSST_CODES].size;
    cursor->token_count = TOKEN_COUNT;
    *out = &cursor->base;
    return EDDY_OK;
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
    .open_test = eddy_token_test_open,
    .describe = fsst_describe,
};
