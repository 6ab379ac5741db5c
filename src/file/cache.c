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

void eddy_cache_release(eddy_cache *cache) {
    for (size_t i = 0; cache->table != NULL && i < cache->key_count; i++)
        eddy_buffer_release(&cache->table[i].bytes);
    eddy_free(cache->context, cache->table, cache->key_count * sizeof(entry));
}

eddy_buffer eddy_cache_get(eddy_cache *cache, size_t key) {
    eddy_buffer found = {0};
    eddy_lock_acquire(&cache->lock);
    if (cache->table != NULL) {
        found = eddy_buffer_retain(cache->table[key].bytes);
        cache->table[key].was_used = true;
    }
    eddy_lock_release(&cache->lock);
    return found;
}

static void evict(eddy_cache *cache, size_t key) {
    cache->size -= cost_of(cache->table[key].bytes);
    eddy_buffer_release(&cache->table[key].bytes);
}

void eddy_cache_put(eddy_cache *cache, size_t key, eddy_buffer bytes) {
    if (cost_of(bytes) > cache->limit / 2)
        return;
    eddy_lock_acquire(&cache->lock);
    if (cache->table == NULL)
        cache->table = eddy_allocate_zeroed(cache->context, cache->key_count * sizeof(entry));
    if (cache->table != NULL) {
        evict(cache, key);
        while (cache->size + cost_of(bytes) > cache->limit) {
            cache->hand = (cache->hand + 1) % cache->key_count;
            if (!cache->table[cache->hand].was_used)
                evict(cache, cache->hand);
            cache->table[cache->hand].was_used = false;
        }
        cache->table[key] = (entry){eddy_buffer_retain(bytes), true};
        cache->size += cost_of(bytes);
    }
    eddy_lock_release(&cache->lock);
}
