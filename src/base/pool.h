// The context's pool of memory. Writing to reused pages is many times faster than writing to fresh
// ones, so every buffer and arena draws from here.
//
// Each thread borrows from a shelf of its own, and memory returns to the shelf that lent it,
// whichever thread frees it. So threads neither wait for each other nor write to lines that
// another core has cached.
#pragma once

#include "base/context.h"

struct eddy_pool *eddy_pool_new(eddy_context *context, size_t idle_limit);
void eddy_pool_free(eddy_context *context);

// Whoever holds all of these keeps every other thread out of the pool. NULL past the last one.
eddy_lock *eddy_pool_lock(eddy_context *context, size_t index);

typedef struct eddy_loan {
    struct eddy_shelf *shelf;
    size_t size; // What the memory really holds.
} eddy_loan;

// Returns at least `size` bytes aligned to 64, or NULL. They keep the context alive.
void *eddy_pool_take(eddy_loan *out, eddy_context *context, size_t size);
void eddy_pool_give(eddy_loan loan, void *memory);

// The same for an arena. Its blocks do not keep the context alive, which may own the arena.
void *eddy_pool_take_block(eddy_loan *out, eddy_context *context, size_t size);
void eddy_pool_give_block(eddy_loan loan, void *memory);

// As eddy_pool_take(), for objects that are made for every batch. They are aligned to 16, carry
// their loan with them, and are not counted as buffers. NULL may be freed.
void *eddy_pool_new_object(eddy_context *context, size_t size);
void eddy_pool_free_object(void *object);

uint64_t eddy_pool_buffers_reused(const eddy_context *context);

// For tests: from now on each allocation from an arena takes a block of its own, so that an
// allocator can refuse any one of them.
void eddy_pool_stop_sharing(eddy_context *context);
bool eddy_pool_shares_blocks(const eddy_context *context);

// Hands all idle memory back to the allocator.
void eddy_pool_drain(eddy_context *context);

// Drains the pool if more than `most_idle` bytes lie idle in it.
void eddy_pool_trim(eddy_context *context, size_t most_idle);
