#include "io/source.h"

enum {
    COPY_COST = 2 << 10
};

typedef struct memory_source {
    eddy_source base;
    eddy_buffer bytes;
} memory_source;

static eddy_status read_memory(eddy_source *source, const eddy_read_request *requests, size_t count,
                               eddy_error *err) {
    (void)err;
    for (size_t i = 0; i < count; i++)
        eddy_copy(requests[i].into, ((memory_source *)source)->bytes.data + requests[i].offset,
                  requests[i].size);
    return EDDY_OK;
}

static void close_memory(eddy_source *source) {
    eddy_buffer_release(&((memory_source *)source)->bytes);
    eddy_free(source->context, source, sizeof(memory_source));
}

eddy_status eddy_source_open_memory(eddy_source **out, eddy_context *context, eddy_bytes bytes,
                                    eddy_error *err) {
    *out = NULL;
    memory_source *source = eddy_allocate(context, sizeof *source);
    if (source == NULL)
        return eddy_fail_memory(err);
    source->base = (eddy_source){context,   "the file in memory", bytes.size,
                                 COPY_COST, read_memory,          close_memory};
    eddy_status status = eddy_buffer_new_copy(&source->bytes, context, bytes.data, bytes.size, err);
    if (status == EDDY_OK)
        *out = &source->base;
    else
        close_memory(&source->base);
    return status;
}
