// Where the threads of a scan share whole segments, so that each is read once.
#pragma once

#include "base/signal.h"
#include "file/scan/segment_map.h"

typedef struct eddy_exchange {
    eddy_context *context;
    eddy_signal signal;
    eddy_segment_map segments;
} eddy_exchange;

// A segment that at least one thread holds.
typedef struct eddy_shared_segment eddy_shared_segment;

void eddy_exchange_init(eddy_exchange *out, eddy_context *context);

// No segment may be held any more.
void eddy_exchange_release(eddy_exchange *exchange);

eddy_status eddy_exchange_hold(eddy_shared_segment **out, eddy_exchange *exchange,
                               eddy_container *container, uint32_t index, eddy_error *err);
void eddy_exchange_drop(eddy_exchange *exchange, eddy_shared_segment *segment);

// Returns true if it is now the caller's turn to read the segment and call eddy_exchange_deliver().
// Otherwise gives a reference to its bytes, or, unless the caller `waits`, an empty buffer while
// another thread is reading them.
bool eddy_exchange_claim(eddy_buffer *out, eddy_exchange *exchange, eddy_shared_segment *segment,
                         bool waits);

// An empty buffer reports a failure, and lets the next thread try for itself.
void eddy_exchange_deliver(eddy_exchange *exchange, eddy_shared_segment *segment,
                           eddy_buffer bytes);
