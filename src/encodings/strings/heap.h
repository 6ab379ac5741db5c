// The bytes that a cursor's views point into.
//
// Whoever keeps views retains their buffers. So a cursor writes over its buffer only while it is
// the sole owner, and otherwise appends, until the buffer is full and it takes another.
#pragma once

#include "array/cursor.h"

// A view's size and offset are signed in Arrow.
#define EDDY_MAX_STRING_SIZE ((size_t)INT32_MAX)

typedef struct eddy_string_heap {
    eddy_arena *arena;
    eddy_allowance *allowance;
    EDDY_LIST(eddy_heap_entry) entries; // Of the current read. Each holds a reference.
    eddy_buffer buffer;                 // The one being written.
    size_t used;
    uint32_t source; // Its place among the entries, if `is_listed`.
    bool is_listed;
    bool expects_more; // Set by the cursor when many reads are likely to follow.
} eddy_string_heap;

// Somewhere to write: `bytes + offset`, in heap entry `source`. EDDY_SLACK applies past the room.
typedef struct eddy_string_room {
    uint8_t *bytes;
    uint32_t offset;
    uint32_t source;
} eddy_string_room;

// `heap` is zeroed memory that lives as long as `binding`, which releases what it holds.
eddy_status eddy_string_heap_init(eddy_string_heap *heap, eddy_binding *binding, eddy_error *err);

// Starts a read: forgets the entries of the last one.
void eddy_string_heap_restart(eddy_string_heap *heap);

// Adds another's buffer, which must be loaded, to the entries.
eddy_status eddy_string_heap_share(uint32_t *source, eddy_string_heap *heap, eddy_buffer buffer,
                                   eddy_error *err);

// Fails with EDDY_ELIMIT above EDDY_MAX_STRING_SIZE.
eddy_status eddy_string_heap_reserve(eddy_string_room *out, eddy_string_heap *heap, uint64_t size,
                                     eddy_error *err);

// Keeps the first `size` bytes of the room last reserved.
static inline void eddy_string_heap_commit(eddy_string_heap *heap, size_t size) {
    heap->used += size;
    heap->entries.items[heap->source].bytes.size = heap->used;
}

// Makes the view of a copy of `text`.
eddy_status eddy_string_heap_copy(eddy_view *out, eddy_string_heap *heap, eddy_bytes text,
                                  eddy_error *err);

static inline eddy_vector eddy_string_heap_vector(const eddy_string_heap *heap,
                                                  const eddy_view *views, size_t count) {
    eddy_vector vector = eddy_vector_flat(EDDY_LANE_VIEW, views, count);
    vector.heap = heap->entries.items;
    vector.heap_count = heap->entries.count;
    return vector;
}
