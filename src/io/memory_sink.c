#include "base/growing_buffer.h"
#include "io/sink.h"

typedef struct memory_sink {
    eddy_sink base;
    eddy_growing_buffer bytes;
    eddy_buffer *result;
} memory_sink;

static eddy_status write_memory(eddy_sink *sink, const eddy_bytes *pieces, size_t count,
                                eddy_error *err) {
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(eddy_growing_append(&((memory_sink *)sink)->bytes, sink->context, pieces[i].data,
                                     pieces[i].size, err));
    return EDDY_OK;
}

static eddy_status commit_memory(eddy_sink *base, eddy_error *err) {
    (void)err;
    memory_sink *sink = (memory_sink *)base;
    *sink->result = eddy_buffer_slice(sink->bytes.room, 0, sink->bytes.size);
    sink->bytes = (eddy_growing_buffer){0};
    return EDDY_OK;
}

static void close_memory(eddy_sink *sink) {
    eddy_buffer_release(&((memory_sink *)sink)->bytes.room);
    eddy_free(sink->context, sink, sizeof(memory_sink));
}

eddy_status eddy_sink_open_memory(eddy_sink **out, eddy_context *context, eddy_buffer *result,
                                  eddy_error *err) {
    *out = NULL;
    memory_sink *sink = eddy_allocate(context, sizeof *sink);
    if (sink == NULL)
        return eddy_fail_memory(err);
    *sink = (memory_sink){.base = {context, write_memory, commit_memory, close_memory},
                          .result = result};
    *out = &sink->base;
    return EDDY_OK;
}
