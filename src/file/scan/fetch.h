// Fetching: how one thread's segments get into memory.
//
// A plan says, for each segment that some rows will need, whether to read it whole or only the
// parts that its encodings ask for. Segments that are sure to be needed are then fetched as one
// batch. The rest, and any that no plan foresaw, are fetched when a cursor opens them.
#pragma once

#include "array/cursor.h"
#include "file/layout.h"
#include "file/scan/exchange.h"
#include "file/scan/prefetch.h"

typedef struct eddy_fetcher {
    eddy_reader reader;
    eddy_exchange *exchange;     // NULL when no other thread takes part.
    eddy_prefetcher *prefetcher; // NULL unless some file is remote.
    eddy_wish_list *wishes;      // If set, plans only go there.
    eddy_segment_map segments;
    struct eddy_held_segment *held;    // All of those, as a list,
    struct eddy_held_segment *pending; // and the ones that wait for the next batch.
    bool prefers_parts;                // For segments that no plan foresaw.
    bool skips_checksums;
} eddy_fetcher;

// The fetcher must not move afterwards. Its `reader` can open arrays over segments.
void eddy_fetcher_init(eddy_fetcher *out, eddy_context *context, eddy_allowance allowance,
                       eddy_exchange *exchange);

// Its cursors must be closed first. Counts that are left in the reader go to the context.
void eddy_fetcher_release(eddy_fetcher *fetcher);

// Lets go of the segments that serve no row from `start` up to `stop`, and starts a new batch
// for the allowance.
void eddy_fetcher_move_to(eddy_fetcher *fetcher, uint64_t start, uint64_t stop);

typedef struct eddy_fetch_plan {
    uint64_t start; // The rows of the file that the segment serves.
    uint64_t stop;
    bool is_whole;
    bool is_certain; // It goes in the next batch.
    bool is_kept;    // It stays after its cursor closes, until the fetcher moves past it.
} eddy_fetch_plan;

eddy_status eddy_fetch_plan_segment(eddy_fetcher *fetcher, const eddy_segment_state *segment,
                                    eddy_fetch_plan plan, eddy_error *err);

// Fetches the batch that has been planned.
eddy_status eddy_fetch_pending(eddy_fetcher *fetcher, eddy_error *err);

// The array that a segment holds.
eddy_status eddy_fetch_array(eddy_array **out, eddy_fetcher *fetcher, const eddy_array *segment,
                             eddy_error *err);
