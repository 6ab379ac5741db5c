// One HTTP request, through all of its tries and redirects: what to send, where its reply goes, and
// what the outcome means. client.h carries it out.
#pragma once

#include "base/growing_buffer.h"
#include "eddy/source.h"
#include "io/remote/address.h"
#include "io/remote/reply.h"
#include "io/remote/spool.h"

// What the caller asks for. All that it points to must last until the request is released.
typedef struct eddy_request_plan {
    const eddy_address *address;
    const char *action; // For messages, such as "read".
    const char *method; // The default is "GET".
    const char *query;  // For S3: see eddy_s3_call.
    bool is_for_bucket;
    eddy_bytes body;
    const char *shortcut; // Where an earlier request was redirected to. It may have expired.

    // Either these ascending pieces are filled, from one range of an object that must still be
    // `version`. None is empty, and they do not overlap.
    const eddy_read_request *pieces;
    size_t piece_count;
    const eddy_object_version *version;

    // Or the reply's body is collected.
    const char *document; // The XML element that it must hold whole, or NULL.
    const char *range;    // Such as "-100", or NULL.
    // With a range, for a server that sends all of a large object instead. Unless `takes_whole`,
    // such a reply is dropped after its headers if those give its size.
    eddy_spool *spool;
    bool takes_whole;
} eddy_request_plan;

// How a try ended, below HTTP.
typedef struct eddy_transport_fault {
    const char *reason; // NULL if the reply came whole.
    int os_error;
    bool is_lasting; // Another try would end the same way.
} eddy_transport_fault;

// From its submission until it is done, only the client may touch it.
typedef struct eddy_request {
    eddy_request_plan plan;
    eddy_reply reply;
    eddy_growing_buffer body;
    bool is_dropped;  // The body was too large to collect.
    bool is_spooled;  // It is in the spool.
    char *redirect;   // Where the last try went, if not to the address.
    eddy_error error; // Its status is EDDY_OK unless the request has failed.

    unsigned failed_tries;
    unsigned redirect_count;
    bool has_body_begun;
    // No thread moved this try's bytes for a while, so its failure is not held against the server.
    bool was_neglected;
    uint64_t position;     // In the object: of the next byte of the body,
    uint64_t first_wanted; // of the first that the pieces lack,
    uint64_t try_start;    // and of the first that this try asked for.
    size_t next_piece;
    char region[EDDY_REGION_CAPACITY]; // What the last try was signed for.

    // The client's.
    struct eddy_client *client;
    struct eddy_request *next;
    int64_t not_before_ms;
    atomic_bool is_abandoned;
    atomic_bool is_done;
} eddy_request;

// Starts a try. The message's texts live in `arena`.
eddy_status eddy_request_compose(eddy_message *out, eddy_request *request, eddy_arena *arena);

// Takes some of the reply's body. Returns false to end the try.
bool eddy_request_receive(eddy_request *request, eddy_bytes bytes);

// Ends a try. `location` is where a redirect leads, or NULL. Returns the milliseconds until the
// next try, or -1 if there is none.
int64_t eddy_request_conclude(eddy_request *request, eddy_transport_fault fault,
                              const char *location);

// Frees what the tries have gathered.
void eddy_request_clear(eddy_request *request);
