// A hash table in an arena, from an address and a number to an address.
#pragma once

#include "base/arena.h"

// Start one zeroed.
typedef struct eddy_memo {
    struct eddy_memo_entry *entries;
    size_t capacity;
    size_t count;
} eddy_memo;

// NULL if there is no such entry.
void *eddy_memo_find(const eddy_memo *memo, const void *object, size_t number);

// The key must be new, and `object` not NULL.
eddy_status eddy_memo_add(eddy_memo *memo, eddy_arena *arena, const void *object, size_t number,
                          void *value, eddy_error *err);
