// Byte sources: where a file's ranges come from.
#pragma once

#include "base/buffer.h"
#include "base/watch.h"
#include "eddy/source.h"

enum {
    // A system call takes about as long as copying this much from the page cache.
    EDDY_PREAD_COST = 8 << 10,
    // Plans multiply the cost by counts of rows, which must not overflow.
    EDDY_MOST_REQUEST_COST = 1 << 30,
    EDDY_READ_SHIFT = 64, // It keeps a buffer's alignment.
    // Longer reads and copies are made in pieces, so that they can be stopped.
    EDDY_BYTES_PER_POLL = 2 << 20
};

// Any number of threads may read at once.
typedef struct eddy_source {
    eddy_context *context;
    const char *name; // For messages.
    uint64_t size;
    uint64_t version; // From its time of modification or its ETag, or 0.
    // What one more request costs, as the bytes that could be read in the same time.
    size_t request_cost;
    // Fills every request whole, or fails. Each lies within `size`.
    eddy_status (*read)(struct eddy_source *source, const eddy_read_request *requests, size_t count,
                        eddy_error *err);
    void (*close)(struct eddy_source *source);
    // Optional: fails if the bytes are no longer those that were opened.
    eddy_status (*check)(struct eddy_source *source, eddy_error *err);
    // The last bytes, if they came with the opening and the source holds them anyway.
    eddy_buffer tail;
    // Its reads take a round trip each, and can be started ahead: see remote/source.h.
    bool is_remote;
    bool prefers_batches; // It may make the reads of one call together.
} eddy_source;

// A local file or a URL.
eddy_status eddy_source_open_path(eddy_source **out, eddy_context *context, const char *path,
                                  const eddy_storage_options *storage, eddy_error *err);

// The same for one thread at a time, that reads from the start towards the end.
eddy_status eddy_source_open_in_order(eddy_source **out, eddy_context *context, const char *path,
                                      const eddy_storage_options *storage, eddy_error *err);

// Reads with pread(), since a mapped file that shrinks kills the process.
eddy_status eddy_source_open_file(eddy_source **out, eddy_context *context, const char *path,
                                  eddy_error *err);

// Holds a copy of `bytes`.
eddy_status eddy_source_open_memory(eddy_source **out, eddy_context *context, eddy_bytes bytes,
                                    eddy_error *err);

// Reads `bytes` where they are. `release` may be NULL, and is called on failure too.
eddy_status eddy_source_open_borrowed(eddy_source **out, eddy_context *context, eddy_bytes bytes,
                                      void (*release)(void *user), void *user, eddy_error *err);

// Releases the host's source on failure too.
eddy_status eddy_source_open_host(eddy_source **out, eddy_context *context,
                                  const eddy_host_source *given, eddy_error *err);

// AMD's processors copy four times slower to an address that lies just past the source's, within a
// page. Gives how much further on, at most EDDY_READ_SHIFT, the bytes from `offset` should land.
static inline size_t eddy_read_shift(const uint8_t *into, uint64_t offset) {
    uint64_t distance = ((uintptr_t)into - offset) % 4096;
    return distance > 0 && distance < EDDY_READ_SHIFT ? EDDY_READ_SHIFT : 0;
}

static inline eddy_status eddy_source_read(eddy_source *source, const eddy_read_request *requests,
                                           size_t count, eddy_counters *counters, eddy_error *err) {
    EDDY_TRY(eddy_poll(source->context, err));
    counters->of[EDDY_COUNTER_READS] += count;
    for (size_t i = 0; i < count; i++)
        counters->of[EDDY_COUNTER_BYTES_READ] += requests[i].size;
    return source->read(source, requests, count, err);
}

// For work that has read from the source and ended with `status`. If the source has changed, that
// replaces the outcome, since neither rows nor a complaint of damage can be believed. It takes a
// system call, so it is made once for many reads.
static inline eddy_status eddy_source_vouch(eddy_source *source, eddy_status status,
                                            eddy_error *err) {
    if (source->check != NULL && status != EDDY_ECANCELED)
        EDDY_TRY(source->check(source, err));
    return status;
}
