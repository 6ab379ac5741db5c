// Segments of remote files that are fetched before any cursor asks for them.
//
// Those who know what will be needed put it on wish lists. Wishes are merged into requests, and
// sent in the order of the lists for as long as their bytes fit in a budget. A wish is only a hint:
// a segment that has not been sent for is read in the usual way, so wishing cannot fail.
#pragma once

#include "base/signal.h"
#include "file/layout.h"
#include "file/scan/segment_map.h"

typedef struct eddy_wish_list {
    struct eddy_prefetcher *prefetcher;
    struct eddy_wish_list *next;
    eddy_arena arena;
    EDDY_LIST(struct eddy_wish *) wishes;
    size_t sent_count;    // The first so many have been sent for,
    size_t arrived_count; // and so many are known to be here.
    bool is_urgent;       // A thread is at work on it, so it may pass the budget.
} eddy_wish_list;

// The threads of a scan share it. The signal's lock guards it and its lists.
typedef struct eddy_prefetcher {
    eddy_context *context;
    eddy_signal signal;
    eddy_segment_map wishes;
    eddy_wish_list *first;
    eddy_wish_list **end;
    size_t budget;
    uint64_t held_bytes;    // Of what has been sent for,
    uint64_t waiting_bytes; // and of what has not.
    eddy_counters counters; // The reads that nobody has counted yet.
} eddy_prefetcher;

// It must not move afterwards. Its lists are closed before it is released.
void eddy_prefetcher_init(eddy_prefetcher *out, eddy_context *context);
void eddy_prefetcher_release(eddy_prefetcher *prefetcher);

// Gives a reference to a segment's bytes, waiting for them; or an empty buffer if they have not
// been sent for. It takes the lock.
eddy_status eddy_prefetcher_take(eddy_buffer *out, eddy_prefetcher *prefetcher,
                                 const eddy_segment_state *segment, eddy_error *err);

// The rest need the lock, if other threads take part.

// A new list comes after the others, and must not move. Only the first can be closed.
void eddy_wish_list_open(eddy_wish_list *out, eddy_prefetcher *prefetcher);
void eddy_wish_list_close(eddy_wish_list *list);

// Unless `is_kept`, the segment is let go once it has been taken. Local ones are passed over.
void eddy_wish_for_segment(eddy_wish_list *list, const eddy_segment_state *segment, bool is_kept);

// These wish for all the data under an array, and for the zone table of a zoned one.
void eddy_wish_for_array(eddy_wish_list *list, const eddy_array *array);
void eddy_wish_for_zone_table(eddy_wish_list *list, const eddy_zoned_state *zoned);

// Queues the requests that the budget has room for.
void eddy_prefetcher_send(eddy_prefetcher *prefetcher);

// Whether some request for the list is still under way.
bool eddy_wish_list_is_awaited(eddy_wish_list *list);

// Moves the count of reads to `counters`.
void eddy_prefetcher_count(eddy_prefetcher *prefetcher, eddy_counters *counters);
