#include "base/context.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/heap.h"
#include "base/options.h"
#include "base/poison.h"
#include "base/pool.h"
#include "base/threads.h"

#define DEFAULT_POOL_LIMIT ((size_t)256 << 20)
#define DEFAULT_CACHE_LIMIT ((size_t)256 << 20)
#define SMALL_ALIGNMENT 16

static void *system_allocate(void *user, size_t size, size_t alignment) {
    (void)user;
    if (alignment <= SMALL_ALIGNMENT)
        return malloc(size);
    void *memory = NULL;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

static void system_release(void *user, void *memory, size_t size) {
    (void)user;
    (void)size;
    free(memory);
}

bool eddy_budget_take(eddy_budget *budget, size_t amount) {
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed);
    do {
        if (amount > budget->limit - used)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&budget->used, &used, used + amount,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

void eddy_budget_return(eddy_budget *budget, size_t amount) {
    atomic_fetch_sub_explicit(&budget->used, amount, memory_order_relaxed);
}

static size_t default_descriptor_limit(void) {
    struct rlimit allowed;
    return getrlimit(RLIMIT_NOFILE, &allowed) == 0 ? (size_t)(allowed.rlim_cur / 4) : 0;
}

// Gives false when out of memory.
static bool choose_allocator(eddy_allocator *out, const eddy_context_options *options) {
    if (options->allocator != NULL) {
        *out = *options->allocator;
        return true;
    }
    // A huge page is resident however little of it is used, which a limit would not count. The
    // sanitizer watches only the C library's allocations.
    if (options->memory_limit == 0 && !EDDY_HAS_ASAN)
        return eddy_heap_new(out);
    *out = (eddy_allocator){.allocate = system_allocate, .release = system_release};
    return true;
}

eddy_status eddy_context_new(eddy_context **out, const eddy_context_options *options,
                             eddy_error *err) {
    *out = NULL;
    eddy_context_options chosen;
    EDDY_TRY(eddy_options_copy(&chosen, sizeof chosen, options, err));
    eddy_isa isa = EDDY_ISA_BASELINE;
    EDDY_TRY(eddy_isa_choose(&isa, chosen.max_isa, err));

    eddy_allocator allocator;
    eddy_context *context = NULL;
    if (choose_allocator(&allocator, &chosen))
        context = allocator.allocate(allocator.user, sizeof *context, SMALL_ALIGNMENT);
    if (context == NULL) {
        eddy_heap_free(eddy_heap_of(&allocator));
        eddy_error_note_refusal(0);
        return eddy_fail_memory(err);
    }
    size_t memory_limit = chosen.memory_limit ? chosen.memory_limit : SIZE_MAX;
    *context = (eddy_context){
        .refs = 1,
        .isa = isa,
        .allocator = allocator,
        .memory.limit = memory_limit,
        .memory_limit = chosen.memory_limit,
        .should_stop = chosen.should_stop,
        .should_stop_user = chosen.should_stop_user,
        .cached_bytes.limit = chosen.cache_limit ? chosen.cache_limit
                                                 : EDDY_MIN(DEFAULT_CACHE_LIMIT, memory_limit / 4),
        .descriptors.limit =
            chosen.descriptor_limit ? chosen.descriptor_limit : default_descriptor_limit(),
    };
    context->pool =
        eddy_pool_new(context, chosen.pool_limit ? chosen.pool_limit : DEFAULT_POOL_LIMIT);
    if (context->pool != NULL)
        context->threads = eddy_threads_new(context, chosen.executor);
    if (context->threads == NULL) {
        eddy_status status = eddy_fail_memory(err);
        eddy_context_release(context);
        return status;
    }
    *out = context;
    return EDDY_OK;
}

eddy_context *eddy_context_retain(eddy_context *context) {
    eddy_refs_add(&context->refs);
    return context;
}

void eddy_context_release(eddy_context *context) {
    if (context == NULL || !eddy_refs_drop(&context->refs))
        return;
    eddy_threads_free(context->threads);
    eddy_attachment *network = atomic_load(&context->network);
    if (network != NULL)
        network->destroy(network);
    eddy_registry_free(&context->functions, context);
    eddy_registry_free(&context->encodings, context);
    eddy_pool_free(context);
    eddy_error_note_refusal(0);
    eddy_allocator allocator = context->allocator;
    allocator.release(allocator.user, context, sizeof *context);
    eddy_heap_free(eddy_heap_of(&allocator));
}

const char *eddy_context_isa(const eddy_context *context) {
    return eddy_isa_name(context->isa);
}

size_t eddy_context_memory_used(const eddy_context *context) {
    return atomic_load(&((eddy_context *)context)->memory.used);
}

void eddy_context_trim(eddy_context *context) {
    eddy_pool_drain(context);
    eddy_heap_trim(eddy_heap_of(&context->allocator));
}

eddy_lock *eddy_context_object_lock(eddy_context *context) {
    unsigned given = atomic_fetch_add(&context->object_locks_given, 1);
    return &context->object_locks[given % EDDY_OBJECT_LOCK_COUNT].lock;
}

// The threads' mutex is not taken, since a child sets them up afresh.
void eddy_context_before_fork(eddy_context *context) {
    for (size_t i = 0; i < EDDY_OBJECT_LOCK_COUNT; i++)
        eddy_lock_acquire(&context->object_locks[i].lock);
    for (size_t i = 0; eddy_pool_lock(context, i) != NULL; i++)
        eddy_lock_acquire(eddy_pool_lock(context, i));
}

void eddy_context_after_fork(eddy_context *context) {
    for (size_t i = 0; eddy_pool_lock(context, i) != NULL; i++)
        eddy_lock_release(eddy_pool_lock(context, i));
    for (size_t i = 0; i < EDDY_OBJECT_LOCK_COUNT; i++)
        eddy_lock_release(&context->object_locks[i].lock);
}

void eddy_context_count(eddy_context *context, eddy_counter counter, uint64_t amount) {
    if (amount > 0)
        atomic_fetch_add_explicit(&context->counters[counter], amount, memory_order_relaxed);
}

void eddy_context_add_counters(eddy_context *context, const eddy_counters *counters) {
    for (int counter = 0; counter < EDDY_COUNTER_COUNT; counter++)
        eddy_context_count(context, (eddy_counter)counter, counters->of[counter]);
}

uint64_t eddy_context_counter(const eddy_context *context, eddy_counter counter) {
    if ((unsigned)counter >= EDDY_COUNTER_COUNT)
        return 0;
    if (counter == EDDY_COUNTER_BUFFERS_REUSED)
        return eddy_pool_buffers_reused(context);
    return atomic_load_explicit(&((eddy_context *)context)->counters[counter],
                                memory_order_relaxed);
}

const char *eddy_counter_name(eddy_counter counter) {
    static const char *const NAMES[EDDY_COUNTER_COUNT] = {
        "steps_run",         "values_decoded", "values_tested",   "reads",
        "bytes_read",        "segments_read",  "zones_checked",   "zones_skipped",
        "buffers_allocated", "buffers_reused", "values_computed",
    };
    return (unsigned)counter < EDDY_COUNTER_COUNT ? NAMES[counter] : NULL;
}
