// A hash table of entries that stand for segments. The entries are its user's.
#pragma once

#include "file/container.h"

// The first member of an entry.
typedef struct eddy_segment_key {
    eddy_container *container;
    uint32_t index;
    struct eddy_segment_key *next;
} eddy_segment_key;

// Zeroed, it is empty.
typedef struct eddy_segment_map {
    eddy_segment_key **buckets;
    size_t bucket_count;
    size_t count;
} eddy_segment_map;

void eddy_segment_map_release(eddy_segment_map *map, eddy_context *context);

// The entry for a segment, or NULL.
void *eddy_segment_map_find(const eddy_segment_map *map, const eddy_container *container,
                            uint32_t index);

// Adds a zeroed entry of `size` bytes. NULL when out of memory.
void *eddy_segment_map_add(eddy_segment_map *map, eddy_context *context, eddy_container *container,
                           uint32_t index, size_t size);

// Also frees the entry.
void eddy_segment_map_remove(eddy_segment_map *map, eddy_segment_key *entry);
