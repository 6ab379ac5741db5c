#include "io/remote/client.h"
#include "io/remote/sinks.h"

typedef struct web_sink {
    eddy_sink base;
    eddy_address *address;
    eddy_spool spool;
} web_sink;

static eddy_status write_web(eddy_sink *base, const eddy_bytes *pieces, size_t count,
                             eddy_error *err) {
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(eddy_spool_append(&((web_sink *)base)->spool, pieces[i], err));
    return EDDY_OK;
}

static eddy_status commit_web(eddy_sink *base, eddy_error *err) {
    web_sink *sink = (web_sink *)base;
    eddy_request_plan plan = {.address = sink->address, .action = "write", .method = "PUT"};
    EDDY_TRY(eddy_spool_map(&plan.body, &sink->spool, err));
    eddy_request request;
    eddy_status status = eddy_request_perform(&request, plan, err);
    eddy_request_release(&request);
    return status;
}

static void close_web(eddy_sink *base) {
    web_sink *sink = (web_sink *)base;
    eddy_spool_release(&sink->spool);
    eddy_address_release(sink->address);
    eddy_free(base->context, sink, sizeof *sink);
}

eddy_status eddy_sink_open_web(eddy_sink **out, eddy_address *address, eddy_error *err) {
    *out = NULL;
    web_sink *sink = eddy_allocate(address->context, sizeof *sink);
    if (sink == NULL) {
        eddy_address_release(address);
        return eddy_fail_memory(err);
    }
    *sink = (web_sink){{address->context, write_web, commit_web, close_web}, address, {0}};
    *out = &sink->base;
    return EDDY_OK;
}
