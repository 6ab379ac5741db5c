#include "base/watch.h"
#include "io/os_error.h"
#include "io/sink.h"

typedef struct callback_sink {
    eddy_sink base;
    eddy_byte_sink *write;
    void *user;
} callback_sink;

static eddy_status write_pieces(eddy_sink *base, const eddy_bytes *pieces, size_t count,
                                eddy_error *err) {
    const callback_sink *sink = (callback_sink *)base;
    for (size_t i = 0; i < count; i++) {
        // While it waits, the host may give this thread other work with Eddy, as fibres do.
        eddy_watch *watch = eddy_watch_enter(NULL);
        int code = pieces[i].size > 0 ? sink->write(sink->user, pieces[i].data, pieces[i].size) : 0;
        eddy_watch_enter(watch);
        if (code != 0)
            return eddy_fail_os(err, code, "write", "the output");
    }
    return EDDY_OK;
}

static eddy_status commit_nothing(eddy_sink *sink, eddy_error *err) {
    (void)sink;
    (void)err;
    return EDDY_OK;
}

static void close_callback(eddy_sink *sink) {
    eddy_free(sink->context, sink, sizeof(callback_sink));
}

eddy_status eddy_sink_open_callback(eddy_sink **out, eddy_context *context, eddy_byte_sink *write,
                                    void *user, eddy_error *err) {
    *out = NULL;
    if (write == NULL)
        return eddy_fail(err, EDDY_EINVAL, "there is no function to write with");
    callback_sink *sink = eddy_allocate(context, sizeof *sink);
    if (sink == NULL)
        return eddy_fail_memory(err);
    *sink = (callback_sink){{context, write_pieces, commit_nothing, close_callback}, write, user};
    *out = &sink->base;
    return EDDY_OK;
}
