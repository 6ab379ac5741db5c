#include "file/scan/segment_map.h"

#include "base/pool.h"

static eddy_segment_key **bucket_of(const eddy_segment_map *map, const eddy_container *container,
                                    uint32_t index) {
    uint64_t hash = ((uintptr_t)container * 31 + index) * 0x9e3779b97f4a7c15;
    return &map->buckets[(hash >> 32) & (map->bucket_count - 1)];
}

static void link_entry(eddy_segment_map *map, eddy_segment_key *entry) {
    eddy_segment_key **bucket = bucket_of(map, entry->container, entry->index);
    entry->next = *bucket;
    *bucket = entry;
}

void eddy_segment_map_release(eddy_segment_map *map, eddy_context *context) {
    eddy_free(context, (void *)map->buckets, map->bucket_count * sizeof(eddy_segment_key *));
}

void *eddy_segment_map_find(const eddy_segment_map *map, const eddy_container *container,
                            uint32_t index) {
    eddy_segment_key *entry = map->count > 0 ? *bucket_of(map, container, index) : NULL;
    while (entry != NULL && (entry->container != container || entry->index != index))
        entry = entry->next;
    return entry;
}

static bool grow(eddy_segment_map *map, eddy_context *context) {
    eddy_segment_map grown = {.bucket_count = EDDY_MAX(4 * map->bucket_count, 32),
                              .count = map->count};
    grown.buckets = (eddy_segment_key **)eddy_allocate_zeroed(
        context, grown.bucket_count * sizeof(eddy_segment_key *));
    if (grown.buckets == NULL)
        return false;
    for (size_t i = 0; i < map->bucket_count; i++) {
        for (eddy_segment_key *entry = map->buckets[i]; entry != NULL;) {
            eddy_segment_key *next = entry->next;
            link_entry(&grown, entry);
            entry = next;
        }
    }
    eddy_segment_map_release(map, context);
    *map = grown;
    return true;
}

void *eddy_segment_map_add(eddy_segment_map *map, eddy_context *context, eddy_container *container,
                           uint32_t index, size_t size) {
    if (map->count == map->bucket_count && !grow(map, context))
        return NULL;
    eddy_segment_key *entry = eddy_pool_new_object(context, size);
    if (entry != NULL) {
        memset(entry, 0, size);
        *entry = (eddy_segment_key){.container = container, .index = index};
        link_entry(map, entry);
        map->count++;
    }
    return entry;
}

void eddy_segment_map_remove(eddy_segment_map *map, eddy_segment_key *entry) {
    eddy_segment_key **link = bucket_of(map, entry->container, entry->index);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    map->count--;
    eddy_pool_free_object(entry);
}
