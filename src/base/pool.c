#include "base/pool.h"

#include "base/lock.h"
#include "base/poison.h"

// Four sizes for each power of two waste at most a fifth of a buffer.
enum {
    MIN_LOG2 = 8,
    MAX_LOG2 = 46,
    STEPS = 4,
    CLASS_COUNT = (MAX_LOG2 - MIN_LOG2) * STEPS + 1
};

typedef struct idle_memory {
    struct idle_memory *next;
} idle_memory;

typedef struct eddy_pool {
    eddy_lock lock;
    size_t idle_bytes;
    size_t idle_limit;
    bool stops_sharing;
    idle_memory *idle[CLASS_COUNT]; // Stacks, so the memory most likely to be in cache goes first.
} eddy_pool;

static size_t class_size(size_t size_class) {
    return (STEPS + size_class % STEPS) << (MIN_LOG2 - 2 + size_class / STEPS);
}

static size_t class_of(size_t size) {
    if (size <= (size_t)1 << MIN_LOG2)
        return 0;
    size_t log2 = 63 - (size_t)__builtin_clzll(size - 1);
    return (log2 - MIN_LOG2) * STEPS + ((size - 1) >> (log2 - 2)) - STEPS + 1;
}

eddy_pool *eddy_pool_new(eddy_context *context, size_t idle_limit) {
    eddy_pool *pool = eddy_allocate_zeroed(context, sizeof *pool);
    if (pool != NULL)
        pool->idle_limit = idle_limit;
    return pool;
}

void eddy_pool_free(eddy_context *context) {
    eddy_pool_drain(context);
    eddy_free(context, context->pool, sizeof(eddy_pool));
}

eddy_lock *eddy_pool_lock(eddy_context *context) {
    return &context->pool->lock;
}

static idle_memory *pop(eddy_pool *pool, size_t size_class) {
    eddy_lock_acquire(&pool->lock);
    idle_memory *memory = pool->idle[size_class];
    if (memory != NULL) {
        pool->idle[size_class] = memory->next;
        pool->idle_bytes -= class_size(size_class);
    }
    eddy_lock_release(&pool->lock);
    if (memory != NULL)
        eddy_unpoison(memory, class_size(size_class));
    return memory;
}

void *eddy_pool_take(eddy_context *context, size_t *size) {
    if (*size > class_size(CLASS_COUNT - 1))
        return NULL;
    size_t size_class = class_of(*size);
    *size = class_size(size_class);
    void *memory = pop(context->pool, size_class);
    if (memory != NULL) {
        eddy_context_count(context, EDDY_COUNTER_BUFFERS_REUSED, 1);
        return memory;
    }
    eddy_context_count(context, EDDY_COUNTER_BUFFERS_ALLOCATED, 1);
    return eddy_allocate_aligned(context, *size, 64);
}

void eddy_pool_give(eddy_context *context, void *memory, size_t size) {
    eddy_pool *pool = context->pool;
    if (size > pool->idle_limit) {
        eddy_unpoison(memory, size);
        eddy_free(context, memory, size);
        return;
    }
    idle_memory *idle = memory;
    size_t size_class = class_of(size);
    eddy_poison(idle + 1, size - sizeof *idle);
    eddy_lock_acquire(&pool->lock);
    while (pool->idle_bytes + size > pool->idle_limit) {
        // Starting afresh keeps sizes that are no longer asked for from crowding out those that
        // are.
        eddy_lock_release(&pool->lock);
        eddy_pool_drain(context);
        eddy_lock_acquire(&pool->lock);
    }
    idle->next = pool->idle[size_class];
    pool->idle[size_class] = idle;
    pool->idle_bytes += size;
    eddy_lock_release(&pool->lock);
}

void eddy_pool_stop_sharing(eddy_context *context) {
    context->pool->stops_sharing = true;
}

bool eddy_pool_shares_blocks(const eddy_context *context) {
    return !context->pool->stops_sharing;
}

void eddy_pool_drain(eddy_context *context) {
    if (context->pool == NULL)
        return;
    for (size_t size_class = 0; size_class < CLASS_COUNT; size_class++) {
        idle_memory *memory = NULL;
        while ((memory = pop(context->pool, size_class)) != NULL)
            eddy_free(context, memory, class_size(size_class));
    }
}

void eddy_pool_trim(eddy_context *context, size_t most_idle) {
    eddy_lock_acquire(&context->pool->lock);
    bool has_excess = context->pool->idle_bytes > most_idle;
    eddy_lock_release(&context->pool->lock);
    if (has_excess)
        eddy_pool_drain(context);
}
