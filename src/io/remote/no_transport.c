// The transport of a build without libcurl's headers. None can be made, so none is ever used.
#include "io/remote/transport.h"

eddy_status eddy_transport_new(eddy_transport **out, eddy_context *context, eddy_error *err) {
    (void)context;
    *out = NULL;
    return eddy_fail(err, EDDY_EUNSUPPORTED,
                     "URLs need libcurl, and Eddy was built without it; install "
                     "libcurl4-openssl-dev (Debian, Ubuntu) or libcurl-devel (Fedora), and build "
                     "again");
}

void eddy_transport_free(eddy_transport *transport, bool is_inherited) {
    (void)transport;
    (void)is_inherited;
}

bool eddy_transport_is_full(const eddy_transport *transport) {
    (void)transport;
    return true;
}

eddy_status eddy_transport_start(eddy_transport *transport, eddy_request *request) {
    (void)transport;
    return eddy_fail(&request->error, EDDY_EUNSUPPORTED, "Eddy was built without libcurl");
}

void eddy_transport_run(eddy_transport *transport, int wait_ms, eddy_try_sink *sink, void *user) {
    (void)transport;
    (void)wait_ms;
    (void)sink;
    (void)user;
}

void eddy_transport_wake(eddy_transport *transport) {
    (void)transport;
}
