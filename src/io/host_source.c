// A source whose reads are the host's.
#include "base/options.h"
#include "io/os_error.h"
#include "io/source.h"

typedef struct host_source {
    eddy_source base;
    eddy_host_source host;
    char name[];
} host_source;

static eddy_status read_from_host(eddy_source *base, const eddy_read_request *requests,
                                  size_t count, eddy_error *err) {
    const host_source *source = (host_source *)base;
    eddy_error told;
    told.os_error = 0;
    told.message[0] = '\0';
    // While it waits, the host may give this thread other work with Eddy, as fibres do.
    eddy_watch *watch = eddy_watch_enter(NULL);
    bool is_helping = eddy_watch_set_helping(false);
    eddy_status status = source->host.read(source->host.user, requests, count, &told);
    eddy_watch_set_helping(is_helping);
    eddy_watch_enter(watch);
    if (status == EDDY_OK)
        return EDDY_OK;
    told.message[sizeof told.message - 1] = '\0';
    const char *reason = told.message;
    if (reason[0] == '\0' && told.os_error != 0)
        reason = strerror_r(told.os_error, told.message, sizeof told.message);
    eddy_error_set(err, status, "cannot read %s: %s", source->name,
                   reason[0] != '\0' ? reason : "the host gave no reason");
    if (err != NULL)
        err->os_error = told.os_error;
    return status;
}

static void release_host(const eddy_host_source *host) {
    if (host->release != NULL)
        host->release(host->user);
}

static void close_host(eddy_source *base) {
    host_source *source = (host_source *)base;
    release_host(&source->host);
    eddy_free(base->context, source, sizeof *source + strlen(source->name) + 1);
}

eddy_status eddy_source_open_host(eddy_source **out, eddy_context *context,
                                  const eddy_host_source *given, eddy_error *err) {
    *out = NULL;
    eddy_host_source host;
    eddy_status status = eddy_options_copy(&host, sizeof host, given, err);
    if (status == EDDY_OK && host.read == NULL)
        status = eddy_fail(err, EDDY_EINVAL, "a source needs a read function");
    if (status != EDDY_OK) {
        release_host(&host);
        return status;
    }
    const char *name = host.name != NULL ? host.name : "the host's file";
    size_t name_size = strlen(name) + 1;
    host_source *source = eddy_allocate(context, sizeof *source + name_size);
    if (source == NULL) {
        release_host(&host);
        return eddy_fail_memory(err);
    }
    source->host = host;
    memcpy(source->name, name, name_size);
    source->base = (eddy_source){
        .context = context,
        .name = source->name,
        .size = host.size,
        .prefers_batches = true,
        .request_cost = host.request_cost != 0 ? EDDY_MIN(host.request_cost, EDDY_MOST_REQUEST_COST)
                                               : EDDY_PREAD_COST,
        .read = read_from_host,
        .close = close_host,
    };
    *out = &source->base;
    return EDDY_OK;
}
