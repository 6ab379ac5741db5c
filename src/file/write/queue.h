// Chunks on their way to the file. They are encoded in any order by any thread, and committed in
// the order they came by the caller's, which also encodes when it would otherwise wait.
//
// Only the caller's thread releases a chunk's rows, so a batch is never freed on another.
#pragma once

#include "file/write/column.h"

typedef struct eddy_chunk_queue eddy_chunk_queue;

// It lives in the target's arena, and must be stopped before that is reset.
eddy_status eddy_chunk_queue_new(eddy_chunk_queue **out, const eddy_write_target *target,
                                 eddy_error *err);

// Waits for the other threads, and drops the chunks that are left. NULL may be stopped.
void eddy_chunk_queue_stop(eddy_chunk_queue *queue);

// Whether the process has forked while it had threads, leaving their work in any state.
bool eddy_chunk_queue_is_orphaned(const eddy_chunk_queue *queue);

// Takes the rows that `column` has staged. It works, or waits, for as long as the queue is full.
eddy_status eddy_chunk_queue_push(eddy_chunk_queue *queue, eddy_column *column, bool is_last,
                                  eddy_error *err);

// Commits every chunk.
eddy_status eddy_chunk_queue_drain(eddy_chunk_queue *queue, eddy_error *err);

// After a failure: the column that could not be encoded, or NULL if that was not the cause.
const eddy_column *eddy_chunk_queue_culprit(eddy_chunk_queue *queue);
