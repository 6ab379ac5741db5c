// The default allocator: it lies beneath the pool, and carves huge pages. A scan touches megabytes,
// and on small pages it would spend much of its time on faults and on walks of the page tables.
#pragma once

#include "base/lock.h"
#include "eddy/context.h"

typedef struct eddy_heap eddy_heap;

// Gives false when out of memory.
bool eddy_heap_new(eddy_allocator *out);

// The heap behind an allocator, or NULL if it is some other kind.
eddy_heap *eddy_heap_of(const eddy_allocator *allocator);

// Both of these accept NULL. Pages that hold nothing stay with the process until the system is
// short of memory, or until they are trimmed. A heap is freed once all that it gave has been
// released.
void eddy_heap_trim(eddy_heap *heap);
void eddy_heap_free(eddy_heap *heap);

// Whoever holds this keeps every other thread out of the heap.
eddy_lock *eddy_heap_lock(eddy_heap *heap);
