#include "file/write/queue.h"

#include "base/signal.h"
#include "base/threads.h"

enum {
    SLOTS_PER_THREAD = 32,
    MOST_SLOTS = 256,
    // Less work than this is done sooner than a thread wakes.
    LEAST_SHARED_BYTES = 64 << 10
};

enum {
    SMALL_STRING_CHUNK = 3 << 20
};

typedef enum slot_state {
    SLOT_WAITING,
    SLOT_CLAIMED,
    SLOT_ENCODED
} slot_state;

typedef struct slot {
    eddy_chunk chunk;
    slot_state state;
} slot;

typedef struct helper {
    eddy_task task;
    eddy_chunk_queue *queue;
    bool is_active;
} helper;

struct eddy_chunk_queue {
    const eddy_write_target *target;
    slot *slots; // A ring.
    size_t slot_count;
    helper *helpers;
    unsigned helper_count;
    eddy_task origin; // A copy of the first task that was submitted, which needs no lock to read.

    eddy_signal signal; // Guards the rest, and the state of the slots and helpers.
    uint64_t pushed;
    uint64_t committed;
    size_t waiting_bytes;
    size_t working_bytes;
    size_t queued_bytes; // Of all that are not committed.
    bool is_stopping;
    const eddy_column *culprit;
    eddy_error failure; // Set with `culprit`.
};

static slot *slot_at(const eddy_chunk_queue *queue, uint64_t index) {
    return &queue->slots[index % queue->slot_count];
}

// Learning a table for strings takes so much scratch that a small chunk counts for more.
static size_t working_size(const eddy_chunk *chunk) {
    size_t bytes = chunk->rows.bytes;
    if (chunk->column->dtype->lane < EDDY_LANE_VIEW || bytes >= SMALL_STRING_CHUNK)
        return bytes;
    return EDDY_MIN(2 * bytes, SMALL_STRING_CHUNK);
}

// Compressing takes several times a chunk's size, so not every thread may start at once.
static slot *find_work(const eddy_chunk_queue *queue) {
    for (uint64_t i = queue->committed; i < queue->pushed && !queue->is_stopping; i++) {
        slot *next = slot_at(queue, i);
        if (next->state != SLOT_WAITING || !eddy_chunk_is_ready(&next->chunk))
            continue;
        size_t bytes = queue->working_bytes + working_size(&next->chunk);
        bool fits = queue->working_bytes == 0 || bytes <= queue->target->settings->working_bytes;
        return fits ? next : NULL;
    }
    return NULL;
}

// One at a time: each calls the next when it finds work to spare.
static void call_helper(eddy_chunk_queue *queue) {
    if (queue->waiting_bytes < LEAST_SHARED_BYTES)
        return;
    for (unsigned i = 0; i < queue->helper_count; i++) {
        if (queue->helpers[i].is_active)
            continue;
        if (find_work(queue) != NULL) {
            queue->helpers[i].is_active = true;
            eddy_threads_submit(queue->target->settings->context->threads, &queue->helpers[i].task,
                                i + 1);
            if (queue->origin.process == 0)
                queue->origin.process = queue->helpers[i].task.process;
        }
        return;
    }
}

// Called, and returns, with the lock held.
static void encode(eddy_chunk_queue *queue, slot *claimed) {
    eddy_chunk *chunk = &claimed->chunk;
    size_t bytes = working_size(chunk);
    bool is_plain = chunk->column->is_plain;
    claimed->state = SLOT_CLAIMED;
    queue->waiting_bytes -= chunk->rows.bytes;
    queue->working_bytes += bytes;
    call_helper(queue);
    eddy_signal_unlock(&queue->signal);

    eddy_error failure;
    eddy_status status = eddy_poll(queue->target->settings->context, &failure);
    if (status == EDDY_OK)
        status = eddy_chunk_encode(chunk, is_plain, &failure);

    eddy_signal_lock(&queue->signal);
    queue->working_bytes -= bytes;
    if (status == EDDY_OK) {
        claimed->state = SLOT_ENCODED;
        eddy_chunk_mark_encoded(chunk);
    } else if (queue->culprit == NULL) {
        queue->culprit = chunk->column;
        queue->failure = failure;
        queue->failure.status = status;
        queue->is_stopping = true;
    }
    eddy_signal_notify(&queue->signal);
}

static void help(eddy_task *task) {
    helper *self = (helper *)task;
    eddy_chunk_queue *queue = self->queue;
    eddy_watch_enter(queue->target->settings->watch);
    eddy_signal_lock(&queue->signal);
    while (!queue->is_stopping) {
        slot *next = find_work(queue);
        if (next != NULL)
            encode(queue, next);
        else if (!eddy_signal_wait_briefly(&queue->signal))
            break;
    }
    self->is_active = false;
    eddy_signal_unlock(&queue->signal);
}

