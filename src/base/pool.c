#include "base/pool.h"

#include <pthread.h>

#include "base/heap.h"
#include "base/lock.h"
#include "base/poison.h"

// Small objects come in even steps. For the rest, four sizes for each power of two waste at most a
// fifth. Those have room for a header and slack, or every full batch would need the next size up.
enum {
    OBJECT_STEP = 32,
    OBJECT_CLASSES = 32,
    HEADROOM = 256,
    MIN_LOG2 = 7,
    MAX_LOG2 = 46,
    STEPS = 4,
    CLASS_COUNT = OBJECT_CLASSES + (MAX_LOG2 - MIN_LOG2) * STEPS + 1
};

enum {
    MAX_SHELVES = 16,
    // A pool with less room than this is not divided.
    LEAST_DIVIDED = 16 << 20,
    // Larger memory is in no core's own cache, so all threads share it.
    LARGEST_PRIVATE = 4 << 20
};

// What memory is lent for.
typedef struct purpose {
    bool is_object;     // It may be small, and is not counted as a buffer.
    bool keeps_context; // Alive.
    bool is_common;     // It comes from the common shelf, whichever thread asks.
} purpose;

static const purpose FOR_BUFFER = {.keeps_context = true};
static const purpose FOR_ARENA = {0};
static const purpose FOR_OBJECT = {.is_object = true, .keeps_context = true};
static const purpose FOR_ANYTHING = {.is_object = true, .is_common = true};

typedef struct idle_memory {
    struct idle_memory *next;
} idle_memory;

typedef struct eddy_shelf {
    _Alignas(64) eddy_lock lock;
    eddy_context *context;
    size_t loans; // While there are any, the shelf holds one reference to the context for them all.
    size_t idle_bytes;
    size_t room; // Its share of the pool's limit: the most that it has held since it was drained.
    uint64_t buffers_reused;
    idle_memory *idle[CLASS_COUNT]; // Stacks, so the memory most likely to be in cache goes first.
} eddy_shelf;

typedef struct eddy_pool {
    _Atomic uintptr_t owners[MAX_SHELVES]; // The thread that came to each shelf first.
    size_t shelf_count;
    bool stops_sharing;
    _Alignas(64) eddy_budget room;
    eddy_shelf shelves[]; // The first is the common one, and has no owner.
} eddy_pool;

static size_t class_size(size_t size_class) {
    if (size_class < OBJECT_CLASSES)
        return (size_class + 1) * OBJECT_STEP;
    size_t step = size_class - OBJECT_CLASSES;
    return HEADROOM + ((STEPS + step % STEPS) << (MIN_LOG2 - 2 + step / STEPS));
}

static size_t class_of(size_t size, bool is_object) {
    if (is_object && size <= (size_t)OBJECT_CLASSES * OBJECT_STEP)
        return (size - 1) / OBJECT_STEP;
    if (size <= class_size(OBJECT_CLASSES))
        return OBJECT_CLASSES;
    size_t last = size - HEADROOM - 1;
    size_t log2 = 63 - (size_t)__builtin_clzll(last);
    return OBJECT_CLASSES + (log2 - MIN_LOG2) * STEPS + (last >> (log2 - 2)) - STEPS + 1;
}

static void *allocate_fresh(eddy_context *context, size_t size, size_t alignment) {
    if (!eddy_budget_take(&context->memory, size)) {
        eddy_pool_drain(context);
        if (!eddy_budget_take(&context->memory, size)) {
            eddy_error_note_refusal(context->memory_limit);
            return NULL;
        }
    }
    void *memory = context->allocator.allocate(context->allocator.user, size, alignment);
    if (memory == NULL) {
        eddy_budget_return(&context->memory, size);
        eddy_error_note_refusal(0);
    }
    return memory;
}

static void free_for_good(eddy_context *context, void *memory, size_t size) {
    eddy_unpoison(memory, size);
    context->allocator.release(context->allocator.user, memory, size);
    eddy_budget_return(&context->memory, size);
}

static size_t pool_size(size_t shelf_count) {
    return sizeof(eddy_pool) + shelf_count * sizeof(eddy_shelf);
}

eddy_pool *eddy_pool_new(eddy_context *context, size_t idle_limit) {
    size_t count =
        EDDY_MIN(idle_limit, context->memory.limit / 8) < LEAST_DIVIDED ? 1 : MAX_SHELVES;
    eddy_pool *pool = allocate_fresh(context, pool_size(count), 64);
    if (pool == NULL)
        return NULL;
    memset(pool, 0, pool_size(count));
    pool->shelf_count = count;
    pool->room.limit = idle_limit;
    for (size_t i = 0; i < count; i++)
        pool->shelves[i].context = context;
    return pool;
}

