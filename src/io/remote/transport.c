#include "io/remote/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/remote/libcurl.h"

enum {
    MAX_CONNECTIONS = 128,
    BUFFER_SIZE = 256 << 10,
    // A run goes on while there are bytes to move, but its thread has other work too.
    MAX_PASSES = 8,
    // Servers hang up on a client that pauses, though none as soon as this.
    NEGLECT_MS = 1000
};

static const char USER_AGENT[] = "User-Agent: eddy/" EDDY_VERSION;

// One try that is under way.
typedef struct transfer {
    eddy_request *request; // NULL if the place is free.
    CURL *easy;
    struct curl_slist *headers;
    size_t sent;
    bool has_moved;
    int64_t silent_ms; // Only time spent in runs counts: between them nothing can move.
    int64_t tended_ms; // When it started, or the last run ended.
} transfer;

struct eddy_transport {
    eddy_context *context;
    eddy_libcurl curl;
    CURLM *multi;
    size_t busy_count;
    transfer transfers[MAX_CONNECTIONS];
};

eddy_status eddy_transport_new(eddy_transport **out, eddy_context *context, eddy_error *err) {
    *out = NULL;
    eddy_libcurl curl;
    EDDY_TRY(eddy_libcurl_load(&curl, err));
    eddy_transport *transport = eddy_allocate(context, sizeof *transport);
    CURLM *multi = transport != NULL ? curl.multi_init() : NULL;
    if (multi == NULL) {
        eddy_free(context, transport, sizeof *transport);
        return eddy_fail_memory(err);
    }
    (void)curl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)MAX_CONNECTIONS);
    *transport = (eddy_transport){.context = context, .curl = curl, .multi = multi};
    *out = transport;
    return EDDY_OK;
}

void eddy_transport_free(eddy_transport *transport, bool is_inherited) {
    if (!is_inherited)
        (void)transport->curl.multi_cleanup(transport->multi);
    eddy_free(transport->context, transport, sizeof *transport);
}

bool eddy_transport_is_full(const eddy_transport *transport) {
    return transport->busy_count == MAX_CONNECTIONS;
}

void eddy_transport_wake(eddy_transport *transport) {
    (void)transport->curl.multi_wakeup(transport->multi);
}

static size_t on_header(const char *line, size_t unit, size_t count, void *user) {
    transfer *self = user;
    self->has_moved = true;
    eddy_reply_add_line(&self->request->reply, (eddy_bytes){(const uint8_t *)line, unit * count});
    return unit * count;
}

static size_t on_body(const char *bytes, size_t unit, size_t count, void *user) {
    transfer *self = user;
    self->has_moved = true;
    eddy_bytes body = {(const uint8_t *)bytes, unit * count};
    return body.size > 0 && eddy_request_receive(self->request, body) ? body.size : 0;
}

static size_t on_room(char *into, size_t unit, size_t count, void *user) {
    transfer *self = user;
    self->has_moved = true;
    eddy_bytes body = self->request->plan.body;
    size_t size = EDDY_MIN(unit * count, body.size - self->sent);
    if (size > 0)
        memcpy(into, body.data + self->sent, size);
    self->sent += size;
    return size;
}

// libcurl starts a body again when it finds that the server has closed a kept connection.
static int on_seek(void *user, curl_off_t offset, int origin) {
    transfer *self = user;
    if (origin != SEEK_SET || (uint64_t)offset > self->request->plan.body.size)
        return CURL_SEEKFUNC_CANTSEEK;
    self->sent = (size_t)offset;
    return CURL_SEEKFUNC_OK;
}

static int on_socket(void *user, curl_socket_t descriptor, curlsocktype purpose) {
    (void)user;
    (void)purpose;
    (void)fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return CURL_SOCKOPT_OK;
}

static bool add_headers(const eddy_libcurl *curl, transfer *self, const char *const *lines,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct curl_slist *longer = curl->slist_append(self->headers, lines[i]);
        if (longer == NULL)
            return false;
        self->headers = longer;
    }
    return true;
}

