// The context's pool of large allocations. Writing to reused pages is many times faster than
// writing to fresh ones, so every buffer and arena draws from here.
#pragma once

#include "base/context.h"

struct eddy_pool *eddy_pool_new(eddy_context *context, size_t idle_limit);
void eddy_pool_free(eddy_context *context);

// Whoever holds it keeps every other thread out of the pool.
eddy_lock *eddy_pool_lock(eddy_context *context);

// Returns memory aligned to 64, or NULL, and raises `*size` to what it really holds.
void *eddy_pool_take(eddy_context *context, size_t *size);

// `size` is what eddy_pool_take() reported.
void eddy_pool_give(eddy_context *context, void *memory, size_t size);

// For tests: from now on each allocation from an arena takes a block of its own, so that an
// allocator can refuse any one of them.
void eddy_pool_stop_sharing(eddy_context *context);
bool eddy_pool_shares_blocks(const eddy_context *context);

// Hands all idle memory back to the allocator.
void eddy_pool_drain(eddy_context *context);

// Drains the pool if more than `most_idle` bytes lie idle in it.
void eddy_pool_trim(eddy_context *context, size_t most_idle);
