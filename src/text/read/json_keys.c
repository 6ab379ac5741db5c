#include "text/read/json_keys.h"

#include "compress/string_hash.h"

static size_t first_slot(const eddy_json_keys *keys, eddy_bytes name) {
    uint64_t hash;
    if (name.size > EDDY_INLINE_SIZE) {
        hash = eddy_hash_long(name.data, name.size);
    } else {
        uint64_t words[2] = {0};
        eddy_copy(words, name.data, name.size);
        hash = eddy_hash_words(words[0], words[1] + (name.size << 32));
    }
    return hash & (keys->slot_count - 1);
}

size_t eddy_json_keys_search(const eddy_json_keys *keys, eddy_bytes name) {
    if (keys->slot_count == 0)
        return keys->list.count;
    for (size_t slot = first_slot(keys, name);; slot = (slot + 1) & (keys->slot_count - 1)) {
        if (keys->slots[slot] == 0)
            return keys->list.count;
        size_t index = keys->slots[slot] - 1;
        if (eddy_bytes_equal(keys->list.items[index].name, name))
            return index;
    }
}

static void enter(eddy_json_keys *keys, size_t index) {
    size_t slot = first_slot(keys, keys->list.items[index].name);
    while (keys->slots[slot] != 0)
        slot = (slot + 1) & (keys->slot_count - 1);
    keys->slots[slot] = (uint32_t)index + 1;
}

eddy_status eddy_json_keys_add(eddy_json_keys *keys, eddy_bytes name, struct eddy_json_shape *shape,
                               eddy_arena *arena, eddy_error *err) {
    if (2 * keys->list.count >= keys->slot_count) {
        size_t slot_count = EDDY_MAX(2 * keys->slot_count, 8);
        uint32_t *slots = eddy_arena_zeroed(arena, slot_count, sizeof *slots);
        if (slots == NULL)
            return eddy_fail_memory(err);
        keys->slots = slots;
        keys->slot_count = slot_count;
        for (size_t i = 0; i < keys->list.count; i++)
            enter(keys, i);
    }
    EDDY_TRY(eddy_list_push(arena, &keys->list, err, (eddy_json_key){name, shape, 0}));
    enter(keys, keys->list.count - 1);
    return EDDY_OK;
}
