#include "file/scan/pipeline.h"

#include "base/threads.h"
#include "file/scan/read_ahead.h"

enum {
    MAX_THREADS = 256,
    SPLITS_PER_THREAD = 2
};

typedef struct slot {
    eddy_split split;
    uint64_t number;
    uint64_t kept_rows; // Once its result has been taken.
    bool is_ready;
    eddy_status status;
    eddy_split_result result;
    eddy_error error;
} slot;

typedef struct helper {
    eddy_task task;
    eddy_pipeline *pipeline;
    eddy_worker worker;
    bool is_active;
} helper;

// The signal's lock guards all that changes, but for the slots that are running.
struct eddy_pipeline {
    const eddy_query *query;
    eddy_watch *watch;
    eddy_arena arena;
    eddy_signal signal;
    eddy_exchange exchange;
    eddy_board board;
    eddy_splitter splitter;
    eddy_read_ahead *ahead; // NULL unless some file is remote.
    uint64_t limit;
    bool is_stopping;
    slot *slots; // A ring, from split number `taken` up to `started`.
    size_t slot_count;
    uint64_t taken;
    uint64_t started;
    eddy_worker worker;
    helper *helpers;
    unsigned helper_count;
};

static bool has_more(const eddy_pipeline *pipeline) {
    return !pipeline->is_stopping && !eddy_splitter_is_done(&pipeline->splitter);
}

static slot *claim(eddy_pipeline *pipeline) {
    if (!has_more(pipeline) || pipeline->started - pipeline->taken == pipeline->slot_count)
        return NULL;
    slot *next = &pipeline->slots[pipeline->started % pipeline->slot_count];
    // Only the slot's last split is sure to have ended, so sizes never depend on timing.
    eddy_splitter_learn(&pipeline->splitter, &next->split, next->kept_rows);
    next->number = pipeline->started++;
    next->split = eddy_splitter_next(&pipeline->splitter);
    return next;
}

static void call_helpers(void *user) {
    eddy_pipeline *pipeline = user;
    eddy_threads *threads = pipeline->query->file->context->threads;
    for (unsigned i = 0; i < pipeline->helper_count && !pipeline->is_stopping; i++) {
        if (pipeline->helpers[i].is_active)
            continue;
        pipeline->helpers[i].is_active = true;
        eddy_threads_submit(threads, &pipeline->helpers[i].task, pipeline->helper_count);
    }
}

static void call_helpers_for_splits(eddy_pipeline *pipeline) {
    if (has_more(pipeline))
        call_helpers(pipeline);
}

// Called, and returns, with the lock held.
static void run(eddy_pipeline *pipeline, eddy_worker *worker, slot *claimed) {
    uint64_t limit = pipeline->limit;
    // In a longer scan, a guest would have to open cursors that the split's own thread has open.
    bool may_share = pipeline->helper_count > 0 && claimed->number < pipeline->slot_count;
    worker->board = may_share ? &pipeline->board : NULL;
    eddy_signal_unlock(&pipeline->signal);
    if (pipeline->ahead != NULL)
        claimed->status = eddy_read_ahead_run(&claimed->result, pipeline->ahead, worker,
                                              claimed->number, limit, &claimed->error);
    else
        claimed->status =
            eddy_worker_run(&claimed->result, worker, &claimed->split, limit, &claimed->error);
    worker->board = NULL;
    eddy_signal_lock(&pipeline->signal);
    claimed->is_ready = true;
    eddy_signal_notify(&pipeline->signal);
}

// Runs the next split, or else helps with another's. Called, and returns, with the lock held.
static bool find_work(eddy_pipeline *pipeline, eddy_worker *worker) {
    slot *claimed = claim(pipeline);
    if (claimed != NULL) {
        if (worker == &pipeline->worker)
            call_helpers_for_splits(pipeline);
        run(pipeline, worker, claimed);
        return true;
    }
    eddy_offer *offer = has_more(pipeline) ? NULL : eddy_board_join(&pipeline->board);
    if (offer == NULL)
        return false;
    eddy_signal_unlock(&pipeline->signal);
    eddy_counters counters;
    eddy_worker_assist(&counters, worker, &pipeline->board, offer);
    eddy_signal_lock(&pipeline->signal);
    eddy_board_leave(&pipeline->board, offer, &counters);
    return true;
}

static void help(eddy_task *task) {
    helper *self = (helper *)task;
    eddy_pipeline *pipeline = self->pipeline;
    eddy_watch_enter(pipeline->watch);
    eddy_signal_lock(&pipeline->signal);
    // If the consumer is slow, another scan may want this thread.
    while (find_work(pipeline, &self->worker) ||
           (has_more(pipeline) && eddy_signal_wait_briefly(&pipeline->signal))) {
    }
    self->is_active = false;
    eddy_signal_unlock(&pipeline->signal);
}

static eddy_status start_reading_ahead(eddy_pipeline *pipeline, eddy_error *err) {
    EDDY_TRY(eddy_read_ahead_new(&pipeline->ahead, pipeline->query, pipeline->helper_count + 1,
                                 pipeline->slot_count, err));
    eddy_prefetcher *prefetcher = eddy_read_ahead_prefetcher(pipeline->ahead);
    pipeline->worker.fetcher.prefetcher = prefetcher;
    for (unsigned i = 0; i < pipeline->helper_count; i++)
        pipeline->helpers[i].worker.fetcher.prefetcher = prefetcher;
    return EDDY_OK;
}

