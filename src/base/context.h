// The inside of a context, and small allocations from it.
#pragma once

#include "base/basics.h"
#include "base/cpu.h"
#include "base/lock.h"
#include "base/registry.h"
#include "base/status.h"
#include "eddy/context.h"

enum {
    EDDY_COUNTER_COUNT = EDDY_COUNTER_VALUES_COMPUTED + 1,
    EDDY_OBJECT_LOCK_COUNT = 16
};

// One thread's counts, added to the context's when its work ends.
typedef struct eddy_counters {
    uint64_t of[EDDY_COUNTER_COUNT];
} eddy_counters;

static inline void eddy_counters_add(eddy_counters *total, const eddy_counters *more) {
    for (int i = 0; i < EDDY_COUNTER_COUNT; i++)
        total->of[i] += more->of[i];
}

// An amount that threads draw on.
typedef struct eddy_budget {
    atomic_size_t used;
    size_t limit;
} eddy_budget;

// Takes all of `amount`, or nothing.
bool eddy_budget_take(eddy_budget *budget, size_t amount);
void eddy_budget_return(eddy_budget *budget, size_t amount);

// State that a later folder keeps for as long as the context lives.
typedef struct eddy_attachment {
    void (*destroy)(struct eddy_attachment *attachment);
} eddy_attachment;

struct eddy_context {
    eddy_refs refs;
    eddy_budget memory;
    char rest_of_cache_line[64]; // Threads write to the fields above, and only read the next ones.
    size_t memory_limit;         // As it was given, with 0 for none.
    eddy_isa isa;
    eddy_allocator allocator;
    bool (*should_stop)(void *user);
    void *should_stop_user;
    struct eddy_pool *pool;
    struct eddy_threads *threads;
    _Atomic(eddy_attachment *) network; // Made when the first URL is opened.
    eddy_registry functions;            // Row functions.
    eddy_registry encodings;
    eddy_budget cached_bytes; // These two are for open files.
    eddy_budget descriptors;
    _Atomic uint64_t counters[EDDY_COUNTER_COUNT];
    atomic_uint object_locks_given;
    struct {
        eddy_lock lock;
        char rest_of_cache_line[63];
    } object_locks[EDDY_OBJECT_LOCK_COUNT];
};

// A lock for an object that threads share. The context owns it, so that a fork can wait for it.
// Other objects may have the same one: take no second lock under it, other than the pool's.
eddy_lock *eddy_context_object_lock(eddy_context *context);

// Uninitialised memory from the pool, aligned to 16, or NULL. It does not keep the context alive.
// Free it with the same size; NULL may be freed.
void *eddy_allocate(eddy_context *context, size_t size);
void *eddy_allocate_zeroed(eddy_context *context, size_t size);
void eddy_free(eddy_context *context, void *memory, size_t size);

void eddy_context_count(eddy_context *context, eddy_counter counter, uint64_t amount);
void eddy_context_add_counters(eddy_context *context, const eddy_counters *counters);
