// A source on a web server or in S3.
#pragma once

#include "io/remote/client.h"
#include "io/source.h"

enum {
    // How much of a file's end the first request asks for. It holds a usual file's footer, and
    // often its zone maps. A file keeps it while it is open, so each of many gets less.
    EDDY_USUAL_TAIL = 256 << 10,
    EDDY_SHORT_TAIL = 64 << 10
};

// Opening takes two steps, so that many files can share a round trip. After the first the source
// can only be finished or closed. It takes over `address`, on failure too.
eddy_status eddy_remote_source_start(eddy_source **out, eddy_address *address, size_t tail_size,
                                     eddy_error *err);
eddy_status eddy_remote_source_finish(eddy_source *base, eddy_error *err);

// Both steps.
eddy_status eddy_source_open_url(eddy_source **out, eddy_context *context, const char *url,
                                 const eddy_storage_options *options, eddy_error *err);

// Whether `next`, which starts no earlier than `last`, should join the pieces from `first` to
// `last` in one request.
bool eddy_remote_should_merge(const eddy_read_request *first, const eddy_read_request *last,
                              const eddy_read_request *next);

// Starts one request for such pieces of a source that `is_remote`. See eddy_request_submit().
eddy_status eddy_remote_source_submit(eddy_request *out, eddy_source *source,
                                      const eddy_read_request *pieces, size_t count,
                                      eddy_error *err);