// These options take no memory, and every libcurl that loads knows them.
static void set_behaviour(const eddy_libcurl *curl, transfer *self) {
    CURL *easy = self->easy;
    curl->easy_setopt(easy, CURLOPT_PRIVATE, self);
    curl->easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    // Connections of their own move more than streams that share one.
    curl->easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl->easy_setopt(easy, CURLOPT_PATH_AS_IS,
                      (long)eddy_address_is_s3(self->request->plan.address));
    curl->easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl->easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl->easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_socket);
    curl->easy_setopt(easy, CURLOPT_HTTPHEADER, self->headers);
    curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl->easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl->easy_setopt(easy, CURLOPT_WRITEDATA, self);
    const eddy_request_plan *plan = &self->request->plan;
    if (strcmp(plan->method, "PUT") != 0 && strcmp(plan->method, "POST") != 0)
        return;
    curl->easy_setopt(easy, CURLOPT_UPLOAD, 1L);
    curl->easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)plan->body.size);
    curl->easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_SIZE);
    curl->easy_setopt(easy, CURLOPT_READFUNCTION, on_room);
    curl->easy_setopt(easy, CURLOPT_READDATA, self);
    curl->easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
    curl->easy_setopt(easy, CURLOPT_SEEKDATA, self);
}

static bool set_text(const eddy_libcurl *curl, CURL *easy, CURLoption option, const char *text) {
    return text == NULL || curl->easy_setopt(easy, option, text) == CURLE_OK;
}

static bool has_own_bundle(const eddy_libcurl *curl, CURL *easy) {
#if CURL_AT_LEAST_VERSION(7, 84, 0)
    const char *path = NULL;
    return curl->easy_getinfo(easy, CURLINFO_CAINFO, &path) == CURLE_OK && path != NULL &&
           access(path, R_OK) == 0;
#else
    (void)curl;
    (void)easy;
    return false;
#endif
}

static bool set_up(const eddy_libcurl *curl, transfer *self, const eddy_message *message) {
    static const char *const COMMON[] = {USER_AGENT, "Accept-Encoding: identity", "Expect:"};
    const eddy_request_plan *plan = &self->request->plan;
    self->easy = curl->easy_init();
    if (self->easy == NULL || !add_headers(curl, self, COMMON, EDDY_COUNT_OF(COMMON)) ||
        !add_headers(curl, self, message->headers, message->header_count))
        return false;
    set_behaviour(curl, self);
    const char *ca_bundle = plan->address->settings->options.ca_bundle;
    // With a folder of certificates as well, libcurl parses the bundle anew for each connection.
    if (ca_bundle != NULL || has_own_bundle(curl, self->easy))
        curl->easy_setopt(self->easy, CURLOPT_CAPATH, (const char *)NULL);
    return set_text(curl, self->easy, CURLOPT_URL, message->url) &&
           set_text(curl, self->easy, CURLOPT_CUSTOMREQUEST, plan->method) &&
           set_text(curl, self->easy, CURLOPT_USERNAME, message->user) &&
           set_text(curl, self->easy, CURLOPT_PASSWORD, message->password) &&
           set_text(curl, self->easy, CURLOPT_CAINFO, ca_bundle);
}

static void end_transfer(eddy_transport *transport, transfer *self) {
    if (self->easy != NULL) {
        (void)transport->curl.multi_remove_handle(transport->multi, self->easy);
        transport->curl.easy_cleanup(self->easy);
    }
    transport->curl.slist_free_all(self->headers);
    *self = (transfer){0};
    transport->busy_count--;
}

eddy_status eddy_transport_start(eddy_transport *transport, eddy_request *request) {
    transfer *self = transport->transfers;
    while (self->request != NULL)
        self++;
    self->request = request;
    self->tended_ms = eddy_now_ms();
    transport->busy_count++;
    eddy_arena arena = {.context = transport->context};
    eddy_message message;
    eddy_status status = eddy_request_compose(&message, request, &arena);
    if (status == EDDY_OK &&
        (!set_up(&transport->curl, self, &message) ||
         transport->curl.multi_add_handle(transport->multi, self->easy) != CURLM_OK))
        status = eddy_fail_memory(&request->error);
    eddy_arena_reset(&arena);
    if (status != EDDY_OK)
        end_transfer(transport, self);
    return status;
}

