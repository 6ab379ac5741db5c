// Eviction is by the clock: an entry goes when the hand finds it unused since its last pass.
#include "file/cache.h"

// What a pooled buffer takes beyond its bytes.
enum {
    ENTRY_OVERHEAD = 256
};

typedef struct eddy_cache_table {
    eddy_buffer bytes;
    bool was_used;
} entry;

static size_t cost_of(eddy_buffer bytes) {
    return bytes.memory != NULL ? bytes.size + ENTRY_OVERHEAD : 0;
}

void eddy_cache_init(eddy_cache *out, eddy_context *context, size_t limit, size_t key_count) {
    *out = (eddy_cache){
        .context = context,
        .limit = EDDY_MIN(limit, context->cached_bytes.limit),
        .key_count = key_count,
        .lock = eddy_context_object_lock(context),
    };
}

static void evict(eddy_cache *cache, size_t key) {
    size_t cost = cost_of(cache->table[key].bytes);
    if (cost == 0)
        return;
    cache->size -= cost;
    eddy_budget_return(&cache->context->cached_bytes, cost);
    eddy_buffer_release(&cache->table[key].bytes);
}

void eddy_cache_release(eddy_cache *cache) {
    for (size_t i = 0; cache->table != NULL && i < cache->key_count; i++)
        evict(cache, i);
    eddy_free(cache->context, cache->table, cache->key_count * sizeof(entry));
}

eddy_buffer eddy_cache_get(eddy_cache *cache, size_t key) {
    eddy_buffer found = {0};
    eddy_lock_acquire(cache->lock);
    if (cache->table != NULL) {
        found = eddy_buffer_retain(cache->table[key].bytes);
        cache->table[key].was_used = true;
    }
    eddy_lock_release(cache->lock);
    return found;
}

// Only this file's entries are evicted, so there is no room if other files have all of it.
static bool make_room(eddy_cache *cache, size_t cost) {
    while (cache->size + cost > cache->limit ||
           !eddy_budget_take(&cache->context->cached_bytes, cost)) {
        if (cache->size == 0)
            return false;
        cache->hand = (cache->hand + 1) % cache->key_count;
        if (!cache->table[cache->hand].was_used)
            evict(cache, cache->hand);
        cache->table[cache->hand].was_used = false;
    }
    return true;
}

void eddy_cache_put(eddy_cache *cache, size_t key, eddy_buffer bytes) {
    if (cost_of(bytes) > cache->limit / 2)
        return;
    eddy_lock_acquire(cache->lock);
    if (cache->table == NULL)
        cache->table = eddy_allocate_zeroed(cache->context, cache->key_count * sizeof(entry));
    if (cache->table != NULL) {
        evict(cache, key);
        if (make_room(cache, cost_of(bytes))) {
            cache->table[key] = (entry){eddy_buffer_retain(bytes), true};
            cache->size += cost_of(bytes);
        }
    }
    eddy_lock_release(cache->lock);
}