eddy_status eddy_pipeline_new(eddy_pipeline **out, const eddy_query *query, eddy_watch *watch,
                              eddy_error *err) {
    *out = NULL;
    eddy_context *context = query->file->context;
    unsigned threads = EDDY_MIN(EDDY_MAX(query->options.threads, 1), MAX_THREADS);
    size_t slot_count = threads > 1 ? (size_t)SPLITS_PER_THREAD * threads : 1;
    eddy_arena arena = {.context = context};
    eddy_pipeline *pipeline = eddy_arena_allocate(&arena, sizeof *pipeline);
    slot *slots = eddy_arena_zeroed(&arena, slot_count, sizeof *slots);
    helper *helpers = eddy_arena_zeroed(&arena, threads - 1, sizeof *helpers);
    if (pipeline == NULL || slots == NULL || helpers == NULL) {
        eddy_arena_reset(&arena);
        return eddy_fail_memory(err);
    }
    *pipeline = (eddy_pipeline){
        .query = query,
        .watch = watch,
        .arena = arena,
        .board = {.signal = &pipeline->signal, .call_guests = call_helpers, .user = pipeline},
        .slots = slots,
        .slot_count = slot_count,
        .helpers = helpers,
        .helper_count = threads - 1,
    };
    eddy_signal_init(&pipeline->signal);
    eddy_exchange_init(&pipeline->exchange, context);
    eddy_splitter_init(&pipeline->splitter, query, threads);
    eddy_worker_init(&pipeline->worker, query, threads > 1 ? &pipeline->exchange : NULL);
    for (unsigned i = 0; i < pipeline->helper_count; i++) {
        helpers[i] = (helper){.task = {.run = help}, .pipeline = pipeline};
        eddy_worker_init(&helpers[i].worker, query, &pipeline->exchange);
    }
    *out = pipeline;
    return query->file->has_remote ? start_reading_ahead(pipeline, err) : EDDY_OK;
}

// After a fork the helpers are gone, with their locks and their work in any state.
static bool is_orphaned(const eddy_pipeline *pipeline) {
    return pipeline->helper_count > 0 && eddy_task_is_orphaned(&pipeline->helpers[0].task);
}

void eddy_pipeline_release(eddy_pipeline *pipeline) {
    if (pipeline == NULL || is_orphaned(pipeline))
        return;
    eddy_watch_stop(pipeline->watch);
    eddy_signal_lock(&pipeline->signal);
    pipeline->is_stopping = true;
    eddy_signal_notify(&pipeline->signal);
    eddy_signal_unlock(&pipeline->signal);
    for (unsigned i = 0; i < pipeline->helper_count; i++) {
        eddy_threads_withdraw(pipeline->arena.context->threads, &pipeline->helpers[i].task);
        eddy_worker_release(&pipeline->helpers[i].worker);
    }
    for (size_t i = 0; i < pipeline->slot_count; i++)
        eddy_split_result_release(&pipeline->slots[i].result, pipeline->query);
    eddy_worker_release(&pipeline->worker);
    eddy_read_ahead_release(pipeline->ahead);
    eddy_exchange_release(&pipeline->exchange);
    eddy_signal_release(&pipeline->signal);
    eddy_arena arena = pipeline->arena;
    eddy_arena_reset(&arena);
}

bool eddy_pipeline_is_done(eddy_pipeline *pipeline) {
    if (is_orphaned(pipeline))
        return false;
    eddy_signal_lock(&pipeline->signal);
    bool is_done = pipeline->taken == pipeline->started && !has_more(pipeline);
    eddy_signal_unlock(&pipeline->signal);
    return is_done;
}

// Called, and returns, with the lock held.
static eddy_status work_until_ready(eddy_pipeline *pipeline, const slot *next, eddy_error *err) {
    while (!next->is_ready) {
        if (!find_work(pipeline, &pipeline->worker))
            EDDY_TRY(eddy_signal_wait_polling(&pipeline->signal, pipeline->arena.context, err));
    }
    return EDDY_OK;
}

eddy_status eddy_pipeline_next(eddy_split_result *out, eddy_pipeline *pipeline, uint64_t limit,
                               eddy_error *err) {
    *out = (eddy_split_result){0};
    if (is_orphaned(pipeline))
        return eddy_fail(err, EDDY_EINVAL,
                         "a scan on several threads cannot go on after a fork; start a new one");
    eddy_signal_lock(&pipeline->signal);
    pipeline->limit = limit;
    slot *next = &pipeline->slots[pipeline->taken % pipeline->slot_count];
    eddy_status status = work_until_ready(pipeline, next, err);
    if (status != EDDY_OK) {
        eddy_signal_unlock(&pipeline->signal);
        return status;
    }
    eddy_split split = next->split;
    status = next->status;
    *out = next->result;
    if (status != EDDY_OK && err != NULL)
        *err = next->error;
    next->kept_rows = out->batch != NULL ? out->batch->length : 0;
    next->result = (eddy_split_result){0};
    next->is_ready = false;
    pipeline->taken++;
    eddy_signal_notify(&pipeline->signal);
    call_helpers_for_splits(pipeline);
    eddy_signal_unlock(&pipeline->signal);

    // A split that started early did not know how few rows would be left for it. Rows past the
    // limit must neither be returned nor fail.
    bool may_overshoot = limit != UINT64_MAX && pipeline->helper_count > 0;
    if (!may_overshoot ||
        (status == EDDY_OK && (out->batch == NULL || out->batch->length <= limit)))
        return status;
    eddy_split_result_release(out, pipeline->query);
    return eddy_worker_run(out, &pipeline->worker, &split, limit, err);
}