// libcurl's detailed messages are not used, since they may quote a URL or a proxy's password.
static eddy_transport_fault fault_of(const eddy_libcurl *curl, CURL *easy, CURLcode code) {
    long os_error = 0;
    switch (code) {
    case CURLE_OK:
        return (eddy_transport_fault){0};
    case CURLE_PEER_FAILED_VERIFICATION:
        return (eddy_transport_fault){"the server's certificate is not trusted, or is for another "
                                      "host; SSL_CERT_FILE names a CA bundle",
                                      .is_lasting = true};
    case CURLE_SSL_CACERT_BADFILE:
        return (eddy_transport_fault){"the CA bundle cannot be read", .is_lasting = true};
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return (eddy_transport_fault){curl->easy_strerror(code), .is_lasting = true};
    case CURLE_PARTIAL_FILE:
        return (eddy_transport_fault){.reason = "the server's reply is cut short"};
    case CURLE_COULDNT_CONNECT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        (void)curl->easy_getinfo(easy, CURLINFO_OS_ERRNO, &os_error);
        return (eddy_transport_fault){curl->easy_strerror(code), (int)os_error, false};
    default:
        return (eddy_transport_fault){.reason = curl->easy_strerror(code)};
    }
}

static void conclude(eddy_transport *transport, transfer *self, eddy_transport_fault fault,
                     eddy_try_sink *sink, void *user) {
    eddy_request *request = self->request;
    const char *location = NULL;
    (void)transport->curl.easy_getinfo(self->easy, CURLINFO_REDIRECT_URL, &location);
    int64_t wait_ms = eddy_request_conclude(request, fault, location);
    end_transfer(transport, self);
    sink(user, request, wait_ms);
}

// Returns whether any try has ended.
static bool perform(eddy_transport *transport, eddy_try_sink *sink, void *user) {
    const eddy_libcurl *curl = &transport->curl;
    int count = 0;
    (void)curl->multi_perform(transport->multi, &count);
    bool has_ended = false;
    for (CURLMsg *note; (note = curl->multi_info_read(transport->multi, &count)) != NULL;) {
        transfer *self = NULL;
        if (note->msg != CURLMSG_DONE ||
            curl->easy_getinfo(note->easy_handle, CURLINFO_PRIVATE, &self) != CURLE_OK)
            continue;
        conclude(transport, self, fault_of(curl, self->easy, note->data.result), sink, user);
        has_ended = true;
    }
    return has_ended;
}

static bool drop_abandoned(eddy_transport *transport, eddy_try_sink *sink, void *user) {
    bool has_ended = false;
    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        eddy_request *request = transport->transfers[i].request;
        if (request == NULL || !atomic_load(&request->is_abandoned))
            continue;
        end_transfer(transport, &transport->transfers[i]);
        sink(user, request, -1);
        has_ended = true;
    }
    return has_ended;
}

static void note_neglect(eddy_transport *transport, int64_t now_ms) {
    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        transfer *self = &transport->transfers[i];
        if (self->request != NULL && now_ms - self->tended_ms > NEGLECT_MS)
            self->request->was_neglected = true;
    }
}

static void end_silent(eddy_transport *transport, int64_t start_ms, eddy_try_sink *sink,
                       void *user) {
    static const eddy_transport_fault TIMEOUT = {"the server has timed out", ETIMEDOUT, false};
    int64_t now_ms = eddy_now_ms();
    for (size_t i = 0; i < MAX_CONNECTIONS; i++) {
        transfer *self = &transport->transfers[i];
        if (self->request == NULL)
            continue;
        self->silent_ms = self->has_moved ? 0 : self->silent_ms + (now_ms - start_ms);
        self->tended_ms = now_ms;
        self->has_moved = false;
        if (self->silent_ms > self->request->plan.address->settings->options.timeout_ms)
            conclude(transport, self, TIMEOUT, sink, user);
    }
}

void eddy_transport_run(eddy_transport *transport, int wait_ms, eddy_try_sink *sink, void *user) {
    int64_t start = eddy_now_ms();
    note_neglect(transport, start);
    bool has_ended = drop_abandoned(transport, sink, user);
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        has_ended |= perform(transport, sink, user);
        if (has_ended)
            break;
        int ready = 0;
        (void)transport->curl.multi_poll(transport->multi, NULL, 0, pass == 0 ? wait_ms : 0,
                                         &ready);
        if (ready == 0)
            break;
    }
    end_silent(transport, start, sink, user);
}
