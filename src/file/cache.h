// What an open file keeps between scans: for a segment, all of its bytes or the last of them.
#pragma once

#include "base/buffer.h"
#include "base/lock.h"

// Threads can share it. Its bytes also count towards the context's limit for all caches.
typedef struct eddy_cache {
    eddy_context *context;
    size_t limit;
    size_t key_count;
    eddy_lock *lock;
    struct eddy_cache_table *table; // Made on first use.
    size_t size;
    size_t hand;
} eddy_cache;

void eddy_cache_init(eddy_cache *out, eddy_context *context, size_t limit, size_t key_count);

// Zeroed memory may be released too.
void eddy_cache_release(eddy_cache *cache);

// A reference to what is kept under `key`, or an empty buffer.
eddy_buffer eddy_cache_get(eddy_cache *cache, size_t key);

// Keeps a reference to `bytes`, which must be fully loaded, if there is room to be made.
void eddy_cache_put(eddy_cache *cache, size_t key, eddy_buffer bytes);
