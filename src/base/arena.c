#include "base/arena.h"

#include "base/pool.h"

enum {
    HEADER_SIZE = 64,
    FIRST_BLOCK_SIZE = 4 << 10,
    LARGE_START = 96 << 10,
    LARGEST_SHARED_BLOCK = 256 << 10
};

typedef struct eddy_arena_block {
    struct eddy_arena_block *next;
    eddy_loan loan;
} eddy_arena_block;

typedef struct eddy_cleanup {
    struct eddy_cleanup *next;
    void (*run)(void *);
    void *object;
} eddy_cleanup;

void *eddy_arena_allocate_in_new_block(eddy_arena *arena, size_t size) {
    size_t usual = arena->blocks ? EDDY_MIN(2 * arena->blocks->loan.size, LARGEST_SHARED_BLOCK)
                                 : FIRST_BLOCK_SIZE;
    bool is_shared = eddy_pool_shares_blocks(arena->context);
    size_t wanted = EDDY_MAX(HEADER_SIZE + size + EDDY_POISON_GAP, is_shared ? usual : 0);
    eddy_loan loan;
    eddy_arena_block *block = eddy_pool_take_block(&loan, arena->context, wanted);
    if (block == NULL)
        return NULL;
    *block = (eddy_arena_block){arena->blocks, loan};
    arena->blocks = block;

    uint8_t *memory = (uint8_t *)block + HEADER_SIZE;
    eddy_poison(memory + size, loan.size - HEADER_SIZE - size);
    size_t left = loan.size - HEADER_SIZE - size - EDDY_POISON_GAP;
    if (is_shared && left > arena->left) {
        arena->next = memory + size + EDDY_POISON_GAP;
        arena->left = left;
    }
    return memory;
}

eddy_status eddy_arena_start_large(eddy_arena *arena, eddy_error *err) {
    // Under a limit, memory that may never be used would count against it.
    if (arena->context->memory_limit != 0 || !eddy_pool_shares_blocks(arena->context))
        return EDDY_OK;
    uint8_t *memory = eddy_arena_allocate_in_new_block(arena, LARGE_START - HEADER_SIZE);
    if (memory == NULL)
        return eddy_fail_memory(err);
    arena->next = memory;
    arena->left = LARGE_START - HEADER_SIZE;
    eddy_poison(memory, arena->left);
    return EDDY_OK;
}

void *eddy_arena_zeroed(eddy_arena *arena, size_t count, size_t item_size) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size))
        return NULL;
    void *memory = eddy_arena_allocate(arena, size);
    if (memory != NULL)
        memset(memory, 0, size);
    return memory;
}

eddy_status eddy_arena_defer(eddy_arena *arena, void (*cleanup)(void *), void *object,
                             eddy_error *err) {
    eddy_cleanup *entry = eddy_arena_allocate(arena, sizeof *entry);
    if (entry == NULL) {
        cleanup(object);
        return eddy_fail_memory(err);
    }
    *entry = (eddy_cleanup){arena->cleanups, cleanup, object};
    arena->cleanups = entry;
    return EDDY_OK;
}

void eddy_arena_reset(eddy_arena *arena) {
    for (eddy_cleanup *entry = arena->cleanups; entry != NULL; entry = entry->next)
        entry->run(entry->object);
    for (eddy_arena_block *block = arena->blocks; block != NULL;) {
        eddy_arena_block *next = block->next;
        eddy_pool_give_block(block->loan, block);
        block = next;
    }
    *arena = (eddy_arena){.context = arena->context};
}

bool eddy_list_grow(eddy_arena *arena, void *items, size_t *capacity, size_t item_size) {
    size_t grown = EDDY_MAX(2 * *capacity, 8);
    void *moved = eddy_arena_allocate(arena, grown * item_size);
    if (moved == NULL)
        return false;
    void *old = NULL;
    memcpy((void *)&old, items, sizeof old);
    eddy_copy(moved, old, *capacity * item_size);
    memcpy(items, (const void *)&moved, sizeof moved);
    *capacity = grown;
    return true;
}

char *eddy_arena_text(eddy_arena *arena, eddy_bytes text) {
    char *copy = eddy_arena_zeroed(arena, text.size + 1, 1);
    if (copy != NULL)
        eddy_copy(copy, text.data, text.size);
    return copy;
}

static void release_memory(void *memory) {
    eddy_buffer_release(&(eddy_buffer){.memory = memory});
}

eddy_status eddy_buffer_tie(eddy_arena *arena, eddy_buffer buffer, eddy_error *err) {
    return eddy_arena_defer(arena, release_memory, buffer.memory, err);
}
