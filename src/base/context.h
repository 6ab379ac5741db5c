// The inside of a context, and small allocations from it.
#pragma once

#include "base/basics.h"
#include "base/cpu.h"
#include "base/registry.h"
#include "base/status.h"
#include "eddy/context.h"

enum {
    EDDY_COUNTER_COUNT = EDDY_COUNTER_VALUES_COMPUTED + 1
};

// One thread's counts, added to the context's when its work ends.
typedef struct eddy_counters {
    uint64_t of[EDDY_COUNTER_COUNT];
} eddy_counters;

struct eddy_context {
    eddy_refs refs;
    eddy_isa isa;
    eddy_allocator allocator;
    size_t memory_limit;
    atomic_size_t memory_used; // Kept only under a limit.
    struct eddy_pool *pool;
    struct eddy_threads *threads;
    eddy_registry functions; // Row functions.
    eddy_registry encodings;
    _Atomic uint64_t counters[EDDY_COUNTER_COUNT];
};

// Uninitialised memory aligned to 16, or NULL. Free it with the same size; NULL may be freed.
void *eddy_allocate(eddy_context *context, size_t size);
void *eddy_allocate_zeroed(eddy_context *context, size_t size);
void *eddy_allocate_aligned(eddy_context *context, size_t size, size_t alignment);
void eddy_free(eddy_context *context, void *memory, size_t size);

void eddy_context_count(eddy_context *context, eddy_counter counter, uint64_t amount);
void eddy_context_add_counters(eddy_context *context, const eddy_counters *counters);
