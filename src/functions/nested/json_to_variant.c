// Parsing JSON text into variants.
#include <math.h>

#include "functions/nested/nested.h"
#include "functions/rows.h"
#include "types/number_text.h"
#include "wire/json.h"

// An array or object that is still open.
typedef struct container {
    size_t first_entry;
    size_t item_start;
    eddy_bytes name; // Of the item being read.
} container;

// `*out` lies in the text or in `arena`.
static eddy_status contents_of(eddy_bytes *out, eddy_arena *arena, const eddy_json_token *token,
                               eddy_error *err) {
    *out = token->text;
    if (!token->has_escapes)
        return EDDY_OK;
    uint8_t *room = eddy_arena_allocate(arena, token->text.size);
    if (room == NULL)
        return eddy_fail_memory(err);
    *out = (eddy_bytes){room, eddy_json_unescape(room, token->text)};
    return EDDY_OK;
}

// An integer takes the narrowest type that holds it, and any other number is a double.
static eddy_status put_number(eddy_variant_writer *writer, eddy_json_reader *reader,
                              const eddy_json_token *token, eddy_error *err) {
    int64_t integer = 0;
    if (token->kind == EDDY_JSON_INTEGER && eddy_json_integer(&integer, token->text)) {
        unsigned log2 = 0U + (integer != (int8_t)integer) + (integer != (int16_t)integer) +
                        (integer != (int32_t)integer);
        eddy_bytes payload = {(const uint8_t *)&integer, (size_t)1 << log2};
        return eddy_variant_put_primitive(writer, EDDY_VARIANT_I8 + log2, payload, err);
    }
    double value = 0;
    if (!eddy_parse_f64(&value, token->text) || isinf(value))
        reader->problem = "bad JSON: a number is too large for a double";
    eddy_bytes payload = {(const uint8_t *)&value, sizeof value};
    return eddy_variant_put_primitive(writer, EDDY_VARIANT_F64, payload, err);
}

static eddy_status put_leaf(eddy_variant_writer *writer, eddy_json_reader *reader,
                            const eddy_json_token *token, eddy_error *err) {
    if (token->kind == EDDY_JSON_INTEGER || token->kind == EDDY_JSON_NUMBER)
        return put_number(writer, reader, token, err);
    eddy_bytes text;
    EDDY_TRY(contents_of(&text, writer->arena, token, err));
    eddy_variant_type type = EDDY_VARIANT_STRING;
    if (token->kind == EDDY_JSON_NULL)
        type = EDDY_VARIANT_NULL;
    else if (token->kind != EDDY_JSON_STRING)
        type = token->kind == EDDY_JSON_TRUE ? EDDY_VARIANT_TRUE : EDDY_VARIANT_FALSE;
    return eddy_variant_put_primitive(writer, type, text, err);
}

// Takes in one token. `open[d]` is the container at depth d, counted from 1.
static eddy_status put_token(eddy_variant_writer *writer, eddy_json_reader *reader,
                             const eddy_json_token *token, container *open, eddy_error *err) {
    container *inner = &open[reader->depth];
    switch (token->kind) {
    case EDDY_JSON_NAME:
        return contents_of(&inner->name, writer->arena, token, err);
    case EDDY_JSON_OBJECT:
    case EDDY_JSON_ARRAY:
        *inner = (container){writer->entries.count, writer->values.bytes.count, {0}};
        return EDDY_OK;
    case EDDY_JSON_OBJECT_END:
        EDDY_TRY(eddy_variant_close(writer, EDDY_VARIANT_OBJECT, inner[1].first_entry, err));
        break;
    case EDDY_JSON_ARRAY_END:
        EDDY_TRY(eddy_variant_close(writer, EDDY_VARIANT_ARRAY, inner[1].first_entry, err));
        break;
    default:
        EDDY_TRY(put_leaf(writer, reader, token, err));
    }
    if (reader->depth == 0)
        return EDDY_OK;
    size_t start = inner->item_start;
    inner->item_start = writer->values.bytes.count;
    return eddy_variant_add_item(writer, reader->in_object & 1 ? &inner->name : NULL, start, err);
}

static eddy_status put_row(eddy_variant_writer *writer, eddy_call *call, size_t row,
                           container *open, eddy_error *err) {
    eddy_json_reader reader = {.text = eddy_text_at(&call->arguments[0], row)};
    for (;;) {
        eddy_json_token token = eddy_json_next(&reader);
        if (reader.problem != NULL) {
            eddy_variant_clear_row(writer);
            eddy_call_fail(call, row, token.kind == EDDY_JSON_TOO_DEEP ? EDDY_ELIMIT : EDDY_EINVAL,
                           reader.problem);
            return EDDY_OK;
        }
        if (token.kind == EDDY_JSON_END)
            return EDDY_OK;
        EDDY_TRY(put_token(writer, &reader, &token, open, err));
    }
}

static eddy_status json_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_binding *block = NULL;
    EDDY_TRY(eddy_call_block_binding(&block, call, err));
    eddy_variant_writer writer = {.arena = &block->arena, .allowance = &block->reader->allowance};
    container open[EDDY_JSON_MAX_DEPTH + 1] = {0};
    for (size_t row = 0; row < call->count; row++) {
        EDDY_TRY(eddy_variant_start_row(&writer, (eddy_bytes){0}, err));
        if (eddy_bit_or_all(call->live, row))
            EDDY_TRY(put_row(&writer, call, row, open, err));
        EDDY_TRY(eddy_variant_end_row(&writer, err));
    }
    return eddy_call_give_variants(out, call, &writer, err);
}

static const eddy_function JSON_TO_VARIANT = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.json_to_variant",
    .null_class = EDDY_CLASS_STRICT,
    .run = json_run,
};

eddy_status eddy_array_json_to_variant(eddy_array **out, const eddy_array *text, eddy_error *err) {
    *out = NULL;
    if (text->dtype->storage->kind != EDDY_KIND_UTF8)
        return eddy_fail(err, EDDY_ETYPE, "json_to_variant needs text, but this is %s",
                         eddy_dtype_describe(text->dtype).text);
    eddy_function_parts parts = {.function = &JSON_TO_VARIANT,
                                 .dtype = eddy_dtype_variant(false),
                                 .arguments = (eddy_array *const *)&text,
                                 .argument_count = 1,
                                 .can_fail = true};
    return eddy_function_node(out, &parts, err);
}
