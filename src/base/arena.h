// Memory that is freed all at once, with whatever was tied to it.
#pragma once

#include "base/buffer.h"
#include "base/context.h"
#include "base/poison.h"

// Start one as `{.context = context}`. It does not retain the context.
typedef struct eddy_arena {
    eddy_context *context;
    struct eddy_arena_block *blocks;
    struct eddy_cleanup *cleanups;
    uint8_t *next;
    size_t left;
} eddy_arena;

// What eddy_arena_allocate() does when the current block is full.
void *eddy_arena_allocate_in_new_block(eddy_arena *arena, size_t size);

// Uninitialised memory, or NULL. It is aligned to 16, and from 128 bytes up to 64.
static inline void *eddy_arena_allocate(eddy_arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = eddy_align_up(EDDY_MAX(size, 1), 16);
    size_t padding = size >= 128 ? (0 - (uintptr_t)arena->next) & 63 : 0;
    if (EDDY_UNLIKELY(padding + size + EDDY_POISON_GAP > arena->left))
        return eddy_arena_allocate_in_new_block(arena, size);
    uint8_t *memory = arena->next + padding;
    arena->next = memory + size + EDDY_POISON_GAP;
    arena->left -= padding + size + EDDY_POISON_GAP;
    eddy_unpoison(memory, size);
    return memory;
}

// Zeroed room for `count` items, or NULL.
void *eddy_arena_zeroed(eddy_arena *arena, size_t count, size_t item_size);

// A copy with a NUL after it, or NULL.
char *eddy_arena_text(eddy_arena *arena, eddy_bytes text);

// Starts an empty arena with one large block, for short work that would otherwise go to the pool
// several times.
eddy_status eddy_arena_start_large(eddy_arena *arena, eddy_error *err);

// Runs `cleanup(object)` at the next reset, latest first. On failure it runs now.
eddy_status eddy_arena_defer(eddy_arena *arena, void (*cleanup)(void *), void *object,
                             eddy_error *err);

// Hands the caller's reference to the arena, on failure too.
eddy_status eddy_buffer_tie(eddy_arena *arena, eddy_buffer buffer, eddy_error *err);

// Frees everything. The arena can then be used again.
void eddy_arena_reset(eddy_arena *arena);

// A growing array in an arena. Growing moves the items.
#define EDDY_LIST(T)                                                                               \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Appends a value, which may be a compound literal, to an EDDY_LIST. Gives a status.
#define eddy_list_push(arena, list, err, ...)                                                      \
    (((list)->count < (list)->capacity ||                                                          \
      eddy_list_grow((arena), &(list)->items, &(list)->capacity, sizeof((list)->items[0])))        \
         ? ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, EDDY_OK)                \
         : eddy_fail_memory(err))

// Doubles the room behind the pointer at `items`. Returns false when out of memory.
bool eddy_list_grow(eddy_arena *arena, void *items, size_t *capacity, size_t item_size);
