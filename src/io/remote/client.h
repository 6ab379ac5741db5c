// Carrying out requests, many at once and from any thread, over connections that a context keeps.
//
// There is no thread for it. Whichever thread waits for a request moves the bytes of all of them,
// while any others that wait sleep. In between, the kernel's buffers take what arrives.
#pragma once

#include "io/remote/request.h"

// Queues a request, which must not move afterwards. It goes out at the next wait or advance. An
// urgent one goes before the others. Release it whether or not this succeeds.
eddy_status eddy_request_submit(eddy_request *out, eddy_request_plan plan, bool is_urgent,
                                eddy_error *err);

static inline bool eddy_request_is_done(eddy_request *request) {
    return atomic_load(&request->is_done);
}

// False once it is done; and after a fork, until it is waited for.
bool eddy_request_is_under_way(eddy_request *request);

// Gives the request's outcome, or fails as eddy_poll() does. Several threads may wait for one.
eddy_status eddy_request_wait(eddy_request *request, eddy_error *err);

// For cleaning up after work that was stopped: waits up to `limit_ms`, whatever else is said.
// Returns whether the request has succeeded.
bool eddy_request_wait_briefly(eddy_request *request, int64_t limit_ms);

// Submits an urgent request, and waits for it.
eddy_status eddy_request_perform(eddy_request *out, eddy_request_plan plan, eddy_error *err);

// Stops the request unless it is done, and leaves it zeroed. Zeroed memory may be released too.
void eddy_request_release(eddy_request *request);

// These are for a caller that has many requests under way, and other work.

// A number that changes whenever a request of the context is done.
size_t eddy_requests_news(eddy_context *context);

// Moves bytes until that number is no longer `seen`, or for a few milliseconds.
void eddy_requests_await_news(eddy_context *context, size_t seen);

// Changes the number, for something else that those who wait may care about.
void eddy_requests_announce(eddy_context *context);

// Sends what is queued and takes what has arrived, without waiting.
void eddy_requests_advance(eddy_context *context);