void eddy_pool_free(eddy_context *context) {
    if (context->pool == NULL)
        return;
    eddy_pool_drain(context);
    free_for_good(context, context->pool, pool_size(context->pool->shelf_count));
}

eddy_lock *eddy_pool_lock(eddy_context *context, size_t index) {
    if (index < context->pool->shelf_count)
        return &context->pool->shelves[index].lock;
    eddy_heap *heap = eddy_heap_of(&context->allocator);
    return index == context->pool->shelf_count && heap != NULL ? eddy_heap_lock(heap) : NULL;
}

// Once every shelf has an owner, later threads share them.
static eddy_shelf *shelf_of_this_thread(eddy_pool *pool) {
    uintptr_t thread = (uintptr_t)pthread_self();
    for (size_t i = 1; i < pool->shelf_count; i++) {
        uintptr_t owner = atomic_load_explicit(&pool->owners[i], memory_order_relaxed);
        if (owner == thread ||
            (owner == 0 && atomic_compare_exchange_strong(&pool->owners[i], &owner, thread)))
            return &pool->shelves[i];
    }
    return &pool->shelves[(thread * 0x9e3779b97f4a7c15 >> 32) % pool->shelf_count];
}

// Called with the shelf's lock held, which it releases. It may free the context.
static void end_loan(eddy_shelf *shelf, purpose use) {
    eddy_context *context = shelf->context;
    bool was_last = use.keeps_context && --shelf->loans == 0;
    eddy_lock_release(&shelf->lock);
    if (was_last)
        eddy_context_release(context);
}

static void *take(eddy_loan *out, eddy_context *context, size_t size, purpose use) {
    if (size > class_size(CLASS_COUNT - 1))
        return NULL;
    eddy_pool *pool = context->pool;
    bool is_common = use.is_common || size > LARGEST_PRIVATE;
    eddy_shelf *shelf = is_common ? pool->shelves : shelf_of_this_thread(pool);
    size_t size_class = class_of(size, use.is_object);
    *out = (eddy_loan){shelf, class_size(size_class)};

    eddy_lock_acquire(&shelf->lock);
    if (use.keeps_context && shelf->loans++ == 0)
        eddy_context_retain(context);
    idle_memory *idle = shelf->idle[size_class];
    if (idle != NULL) {
        shelf->idle[size_class] = idle->next;
        __builtin_prefetch(idle->next, 1);
        shelf->idle_bytes -= out->size;
        shelf->buffers_reused += !use.is_object;
    }
    eddy_lock_release(&shelf->lock);
    if (idle != NULL) {
        eddy_unpoison(idle, out->size);
        return idle;
    }

    eddy_context_count(context, EDDY_COUNTER_BUFFERS_ALLOCATED, !use.is_object);
    void *memory = allocate_fresh(context, out->size, size_class < OBJECT_CLASSES ? 16 : 64);
    if (memory == NULL) {
        eddy_lock_acquire(&shelf->lock);
        end_loan(shelf, use);
    }
    return memory;
}

// Called with the shelf's lock held.
static bool make_room(eddy_shelf *shelf, size_t size) {
    size_t wanted = shelf->idle_bytes + size;
    if (wanted <= shelf->room)
        return true;
    if (!eddy_budget_take(&shelf->context->pool->room, wanted - shelf->room))
        return false;
    shelf->room = wanted;
    return true;
}

static void give(eddy_loan loan, void *memory, purpose use) {
    eddy_shelf *shelf = loan.shelf;
    // The sanitizer catches more uses of a freed object than our poison would.
    if (loan.size > shelf->context->pool->room.limit || (use.is_object && EDDY_HAS_ASAN)) {
        free_for_good(shelf->context, memory, loan.size);
        eddy_lock_acquire(&shelf->lock);
        end_loan(shelf, use);
        return;
    }
    idle_memory *idle = memory;
    size_t size_class = class_of(loan.size, use.is_object);
    eddy_poison(idle + 1, loan.size - sizeof *idle);
    eddy_lock_acquire(&shelf->lock);
    while (!make_room(shelf, loan.size)) {
        // Starting afresh keeps sizes that are no longer asked for from crowding out those that
        // are.
        eddy_lock_release(&shelf->lock);
        eddy_pool_drain(shelf->context);
        eddy_lock_acquire(&shelf->lock);
    }
    idle->next = shelf->idle[size_class];
    shelf->idle[size_class] = idle;
    shelf->idle_bytes += loan.size;
    end_loan(shelf, use);
}

