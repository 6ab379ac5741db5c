// A queue of pieces of batches, which any thread turns into lines, and the caller takes in order.
#pragma once

#include "base/signal.h"
#include "base/threads.h"
#include "text/lines.h"

typedef struct eddy_text_piece {
    eddy_array *batch; // Computed.
    uint64_t first_row;
    uint64_t next_row; // Lines have been made up to here.
    uint64_t stop_row;
    bool is_done; // Guarded by the queue's signal.
    bool has_maker;
    eddy_line_maker maker;
    eddy_status status;
    eddy_error error;
} eddy_text_piece;

typedef struct eddy_piece_helper {
    eddy_task task;
    struct eddy_piece_queue *queue;
} eddy_piece_helper;

// It must not move.
typedef struct eddy_piece_queue {
    eddy_context *context;
    const eddy_text_style *style;
    eddy_text_piece *pieces; // A ring.
    size_t capacity;
    eddy_piece_helper *helpers;
    unsigned helper_count;
    eddy_signal signal;
    // These three count pieces from the first. The signal guards the first two.
    uint64_t pushed;
    uint64_t claimed;
    uint64_t popped;
} eddy_piece_queue;

// Finish it even after a failure, and before the arena is reset.
eddy_status eddy_piece_queue_start(eddy_piece_queue *queue, const eddy_text_style *style,
                                   unsigned threads, eddy_arena *arena, eddy_error *err);
void eddy_piece_queue_finish(eddy_piece_queue *queue);

// After a fork the helpers are gone, with the lock and their work in any state.
bool eddy_piece_queue_is_orphaned(const eddy_piece_queue *queue);

static inline bool eddy_piece_queue_is_full(const eddy_piece_queue *queue) {
    return queue->pushed - queue->popped == queue->capacity;
}

// There must be room. It retains the batch.
void eddy_piece_queue_push(eddy_piece_queue *queue, const eddy_array *batch, uint64_t start,
                           uint64_t stop);

// The oldest piece once it has been worked on, or NULL. With `waits`, it works or waits until then,
// and gives NULL only if the queue is empty.
eddy_text_piece *eddy_piece_queue_front(eddy_piece_queue *queue, bool waits);
void eddy_piece_queue_pop(eddy_piece_queue *queue);

// Replaces the piece's lines with the next ones. The work on a piece stops early if its rows are
// much longer than expected, and then the caller goes on with this.
void eddy_text_piece_advance(eddy_text_piece *piece, const eddy_piece_queue *queue);
