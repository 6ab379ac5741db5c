#include "expr/memo.h"

typedef struct eddy_memo_entry {
    const void *object;
    size_t number;
    void *value;
} entry;

// The entry with this key, or the free one where it belongs.
static entry *place_of(const eddy_memo *memo, const void *object, size_t number) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    size_t slot = (size_t)((((uintptr_t)object + number * golden) * golden) >> 32);
    for (;; slot++) {
        entry *candidate = &memo->entries[slot & (memo->capacity - 1)];
        if (candidate->object == NULL ||
            (candidate->object == object && candidate->number == number))
            return candidate;
    }
}

void *eddy_memo_find(const eddy_memo *memo, const void *object, size_t number) {
    return memo->count > 0 ? place_of(memo, object, number)->value : NULL;
}

static eddy_status grow(eddy_memo *memo, eddy_arena *arena, eddy_error *err) {
    eddy_memo grown = {.capacity = EDDY_MAX(2 * memo->capacity, 8), .count = memo->count};
    grown.entries = eddy_arena_zeroed(arena, grown.capacity, sizeof(entry));
    if (grown.entries == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < memo->capacity; i++) {
        entry old = memo->entries[i];
        if (old.object != NULL)
            *place_of(&grown, old.object, old.number) = old;
    }
    *memo = grown;
    return EDDY_OK;
}

eddy_status eddy_memo_add(eddy_memo *memo, eddy_arena *arena, const void *object, size_t number,
                          void *value, eddy_error *err) {
    if (2 * memo->count >= memo->capacity)
        EDDY_TRY(grow(memo, arena, err));
    *place_of(memo, object, number) = (entry){object, number, value};
    memo->count++;
    return EDDY_OK;
}
