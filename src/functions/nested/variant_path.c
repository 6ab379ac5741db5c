#include "functions/nested/variant_path.h"

#include "wire/json.h"

static bool accept(eddy_bytes *rest, char symbol) {
    bool is_there = rest->size > 0 && rest->data[0] == (uint8_t)symbol;
    if (is_there)
        *rest = (eddy_bytes){rest->data + 1, rest->size - 1};
    return is_there;
}

// Quoted names and indices are spelt as in JSON.
static eddy_json_token take_token(eddy_bytes *rest) {
    eddy_json_reader reader = {.text = *rest};
    eddy_json_token token = eddy_json_next(&reader);
    *rest = (eddy_bytes){rest->data + reader.position, rest->size - reader.position};
    return token;
}

// Returns whether there was one. `room` takes the names that have escapes.
static bool take_step(eddy_variant_step *out, eddy_bytes *rest, bool needs_dot, uint8_t **room) {
    *out = (eddy_variant_step){.index = SIZE_MAX};
    if (accept(rest, '[')) {
        eddy_json_token token = take_token(rest);
        int64_t index = 0;
        if (token.kind != EDDY_JSON_INTEGER || !eddy_json_integer(&index, token.text))
            return false;
        out->index = (size_t)index;
        return index >= 0 && accept(rest, ']');
    }
    if (!accept(rest, '.') && needs_dot)
        return false;
    if (rest->size > 0 && rest->data[0] == '"') {
        eddy_json_token token = take_token(rest);
        out->name = (eddy_bytes){*room, eddy_json_unescape(*room, token.text)};
        *room += out->name.size;
        return token.kind == EDDY_JSON_STRING;
    }
    size_t size = 0;
    while (size < rest->size && strchr(".[]\"*", rest->data[size]) == NULL)
        size++;
    out->name = (eddy_bytes){rest->data, size};
    *rest = (eddy_bytes){rest->data + size, rest->size - size};
    return size > 0;
}

eddy_status eddy_variant_path_parse(eddy_variant_path *out, eddy_arena *arena, eddy_bytes text,
                                    eddy_error *err) {
    *out = (eddy_variant_path){0};
    uint8_t *room = eddy_arena_allocate(arena, text.size + 1);
    if (room == NULL)
        return eddy_fail_memory(err);
    eddy_bytes rest = text;
    for (bool needs_dot = accept(&rest, '$'); rest.size > 0; needs_dot = true) {
        eddy_variant_step step;
        if (!take_step(&step, &rest, needs_dot, &room))
            return eddy_fail(err, EDDY_EINVAL,
                             "'%.*s' is not a path into a variant, such as '$.a[0].\"b c\"'",
                             EDDY_BYTES_ARGS(text));
        step.rest = rest;
        EDDY_TRY(eddy_list_push(arena, out, err, step));
    }
    return EDDY_OK;
}

eddy_status eddy_variant_field(eddy_bytes *out, const eddy_variant_parts *object,
                               const eddy_variant_parts *names, eddy_bytes name, eddy_error *err) {
    *out = (eddy_bytes){0};
    for (size_t i = 0; object->shape == EDDY_VARIANT_OBJECT && i < object->count; i++) {
        eddy_bytes known;
        EDDY_TRY(eddy_variant_name(&known, names, eddy_variant_field_id(object, i), err));
        if (eddy_bytes_equal(known, name)) {
            *out = eddy_variant_item(object, i);
            return out->size > 0 ? EDDY_OK : eddy_fail_corrupt(err, "a variant is cut short");
        }
    }
    return EDDY_OK;
}

eddy_status eddy_variant_follow(eddy_bytes *value, const eddy_variant_parts *names,
                                const eddy_variant_path *path, eddy_error *err) {
    for (size_t i = 0; i < path->count && value->size > 0; i++) {
        const eddy_variant_step *step = &path->items[i];
        eddy_variant_parts parts;
        EDDY_TRY(eddy_variant_outline(&parts, *value, err));
        if (step->index == SIZE_MAX)
            EDDY_TRY(eddy_variant_field(value, &parts, names, step->name, err));
        else if (parts.shape == EDDY_VARIANT_ARRAY && step->index < parts.count)
            *value = eddy_variant_item(&parts, step->index);
        else
            *value = (eddy_bytes){0};
    }
    return EDDY_OK;
}
