// The distinct keys of the objects at one place, in the order in which they first appear.
#pragma once

#include "base/arena.h"

typedef struct eddy_json_key {
    eddy_bytes name;
    struct eddy_json_shape *shape;
    uint64_t
        last_object; // The serial number of the latest object that had it, which finds repeats.
} eddy_json_key;

// Start it zeroed.
typedef struct eddy_json_keys {
    EDDY_LIST(eddy_json_key) list;
    uint32_t *slots; // A hash table of indices plus one.
    size_t slot_count;
} eddy_json_keys;

size_t eddy_json_keys_search(const eddy_json_keys *keys, eddy_bytes name);

// The index of `name`, or the count. Most objects repeat one order, so it first tries `guess`.
static inline size_t eddy_json_keys_find(const eddy_json_keys *keys, eddy_bytes name,
                                         size_t guess) {
    if (guess < keys->list.count && eddy_bytes_equal(keys->list.items[guess].name, name))
        return guess;
    return eddy_json_keys_search(keys, name);
}

// The name is new, and is borrowed. Adding moves the keys.
eddy_status eddy_json_keys_add(eddy_json_keys *keys, eddy_bytes name, struct eddy_json_shape *shape,
                               eddy_arena *arena, eddy_error *err);
