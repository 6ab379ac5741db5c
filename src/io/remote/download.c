// All the bytes at a URL, for the host.
#include "io/os_error.h"
#include "io/source.h"

enum {
    PIECE_SIZE = 1 << 20
};

static eddy_status pass_on(eddy_source *source, eddy_buffer room, eddy_byte_sink *sink, void *user,
                           eddy_error *err) {
    for (uint64_t done = 0; done < source->size; done += room.size) {
        eddy_read_request request = {done, EDDY_MIN(source->size - done, room.size), room.data};
        eddy_counters counters = {0};
        EDDY_TRY(eddy_source_read(source, &request, 1, &counters, err));
        eddy_context_add_counters(source->context, &counters);
        int code = sink(user, room.data, request.size);
        if (code != 0)
            return eddy_fail_os(err, code, "keep a copy of", source->name);
    }
    return eddy_source_vouch(source, EDDY_OK, err);
}

eddy_status eddy_download(eddy_context *context, const char *url,
                          const eddy_storage_options *options, eddy_byte_sink *sink, void *user,
                          eddy_error *err) {
    if (sink == NULL)
        return eddy_fail(err, EDDY_EINVAL, "there is no function to write with");
    eddy_source *source = NULL;
    EDDY_TRY(eddy_source_open_in_order(&source, context, url, options, err));
    eddy_buffer room = {0};
    eddy_status status = eddy_buffer_new(&room, context, PIECE_SIZE, err);
    if (status == EDDY_OK)
        status = pass_on(source, room, sink, user, err);
    eddy_buffer_release(&room);
    source->close(source);
    return status;
}
