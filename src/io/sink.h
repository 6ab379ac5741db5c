// Byte sinks: where a file or a stream is written to.
#pragma once

#include "base/buffer.h"
#include "eddy/storage.h"

// One thread at a time may use a sink. It does not retain its context.
typedef struct eddy_sink {
    eddy_context *context;
    // Appends every piece whole, or fails.
    eddy_status (*write)(struct eddy_sink *sink, const eddy_bytes *pieces, size_t count,
                         eddy_error *err);
    // Makes what was written the result.
    eddy_status (*commit)(struct eddy_sink *sink, eddy_error *err);
    // Frees the sink. Unless it was committed, it undoes what it can.
    void (*close)(struct eddy_sink *sink);
} eddy_sink;

// All or nothing: `path` changes only at the commit, which syncs unless `skips_sync`. An existing
// file keeps its permissions, and a symbolic link is followed. A pipe or a device is written to
// directly.
eddy_status eddy_sink_open_file(eddy_sink **out, eddy_context *context, const char *path,
                                bool skips_sync, eddy_error *err);

// That, or an upload to a URL, which is all or nothing too.
eddy_status eddy_sink_open_path(eddy_sink **out, eddy_context *context, const char *path,
                                bool skips_sync, const eddy_storage_options *storage,
                                eddy_error *err);

// The commit puts all the bytes in `*result`, which the caller then owns.
eddy_status eddy_sink_open_memory(eddy_sink **out, eddy_context *context, eddy_buffer *result,
                                  eddy_error *err);

eddy_status eddy_sink_open_callback(eddy_sink **out, eddy_context *context, eddy_byte_sink *write,
                                    void *user, eddy_error *err);
