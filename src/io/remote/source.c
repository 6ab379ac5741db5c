#include "io/remote/source.h"

#include "kernels/checksum.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    // What a connection moves in a round trip.
    REQUEST_COST = 2 << 20,
    // Requests that go out together share their round trip, so only a small gap is worth reading.
    LARGEST_GAP = 128 << 10,
    // One connection is far slower than an object store.
    LARGEST_MERGED = 4 << 20
};

typedef struct remote_source {
    eddy_source base;
    eddy_address *address;
    eddy_object_version version;
    size_t tail_size;
    char range[48];
    eddy_request opening; // It keeps where it was redirected to.
    eddy_spool copy;      // All of the object, if its server knows no ranges.
    eddy_bytes held;      // The last bytes: the tail, or the copy.
} remote_source;

bool eddy_remote_should_merge(const eddy_read_request *first, const eddy_read_request *last,
                              const eddy_read_request *next) {
    uint64_t end = last->offset + last->size;
    return next->offset >= end && next->offset - end <= LARGEST_GAP &&
           next->offset + next->size - first->offset <= LARGEST_MERGED;
}

static eddy_request_plan plan_pieces(const remote_source *source, const eddy_read_request *pieces,
                                     size_t count) {
    return (eddy_request_plan){
        .address = source->address,
        .action = "read",
        .shortcut = source->opening.redirect,
        .pieces = pieces,
        .piece_count = count,
        .version = &source->version,
    };
}

eddy_status eddy_remote_source_submit(eddy_request *out, eddy_source *source,
                                      const eddy_read_request *pieces, size_t count,
                                      eddy_error *err) {
    return eddy_request_submit(out, plan_pieces((remote_source *)source, pieces, count), false,
                               err);
}

static int compare_offsets(const void *left, const void *right) {
    uint64_t first = ((const eddy_read_request *)left)->offset;
    uint64_t second = ((const eddy_read_request *)right)->offset;
    return (first > second) - (first < second);
}

// Fills as much of a piece as is held, and gives the rest.
static eddy_read_request fill_from_held(const remote_source *source, eddy_read_request piece) {
    uint64_t held_start = source->base.size - source->held.size;
    uint64_t start = EDDY_MAX(piece.offset, held_start);
    uint64_t stop = piece.offset + piece.size;
    if (start < stop) {
        memcpy((uint8_t *)piece.into + (start - piece.offset),
               source->held.data + (start - held_start), stop - start);
        piece.size = start - piece.offset;
    }
    return piece;
}

static void release_request(void *request) {
    eddy_request_release(request);
}

static eddy_status read_together(remote_source *source, eddy_arena *arena,
                                 const eddy_read_request *given, size_t given_count,
                                 eddy_error *err) {
    eddy_read_request *pieces = eddy_arena_zeroed(arena, given_count, sizeof *pieces);
    eddy_request *requests = eddy_arena_zeroed(arena, given_count, sizeof *requests);
    if (pieces == NULL || requests == NULL)
        return eddy_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < given_count; i++) {
        pieces[count] = fill_from_held(source, given[i]);
        count += pieces[count].size > 0;
    }
    qsort(pieces, count, sizeof *pieces, compare_offsets);

    size_t request_count = 0;
    for (size_t first = 0, stop = 1; first < count; first = stop++) {
        while (stop < count &&
               eddy_remote_should_merge(&pieces[first], &pieces[stop - 1], &pieces[stop]))
            stop++;
        eddy_request *request = &requests[request_count++];
        EDDY_TRY(eddy_arena_defer(arena, release_request, request, err));
        EDDY_TRY(eddy_request_submit(request, plan_pieces(source, pieces + first, stop - first),
                                     true, err));
    }
    for (size_t i = 0; i < request_count; i++)
        EDDY_TRY(eddy_request_wait(&requests[i], err));
    return EDDY_OK;
}

static eddy_status read_remote(eddy_source *base, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    eddy_arena arena = {.context = base->context};
    eddy_status status = read_together((remote_source *)base, &arena, requests, count, err);
    eddy_arena_reset(&arena);
    return status;
}

static void close_remote(eddy_source *base) {
    remote_source *source = (remote_source *)base;
    eddy_request_release(&source->opening);
    eddy_spool_release(&source->copy);
    eddy_buffer_release(&base->tail);
    eddy_address_release(source->address);
    eddy_free(base->context, source, sizeof *source);
}

