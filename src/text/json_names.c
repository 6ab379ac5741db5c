#include "text/json_names.h"

#include "text/read/json_keys.h"
#include "types/number_text.h"

// Changes `*name` to one that is not `taken`. `*suffix` is the last that was tried after it.
static eddy_status add_suffix(eddy_bytes *name, uint64_t *suffix, const eddy_json_keys *taken,
                              eddy_arena *arena, eddy_error *err) {
    size_t stem = name->size + 1;
    char *text = eddy_arena_allocate(arena, stem + EDDY_NUMBER_TEXT_SIZE);
    if (text == NULL)
        return eddy_fail_memory(err);
    eddy_copy(text, name->data, name->size);
    text[name->size] = '_';
    do
        *name = (eddy_bytes){(uint8_t *)text, stem + eddy_format_u64(text + stem, ++*suffix)};
    while (eddy_json_keys_search(taken, *name) < taken->list.count);
    return EDDY_OK;
}

eddy_status eddy_json_field_names(eddy_bytes **out, const eddy_dtype *dtype, eddy_arena *arena,
                                  eddy_error *err) {
    size_t count = dtype->field_count;
    eddy_bytes *names = eddy_arena_zeroed(arena, count, sizeof *names);
    uint64_t *suffixes = eddy_arena_zeroed(arena, count, sizeof *suffixes);
    if (names == NULL || suffixes == NULL)
        return eddy_fail_memory(err);
    // The fields' own names come first, so that none is taken by one that we make up.
    eddy_json_keys taken = {0};
    for (size_t i = 0; i < count; i++) {
        names[i] = dtype->fields[i].name;
        if (eddy_json_keys_search(&taken, names[i]) == taken.list.count)
            EDDY_TRY(eddy_json_keys_add(&taken, names[i], NULL, arena, err));
    }
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = eddy_json_keys_find(&taken, names[i], distinct);
        if (first == distinct) {
            distinct++;
            continue;
        }
        EDDY_TRY(add_suffix(&names[i], &suffixes[first], &taken, arena, err));
        EDDY_TRY(eddy_json_keys_add(&taken, names[i], NULL, arena, err));
    }
    *out = names;
    return EDDY_OK;
}
