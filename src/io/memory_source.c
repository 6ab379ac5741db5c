#include "io/source.h"

enum {
    COPY_COST = 2 << 10
};

typedef struct memory_source {
    eddy_source base;
    const uint8_t *bytes;
    void (*release)(void *user);
    void *user;
} memory_source;

static eddy_status copy_in_pieces(eddy_context *context, uint8_t *to, const uint8_t *from,
                                  size_t size, eddy_error *err) {
    for (size_t done = 0; done < size; done += EDDY_BYTES_PER_POLL) {
        if (done > 0)
            EDDY_TRY(eddy_poll(context, err));
        memcpy(to + done, from + done, EDDY_MIN(size - done, EDDY_BYTES_PER_POLL));
    }
    return EDDY_OK;
}

static eddy_status read_memory(eddy_source *source, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    const uint8_t *bytes = ((memory_source *)source)->bytes;
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(copy_in_pieces(source->context, requests[i].into, bytes + requests[i].offset,
                                requests[i].size, err));
    return EDDY_OK;
}

static void close_memory(eddy_source *base) {
    memory_source *source = (memory_source *)base;
    if (source->release != NULL)
        source->release(source->user);
    eddy_free(base->context, source, sizeof *source);
}

eddy_status eddy_source_open_borrowed(eddy_source **out, eddy_context *context, eddy_bytes bytes,
                                      void (*release)(void *user), void *user, eddy_error *err) {
    *out = NULL;
    memory_source *source = eddy_allocate(context, sizeof *source);
    if (source == NULL) {
        if (release != NULL)
            release(user);
        return eddy_fail_memory(err);
    }
    *source = (memory_source){.bytes = bytes.data, .release = release, .user = user};
    source->base = (eddy_source){
        .context = context,
        .name = "the file in memory",
        .size = bytes.size,
        .request_cost = COPY_COST,
        .read = read_memory,
        .close = close_memory,
    };
    *out = &source->base;
    return EDDY_OK;
}

static void release_copy(void *memory) {
    eddy_buffer_release(&(eddy_buffer){.memory = memory});
}

eddy_status eddy_source_open_memory(eddy_source **out, eddy_context *context, eddy_bytes bytes,
                                    eddy_error *err) {
    *out = NULL;
    eddy_buffer copy;
    EDDY_TRY(eddy_buffer_new(&copy, context, bytes.size, err));
    eddy_status status = copy_in_pieces(context, copy.data, bytes.data, bytes.size, err);
    if (status != EDDY_OK) {
        eddy_buffer_release(&copy);
        return status;
    }
    return eddy_source_open_borrowed(out, context, eddy_buffer_bytes(copy), release_copy,
                                     copy.memory, err);
}