void *eddy_pool_take(eddy_loan *out, eddy_context *context, size_t size) {
    return take(out, context, size, FOR_BUFFER);
}

void eddy_pool_give(eddy_loan loan, void *memory) {
    give(loan, memory, FOR_BUFFER);
}

void *eddy_pool_take_block(eddy_loan *out, eddy_context *context, size_t size) {
    return take(out, context, size, FOR_ARENA);
}

void eddy_pool_give_block(eddy_loan loan, void *memory) {
    give(loan, memory, FOR_ARENA);
}

void *eddy_pool_new_object(eddy_context *context, size_t size) {
    eddy_loan loan;
    size_t total = sizeof loan + size;
    eddy_loan *header = total > size ? take(&loan, context, total, FOR_OBJECT) : NULL;
    if (header == NULL)
        return NULL;
    *header = loan;
    eddy_poison((uint8_t *)header + total, loan.size - total);
    return header + 1;
}

void eddy_pool_free_object(void *object) {
    if (object == NULL)
        return;
    eddy_loan *header = (eddy_loan *)object - 1;
    give(*header, header, FOR_OBJECT);
}

void *eddy_allocate(eddy_context *context, size_t size) {
    eddy_loan loan;
    size = EDDY_MAX(size, 1);
    uint8_t *memory = take(&loan, context, size, FOR_ANYTHING);
    if (memory != NULL)
        eddy_poison(memory + size, loan.size - size);
    return memory;
}

void *eddy_allocate_zeroed(eddy_context *context, size_t size) {
    void *memory = eddy_allocate(context, size);
    if (memory != NULL)
        memset(memory, 0, size);
    return memory;
}

void eddy_free(eddy_context *context, void *memory, size_t size) {
    if (memory == NULL)
        return;
    eddy_loan loan = {context->pool->shelves, class_size(class_of(EDDY_MAX(size, 1), true))};
    give(loan, memory, FOR_ANYTHING);
}

uint64_t eddy_pool_buffers_reused(const eddy_context *context) {
    uint64_t total = 0;
    for (size_t i = 0; i < context->pool->shelf_count; i++) {
        eddy_shelf *shelf = &context->pool->shelves[i];
        eddy_lock_acquire(&shelf->lock);
        total += shelf->buffers_reused;
        eddy_lock_release(&shelf->lock);
    }
    return total;
}

void eddy_pool_stop_sharing(eddy_context *context) {
    context->pool->stops_sharing = true;
}

bool eddy_pool_shares_blocks(const eddy_context *context) {
    return !context->pool->stops_sharing;
}

// One block at a time: those still to be freed stay where another thread that is short of memory
// finds them, or it would fail while the limit is spent on idle bytes.
static void drain_shelf(eddy_shelf *shelf) {
    eddy_lock_acquire(&shelf->lock);
    for (size_t size_class = 0; size_class < CLASS_COUNT && shelf->idle_bytes > 0; size_class++) {
        while (shelf->idle[size_class] != NULL) {
            idle_memory *idle = shelf->idle[size_class];
            shelf->idle[size_class] = idle->next;
            shelf->idle_bytes -= class_size(size_class);
            eddy_lock_release(&shelf->lock);
            free_for_good(shelf->context, idle, class_size(size_class));
            eddy_lock_acquire(&shelf->lock);
        }
    }
    eddy_budget_return(&shelf->context->pool->room, shelf->room - shelf->idle_bytes);
    shelf->room = shelf->idle_bytes;
    eddy_lock_release(&shelf->lock);
}

void eddy_pool_drain(eddy_context *context) {
    for (size_t i = 0; context->pool != NULL && i < context->pool->shelf_count; i++)
        drain_shelf(&context->pool->shelves[i]);
}

void eddy_pool_trim(eddy_context *context, size_t most_idle) {
    size_t idle_bytes = 0;
    for (size_t i = 0; i < context->pool->shelf_count; i++) {
        eddy_shelf *shelf = &context->pool->shelves[i];
        eddy_lock_acquire(&shelf->lock);
        idle_bytes += shelf->idle_bytes;
        eddy_lock_release(&shelf->lock);
    }
    if (idle_bytes > most_idle)
        eddy_pool_drain(context);
}
