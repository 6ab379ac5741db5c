// The context's threads, or the host's. None is started until a task is submitted.
#pragma once

#include "base/context.h"

typedef struct eddy_threads eddy_threads;

// A task is an offer of help: its owner must be able to finish the work without it. It should
// return rather than wait for long, and must not drop the last reference to the context. It
// starts under no watch, and should enter its owner's: see watch.h.
typedef struct eddy_task {
    void (*run)(struct eddy_task *task);
    struct eddy_task *next;
    atomic_int process; // The one that it was last submitted in.
    unsigned running;   // These two belong to the threads' mutex.
    bool is_queued;
} eddy_task;

// `executor` may be NULL.
eddy_threads *eddy_threads_new(eddy_context *context, const eddy_executor *executor);
void eddy_threads_free(eddy_threads *threads);

// Queues `task`, unless it is queued already, and starts threads up to a total of `wanted`.
void eddy_threads_submit(eddy_threads *threads, eddy_task *task, unsigned wanted);

// Takes `task` off the queue, and waits until no thread is running it.
void eddy_threads_withdraw(eddy_threads *threads, eddy_task *task);

// Whether the process has forked since `task` was submitted, so that no thread will finish it.
bool eddy_task_is_orphaned(const eddy_task *task);

// Spins for some tens of microseconds, about what sleeping and waking would cost, or until `*word`
// no longer equals `value`. Returns whether it changed.
bool eddy_spin_while_equal(const atomic_size_t *word, size_t value);
