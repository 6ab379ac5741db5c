// Keeping a scan of remote files from waiting for one round trip after another.
//
// It goes through the same splits as the scan, well ahead of it, and wishes for their segments: the
// filter's first. When those arrive, a thread that would otherwise wait *scouts* the split: it runs
// the filter, only to learn which rows the outputs are needed for. While split after split keeps
// many rows, that is left out, and all is wished for at once.
#pragma once

#include "file/scan/prefetch.h"
#include "file/scan/worker.h"

typedef struct eddy_read_ahead eddy_read_ahead;

// For a prepared query, of which up to `running` splits are under way at once.
eddy_status eddy_read_ahead_new(eddy_read_ahead **out, const eddy_query *query, unsigned threads,
                                size_t running, eddy_error *err);
void eddy_read_ahead_release(eddy_read_ahead *ahead);

// Where workers find the segments.
eddy_prefetcher *eddy_read_ahead_prefetcher(eddy_read_ahead *ahead);

// eddy_worker_run() for the split of that number, once its segments are here. Any thread may call
// it, once for each split.
eddy_status eddy_read_ahead_run(eddy_split_result *out, eddy_read_ahead *ahead, eddy_worker *worker,
                                uint64_t number, uint64_t limit, eddy_error *err);