static eddy_status ask_for_range(remote_source *source, bool takes_whole, eddy_error *err) {
    eddy_request_release(&source->opening);
    eddy_request_plan plan = {
        .address = source->address,
        .action = "open",
        .range = source->range,
        .spool = &source->copy,
        .takes_whole = takes_whole,
    };
    return eddy_request_submit(&source->opening, plan, false, err);
}

eddy_status eddy_remote_source_start(eddy_source **out, eddy_address *address, size_t tail_size,
                                     eddy_error *err) {
    *out = NULL;
    remote_source *source = eddy_allocate_zeroed(address->context, sizeof *source);
    if (source == NULL) {
        eddy_address_release(address);
        return eddy_fail_memory(err);
    }
    source->base = (eddy_source){
        .context = address->context,
        .name = address->name,
        .read = read_remote,
        .close = close_remote,
    };
    source->address = address;
    source->tail_size = tail_size;
    (void)snprintf(source->range, sizeof source->range, "-%zu", tail_size);
    eddy_status status = ask_for_range(source, false, err);
    if (status == EDDY_OK)
        *out = &source->base;
    else
        close_remote(&source->base);
    return status;
}

// For a server that has ignored or refused a range from the end, and may yet know the usual kind.
static eddy_status ask_again(remote_source *source, eddy_error *err) {
    uint64_t size = source->opening.is_dropped ? source->opening.reply.length : EDDY_UNKNOWN_SIZE;
    uint64_t start = size != EDDY_UNKNOWN_SIZE ? size - EDDY_MIN(size, source->tail_size) : 0;
    (void)snprintf(source->range, sizeof source->range, "%" PRIu64 "-%" PRIu64, start,
                   start + source->tail_size - 1);
    EDDY_TRY(ask_for_range(source, true, err));
    return eddy_request_wait(&source->opening, err);
}

static eddy_status keep_reply(remote_source *source, eddy_error *err) {
    eddy_source *base = &source->base;
    const eddy_request *opening = &source->opening;
    source->version = opening->reply.version;
    const eddy_object_version *version = &source->version;
    eddy_bytes mark = eddy_bytes_of(version->etag[0] != '\0' ? version->etag : version->modified);
    base->version = eddy_checksum_kernels_for(base->context->isa)->of(mark);
    if (opening->is_spooled) {
        base->size = source->copy.size;
        return eddy_spool_map(&source->held, &source->copy, err);
    }
    base->size = opening->reply.has_range ? source->version.size : opening->body.size;
    if (opening->reply.has_range && opening->reply.range_stop != base->size)
        return EDDY_OK;
    EDDY_TRY(eddy_buffer_new_copy(&base->tail, base->context, opening->body.room.data,
                                  opening->body.size, err));
    source->held = eddy_buffer_bytes(base->tail);
    return EDDY_OK;
}

static bool refuses_range(const eddy_request *request, eddy_status status) {
    if (status != EDDY_EIO)
        return false;
    unsigned code = request->reply.status;
    return code == 400 || code == 416 || code == 501 || (code == 206 && !request->reply.has_range);
}

eddy_status eddy_remote_source_finish(eddy_source *base, eddy_error *err) {
    remote_source *source = (remote_source *)base;
    eddy_request *opening = &source->opening;
    eddy_error error;
    eddy_status status = eddy_request_wait(opening, &error);
    if (status == EDDY_OK ? opening->is_dropped : refuses_range(opening, status))
        status = ask_again(source, &error);
    if (status == EDDY_EIO && opening->reply.status == 416 && source->range[0] == '0')
        return EDDY_OK; // Only an empty object has no first byte.
    if (status == EDDY_OK)
        status = keep_reply(source, &error);
    if (status != EDDY_OK) {
        if (err != NULL)
            *err = error;
        return status;
    }
    eddy_buffer_release(&opening->body.room);
    base->is_remote = source->held.size < base->size;
    base->request_cost = base->is_remote ? REQUEST_COST : EDDY_PREAD_COST;
    return EDDY_OK;
}

eddy_status eddy_source_open_url(eddy_source **out, eddy_context *context, const char *url,
                                 const eddy_storage_options *options, eddy_error *err) {
    *out = NULL;
    eddy_address *address = NULL;
    eddy_source *source = NULL;
    EDDY_TRY(eddy_address_resolve(&address, context, url, options, err));
    EDDY_TRY(eddy_remote_source_start(&source, address, EDDY_USUAL_TAIL, err));
    eddy_status status = eddy_remote_source_finish(source, err);
    if (status == EDDY_OK)
        *out = source;
    else
        source->close(source);
    return status;
}
