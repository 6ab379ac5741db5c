#include "text/pieces.h"

enum {
    MOST_THREADS = 64,
    MOST_PIECE_BYTES = 2 << 20
};

static eddy_status make_lines(eddy_text_piece *piece, const eddy_piece_queue *queue,
                              eddy_error *err) {
    eddy_line_maker *maker = &piece->maker;
    if (!piece->has_maker) {
        piece->has_maker = true;
        EDDY_TRY(
            eddy_line_maker_start(maker, queue->context, piece->batch->dtype, queue->style, err));
    }
    if (maker->table.batch == NULL)
        EDDY_TRY(eddy_text_table_bind(&maker->table, piece->batch, err));
    maker->lines.size = 0;
    return eddy_line_maker_add(maker, &piece->next_row, piece->stop_row, MOST_PIECE_BYTES, err);
}

void eddy_text_piece_advance(eddy_text_piece *piece, const eddy_piece_queue *queue) {
    piece->status = make_lines(piece, queue, &piece->error);
}

// With the lock held. Returns false if every piece has been claimed.
static bool work_on_next(eddy_piece_queue *queue) {
    if (queue->claimed == queue->pushed)
        return false;
    eddy_text_piece *piece = &queue->pieces[queue->claimed++ % queue->capacity];
    eddy_signal_unlock(&queue->signal);
    eddy_text_piece_advance(piece, queue);
    eddy_signal_lock(&queue->signal);
    piece->is_done = true;
    eddy_signal_notify(&queue->signal);
    return true;
}

static void help(eddy_task *task) {
    eddy_piece_queue *queue = ((eddy_piece_helper *)task)->queue;
    eddy_signal_lock(&queue->signal);
    while (work_on_next(queue))
        continue;
    eddy_signal_unlock(&queue->signal);
}

eddy_status eddy_piece_queue_start(eddy_piece_queue *queue, const eddy_text_style *style,
                                   unsigned threads, eddy_arena *arena, eddy_error *err) {
    *queue = (eddy_piece_queue){.context = arena->context, .style = style};
    eddy_signal_init(&queue->signal);
    unsigned helper_count = threads > 1 ? EDDY_MIN(threads, MOST_THREADS) - 1 : 0;
    size_t capacity = 1 + 3 * (size_t)helper_count;
    queue->pieces = eddy_arena_zeroed(arena, capacity, sizeof *queue->pieces);
    queue->helpers = eddy_arena_zeroed(arena, helper_count, sizeof *queue->helpers);
    if (queue->pieces == NULL || queue->helpers == NULL)
        return eddy_fail_memory(err);
    queue->capacity = capacity;
    queue->helper_count = helper_count;
    for (unsigned i = 0; i < helper_count; i++)
        queue->helpers[i] = (eddy_piece_helper){.task = {.run = help}, .queue = queue};
    return EDDY_OK;
}

void eddy_piece_queue_finish(eddy_piece_queue *queue) {
    eddy_signal_lock(&queue->signal);
    queue->claimed = queue->pushed;
    eddy_signal_unlock(&queue->signal);
    for (unsigned i = 0; i < queue->helper_count; i++)
        eddy_threads_withdraw(queue->context->threads, &queue->helpers[i].task);
    for (size_t i = 0; i < queue->capacity; i++) {
        if (queue->pieces[i].has_maker)
            eddy_line_maker_finish(&queue->pieces[i].maker);
        eddy_array_release(queue->pieces[i].batch);
    }
    eddy_signal_release(&queue->signal);
}

bool eddy_piece_queue_is_orphaned(const eddy_piece_queue *queue) {
    return queue->helper_count > 0 && eddy_task_is_orphaned(&queue->helpers[0].task);
}

void eddy_piece_queue_push(eddy_piece_queue *queue, const eddy_array *batch, uint64_t start,
                           uint64_t stop) {
    eddy_text_piece *piece = &queue->pieces[queue->pushed % queue->capacity];
    piece->batch = eddy_array_retain(batch);
    piece->first_row = piece->next_row = start;
    piece->stop_row = stop;
    eddy_signal_lock(&queue->signal);
    piece->is_done = false;
    uint64_t index = queue->pushed++;
    eddy_signal_unlock(&queue->signal);
    // A table of one piece starts no thread.
    if (queue->helper_count > 0 && index > 0)
        eddy_threads_submit(queue->context->threads,
                            &queue->helpers[(index - 1) % queue->helper_count].task,
                            queue->helper_count);
}

eddy_text_piece *eddy_piece_queue_front(eddy_piece_queue *queue, bool waits) {
    if (queue->popped == queue->pushed)
        return NULL;
    eddy_text_piece *piece = &queue->pieces[queue->popped % queue->capacity];
    eddy_signal_lock(&queue->signal);
    while (waits && !piece->is_done) {
        if (!work_on_next(queue))
            eddy_signal_wait(&queue->signal);
    }
    bool is_done = piece->is_done;
    eddy_signal_unlock(&queue->signal);
    return is_done ? piece : NULL;
}

void eddy_piece_queue_pop(eddy_piece_queue *queue) {
    eddy_text_piece *piece = &queue->pieces[queue->popped++ % queue->capacity];
    eddy_text_table_unbind(&piece->maker.table);
    eddy_array_release(piece->batch);
    piece->batch = NULL;
}
