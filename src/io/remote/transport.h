// Tries of requests on the wire, through libcurl. One thread at a time may use a transport, but for
// eddy_transport_wake().
#pragma once

#include "io/remote/request.h"

typedef struct eddy_transport eddy_transport;

// Loads libcurl, or fails with EDDY_EUNSUPPORTED.
eddy_status eddy_transport_new(eddy_transport **out, eddy_context *context, eddy_error *err);

// It must have no try under way. After a fork the connections are the parent's, and are left alone.
void eddy_transport_free(eddy_transport *transport, bool is_inherited);

bool eddy_transport_is_full(const eddy_transport *transport);

// Starts a try, or fails with the request's `error` set.
eddy_status eddy_transport_start(eddy_transport *transport, eddy_request *request);

// Told of a try that has ended, with what eddy_request_conclude() gave; or -1 if it was abandoned.
typedef void eddy_try_sink(void *user, eddy_request *request, int64_t wait_ms);

// Moves whatever bytes can be moved, having waited up to `wait_ms` for there to be some.
void eddy_transport_run(eddy_transport *transport, int wait_ms, eddy_try_sink *sink, void *user);

// Ends the wait of the run that is under way, or of the next one.
void eddy_transport_wake(eddy_transport *transport);

static inline int64_t eddy_now_ms(void) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