eddy_status eddy_chunk_queue_new(eddy_chunk_queue **out, const eddy_write_target *target,
                                 eddy_error *err) {
    *out = NULL;
    unsigned threads = target->settings->threads;
    size_t slot_count = threads > 1 ? EDDY_MIN((size_t)threads * SLOTS_PER_THREAD, MOST_SLOTS) : 1;
    eddy_chunk_queue *queue = eddy_arena_zeroed(target->arena, 1, sizeof *queue);
    slot *slots = eddy_arena_allocate(target->arena, slot_count * sizeof *slots);
    helper *helpers = eddy_arena_zeroed(target->arena, threads - 1, sizeof *helpers);
    if (queue == NULL || slots == NULL || helpers == NULL)
        return eddy_fail_memory(err);
    queue->target = target;
    queue->slots = slots;
    queue->slot_count = slot_count;
    queue->helpers = helpers;
    queue->helper_count = threads - 1;
    for (unsigned i = 0; i < queue->helper_count; i++)
        helpers[i] = (helper){.task = {.run = help}, .queue = queue};
    eddy_signal_init(&queue->signal);
    *out = queue;
    return EDDY_OK;
}

bool eddy_chunk_queue_is_orphaned(const eddy_chunk_queue *queue) {
    return queue != NULL && eddy_task_is_orphaned(&queue->origin);
}

void eddy_chunk_queue_stop(eddy_chunk_queue *queue) {
    if (queue == NULL)
        return;
    eddy_signal_lock(&queue->signal);
    queue->is_stopping = true;
    eddy_signal_notify(&queue->signal);
    eddy_signal_unlock(&queue->signal);
    for (unsigned i = 0; i < queue->helper_count; i++)
        eddy_threads_withdraw(queue->target->settings->context->threads, &queue->helpers[i].task);
    for (; queue->committed < queue->pushed; queue->committed++)
        eddy_chunk_release(&slot_at(queue, queue->committed)->chunk);
    eddy_signal_release(&queue->signal);
}

// Called, and returns, with the lock held.
static eddy_status commit(eddy_chunk_queue *queue, slot *first, eddy_error *err) {
    size_t bytes = first->chunk.rows.bytes;
    call_helper(queue);
    eddy_signal_unlock(&queue->signal);
    eddy_status status = eddy_chunk_commit(&first->chunk, queue->target, err);
    eddy_chunk_release(&first->chunk);
    eddy_signal_lock(&queue->signal);
    queue->committed++;
    queue->queued_bytes -= bytes;
    queue->is_stopping = queue->is_stopping || status != EDDY_OK;
    return status;
}

// Commits what is encoded, and works until no more than `most_chunks` and `most_bytes` are left.
static eddy_status settle(eddy_chunk_queue *queue, size_t most_chunks, size_t most_bytes,
                          eddy_error *err) {
    while (queue->committed < queue->pushed && queue->culprit == NULL) {
        slot *first = slot_at(queue, queue->committed);
        if (first->state == SLOT_ENCODED) {
            EDDY_TRY(commit(queue, first, err));
            continue;
        }
        if (queue->pushed - queue->committed <= most_chunks && queue->queued_bytes <= most_bytes)
            break;
        slot *next = find_work(queue);
        if (next != NULL)
            encode(queue, next);
        else
            EDDY_TRY(
                eddy_signal_wait_polling(&queue->signal, queue->target->settings->context, err));
    }
    if (queue->culprit == NULL)
        return EDDY_OK;
    if (err != NULL)
        *err = queue->failure;
    return queue->failure.status;
}

eddy_status eddy_chunk_queue_push(eddy_chunk_queue *queue, eddy_column *column, bool is_last,
                                  eddy_error *err) {
    eddy_signal_lock(&queue->signal);
    slot *added = slot_at(queue, queue->pushed++);
    *added = (slot){eddy_column_take_chunk(column, is_last), SLOT_WAITING};
    queue->waiting_bytes += added->chunk.rows.bytes;
    queue->queued_bytes += added->chunk.rows.bytes;
    call_helper(queue);
    if (queue->helper_count > 0)
        eddy_signal_notify(&queue->signal);
    eddy_status status =
        settle(queue, queue->slot_count - 1, queue->target->settings->queue_bytes, err);
    call_helper(queue);
    eddy_signal_unlock(&queue->signal);
    return status;
}

eddy_status eddy_chunk_queue_drain(eddy_chunk_queue *queue, eddy_error *err) {
    eddy_signal_lock(&queue->signal);
    eddy_status status = settle(queue, 0, 0, err);
    eddy_signal_unlock(&queue->signal);
    return status;
}

const eddy_column *eddy_chunk_queue_culprit(eddy_chunk_queue *queue) {
    eddy_signal_lock(&queue->signal);
    const eddy_column *culprit = queue->culprit;
    eddy_signal_unlock(&queue->signal);
    return culprit;
}
