#include "io/remote/in_order.h"

#include "io/remote/source.h"

enum {
    BLOCK_SIZE = 1 << 20,
    BLOCK_COUNT = 16
};

typedef struct block {
    eddy_buffer bytes;
    eddy_read_request piece;
    eddy_request request;
} block;

// A ring of the blocks from number `first` up to `stop`.
typedef struct ordered_source {
    eddy_source base;
    eddy_source *remote;
    uint64_t first;
    uint64_t stop;
    block blocks[BLOCK_COUNT];
} ordered_source;

static void drop_before(ordered_source *source, uint64_t number) {
    for (; source->first < EDDY_MIN(number, source->stop); source->first++) {
        block *old = &source->blocks[source->first % BLOCK_COUNT];
        eddy_request_release(&old->request);
        eddy_buffer_release(&old->bytes);
    }
}

// A reader often looks at the start only, so few blocks are asked for until it has gone further.
static eddy_status move_to(ordered_source *source, uint64_t number, eddy_error *err) {
    drop_before(source, number < source->first ? source->stop : number);
    if (source->first != number)
        source->first = source->stop = number;
    uint64_t ahead = EDDY_MIN(2 + 4 * number, BLOCK_COUNT);
    while (source->stop < number + ahead && source->stop * BLOCK_SIZE < source->base.size) {
        block *next = &source->blocks[source->stop % BLOCK_COUNT];
        uint64_t offset = source->stop * BLOCK_SIZE;
        size_t size = EDDY_MIN(source->base.size - offset, BLOCK_SIZE);
        EDDY_TRY(eddy_buffer_new(&next->bytes, source->base.context, size, err));
        next->piece = (eddy_read_request){offset, size, next->bytes.data};
        source->stop++;
        EDDY_TRY(eddy_remote_source_submit(&next->request, source->remote, &next->piece, 1, err));
    }
    return EDDY_OK;
}

static eddy_status read_piece(ordered_source *source, eddy_read_request piece, eddy_error *err) {
    for (size_t done = 0; done < piece.size;) {
        uint64_t offset = piece.offset + done;
        EDDY_TRY(move_to(source, offset / BLOCK_SIZE, err));
        block *current = &source->blocks[source->first % BLOCK_COUNT];
        eddy_requests_advance(source->base.context);
        EDDY_TRY(eddy_request_wait(&current->request, err));
        size_t skipped = offset % BLOCK_SIZE;
        size_t size = EDDY_MIN(current->bytes.size - skipped, piece.size - done);
        memcpy((uint8_t *)piece.into + done, current->bytes.data + skipped, size);
        done += size;
    }
    return EDDY_OK;
}

static eddy_status read_in_order(eddy_source *base, const eddy_read_request *requests, size_t count,
                                 eddy_error *err) {
    ordered_source *source = (ordered_source *)base;
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = read_piece(source, requests[i], err);
    if (status != EDDY_OK)
        drop_before(source, source->stop);
    return status;
}

static void close_in_order(eddy_source *base) {
    ordered_source *source = (ordered_source *)base;
    drop_before(source, source->stop);
    source->remote->close(source->remote);
    eddy_free(base->context, source, sizeof *source);
}

eddy_status eddy_source_wrap_in_order(eddy_source **out, eddy_source *remote, eddy_error *err) {
    *out = NULL;
    ordered_source *source = eddy_allocate_zeroed(remote->context, sizeof *source);
    if (source == NULL) {
        remote->close(remote);
        return eddy_fail_memory(err);
    }
    source->remote = remote;
    source->base = (eddy_source){
        .context = remote->context,
        .name = remote->name,
        .size = remote->size,
        .request_cost = remote->request_cost,
        .read = read_in_order,
        .close = close_in_order,
    };
    *out = &source->base;
    return EDDY_OK;
}
