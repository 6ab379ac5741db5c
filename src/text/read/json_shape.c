#include "text/read/json_shape.h"

eddy_status eddy_json_shape_need(eddy_json_shape **shape, eddy_arena *arena, eddy_error *err) {
    if (*shape == NULL)
        *shape = eddy_arena_zeroed(arena, 1, sizeof **shape);
    return *shape != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static eddy_status merge_child(eddy_json_shape **into, const eddy_json_shape *from,
                               eddy_arena *arena, eddy_error *err) {
    EDDY_TRY(eddy_json_shape_need(into, arena, err));
    return eddy_json_shape_merge(*into, from, EDDY_JSON_MOST_FIELDS, arena, err);
}

eddy_status eddy_json_shape_make_map(eddy_json_shape *shape, eddy_arena *arena, eddy_error *err) {
    if (shape->map_value != NULL)
        return EDDY_OK;
    EDDY_TRY(eddy_json_shape_need(&shape->map_value, arena, err));
    for (size_t i = 0; i < shape->keys.list.count; i++)
        EDDY_TRY(merge_child(&shape->map_value, shape->keys.list.items[i].shape, arena, err));
    return EDDY_OK;
}

static eddy_status add_key(eddy_json_keys *keys, eddy_bytes name, eddy_arena *arena,
                           eddy_error *err) {
    uint8_t *copy = eddy_arena_allocate(arena, name.size);
    if (copy == NULL)
        return eddy_fail_memory(err);
    eddy_copy(copy, name.data, name.size);
    return eddy_json_keys_add(keys, (eddy_bytes){copy, name.size}, NULL, arena, err);
}

static eddy_status merge_keys(eddy_json_shape *into, const eddy_json_keys *from, size_t most_keys,
                              eddy_arena *arena, eddy_error *err) {
    eddy_json_keys *keys = &into->keys;
    for (size_t i = 0; i < from->list.count; i++) {
        const eddy_json_key *key = &from->list.items[i];
        size_t index = eddy_json_keys_find(keys, key->name, i);
        if (index == most_keys)
            EDDY_TRY(eddy_json_shape_make_map(into, arena, err));
        if (into->map_value != NULL) {
            EDDY_TRY(merge_child(&into->map_value, key->shape, arena, err));
            continue;
        }
        if (index == keys->list.count)
            EDDY_TRY(add_key(keys, key->name, arena, err));
        EDDY_TRY(merge_child(&keys->list.items[index].shape, key->shape, arena, err));
    }
    return EDDY_OK;
}

eddy_status eddy_json_shape_merge(eddy_json_shape *into, const eddy_json_shape *from,
                                  size_t most_keys, eddy_arena *arena, eddy_error *err) {
    into->count += from->count;
    into->seen |= from->seen;
    eddy_number_survey_merge(&into->numbers, &from->numbers);
    into->is_not_u64 |= from->is_not_u64;
    into->needs_nanoseconds |= from->needs_nanoseconds;
    into->passes_nanoseconds |= from->passes_nanoseconds;
    if (from->element != NULL)
        EDDY_TRY(merge_child(&into->element, from->element, arena, err));
    if (from->map_value == NULL)
        return merge_keys(into, &from->keys, most_keys, arena, err);
    EDDY_TRY(eddy_json_shape_make_map(into, arena, err));
    return merge_child(&into->map_value, from->map_value, arena, err);
}

// Whether the text has the outline at `offset`, in which 0 stands for any digit.
static inline bool has_outline(eddy_bytes text, size_t offset, const char *outline) {
    size_t size = strlen(outline);
    if (text.size < offset + size)
        return false;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = text.data[offset + i];
        if (outline[i] == '0' ? byte < '0' || byte > '9' : byte != (uint8_t)outline[i])
            return false;
    }
    return true;
}

// What follows the minutes, less any seconds and their fraction.
static eddy_bytes after_seconds(eddy_bytes text, size_t offset) {
    if (has_outline(text, offset, ":00"))
        offset += strlen(":00");
    offset += has_outline(text, offset, ".0");
    while (has_outline(text, offset, "0"))
        offset++;
    return (eddy_bytes){text.data + offset, text.size - offset};
}

unsigned eddy_json_string_sort(const eddy_json_token *string) {
    eddy_bytes text = string->text;
    if (text.size == 0 || string->has_escapes)
        return EDDY_SEEN_TEXT;
    if (text.data[0] < '0' || text.data[0] > '9') {
        bool is_non_finite = eddy_bytes_are(text, "NaN") || eddy_bytes_are(text, "Infinity") ||
                             eddy_bytes_are(text, "-Infinity");
        return is_non_finite ? EDDY_SEEN_NON_FINITE : EDDY_SEEN_TEXT;
    }
    if (has_outline(text, 0, "00:00:00"))
        return after_seconds(text, strlen("00:00")).size == 0 ? EDDY_SEEN_TIME : EDDY_SEEN_TEXT;
    const size_t date_size = strlen("0000-00-00");
    if (!has_outline(text, 0, "0000-00-00"))
        return EDDY_SEEN_TEXT;
    if (text.size == date_size)
        return EDDY_SEEN_DATE;
    if (!has_outline(text, date_size, "T00:00") && !has_outline(text, date_size, " 00:00"))
        return EDDY_SEEN_TEXT;
    eddy_bytes zone = after_seconds(text, date_size + strlen("T00:00"));
    if (zone.size == 0)
        return EDDY_SEEN_TIMESTAMP;
    // Converting would overlook spaces after it.
    bool is_offset =
        (zone.data[0] == '+' || zone.data[0] == '-') && has_outline(zone, zone.size - 1, "0");
    return is_offset || eddy_bytes_are(zone, "Z") ? EDDY_SEEN_INSTANT : EDDY_SEEN_TEXT;
}
