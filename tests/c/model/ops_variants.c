// Functions of variants.
#include <math.h>
#include <stdio.h>

#include "model/graph.h"

// A step is a field's letter, or an element's digit.
static cell follow(cell variant, char step) {
    type held = variant.value->held;
    const datum *container = variant.value->items[0].value;
    for (size_t k = 0; container != NULL && container->tag == TAG_ITEMS && k < container->count;
         k++) {
        if (step == (is_struct(held) ? eddy_dtype_field(held, k).name.data[0] : '0' + (int)k))
            return container->items[k];
    }
    return NULL_CELL;
}

static cell get_at_path(const cell *arguments, const strict_call *call) {
    cell found = arguments[0];
    for (size_t i = 0; call->options[i] != 0 && !is_null(found); i++)
        found = follow(found, (char)call->options[i]);
    if (is_null(found) || is_variant(call->dtype))
        return (cell){.value = found.value, .outcomes = found.outcomes};
    if (!can_cast(found.value->held, call->dtype))
        return NULL_CELL;
    cell converted = cast_row(found.value->items[0], found.value->held, call->dtype);
    return is_settled(converted) ? converted : NULL_CELL;
}

static const node *apply_variant_get(const node *first) {
    type targets[] = {NULL,
                      NULL,
                      eddy_dtype_utf8(true),
                      eddy_dtype_bool(true),
                      eddy_dtype_primitive(EDDY_I64, true),
                      eddy_dtype_primitive((eddy_ptype)draw(11), true)};
    type target = DRAW_FROM(targets);
    strict_call call = {.dtype = target != NULL ? target : eddy_dtype_variant(true),
                        .arguments = {first},
                        .compute = get_at_path,
                        .adds_nulls = true};
    char path[16] = "$";
    for (size_t i = 0, count = draw(3); i < count; i++) {
        call.options[i] = "aabcd012"[draw(8)];
        snprintf(path + strlen(path), 4, call.options[i] >= 'a' ? ".%c" : "[%c]", call.options[i]);
    }
    call.array = MAKE(eddy_array_variant_get, first->array, bytes_of(path), target);
    return add_strict(call);
}

static eddy_bytes quoted(eddy_bytes text) {
    char *json = NEW(char, 6 * text.size + 3);
    size_t size = 0;
    json[size++] = '"';
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool escapes = byte < ' ' || byte == '\\' || byte == '"' || byte == 'z';
        size += (size_t)snprintf(json + size, 7, escapes ? "\\u%04x" : "%c", byte);
    }
    json[size++] = '"';
    return (eddy_bytes){(uint8_t *)json, size};
}

// Clears `*is_json` for a float that is not finite, since its text is not JSON.
static eddy_bytes json_of(cell variant, bool *is_json) {
    type dtype = variant.value->held;
    const datum *held = variant.value->items[0].value;
    if (held == NULL || is_bool(dtype))
        return bytes_of(held == NULL ? "null" : held->integer.count > 0 ? "true" : "false");
    if (held->tag == TAG_BYTES)
        return quoted(held->bytes);
    if (held->tag != TAG_ITEMS) {
        char *digits = NEW(char, BIG_TEXT_SIZE);
        if (held->tag == TAG_FLOAT)
            snprintf(digits, BIG_TEXT_SIZE, "%.17e", held->real);
        else
            big_format(digits, held->integer);
        *is_json &= held->tag != TAG_FLOAT || isfinite(held->real);
        return bytes_of(digits);
    }
    eddy_bytes json = bytes_of(is_struct(dtype) ? "{" : "[ ");
    for (size_t k = 0; k < held->count; k++) {
        json = join_bytes(json, bytes_of(k > 0 ? ",\n" : ""));
        if (is_struct(dtype))
            json = join_bytes(join_bytes(json, quoted(eddy_dtype_field(dtype, k).name)),
                              bytes_of(":"));
        json = join_bytes(json, json_of(held->items[k], is_json));
    }
    return join_bytes(json, bytes_of(is_struct(dtype) ? "}" : "]"));
}

// Prints the variants as JSON, spoils a few rows, and expects the others back.
static const node *apply_json_to_variant(const node *first) {
    column texts = new_column(eddy_dtype_utf8(true), first->rows.length);
    column rows = new_column(eddy_dtype_variant(true), texts.length);
    for (size_t i = 0; i < texts.length; i++) {
        cell variant = first->rows.cells[i];
        texts.cells[i] = rows.cells[i] = NULL_CELL;
        if (variant.value == NULL)
            continue;
        bool is_json = !one_in(4 * texts.length);
        eddy_bytes ending = bytes_of(is_json ? "" : ",");
        texts.cells[i] = bytes_cell(join_bytes(json_of(variant, &is_json), ending));
        rows.cells[i] = is_json ? (cell){.value = variant.value, .outcomes = variant.outcomes}
                                : failed_cell(EDDY_EINVAL);
    }
    const node *text = add_leaf(texts);
    return add_node((node){
        .array = MAKE(eddy_array_json_to_variant, text->array), .rows = rows, .arguments = {text}});
}

const operation VARIANT_OPERATIONS[] = {
    {"variant_get", is_variant, apply_variant_get, 5},
    {"json_to_variant", is_variant, apply_json_to_variant, 2},
    {0},
};
