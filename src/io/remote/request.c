#include "io/remote/request.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/ascii.h"
#include "io/remote/texts.h"
#include "io/remote/xml.h"

enum {
    NO_MORE_TRIES = -1,
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 20 * 1000,
    MAX_REDIRECTS = 10,
    LARGEST_COMPLAINT = 16 << 10,
    LARGEST_DOCUMENT = 64 << 20,
    // An object up to this size is as good as the range that was asked of it.
    LARGEST_UNASKED = 1 << 20,
    // A try that brings this much is no failure, however it ends.
    WORTHWHILE_PROGRESS = 256 << 10,
    CODE_CAPACITY = 64
};

EDDY_PRINTF(3) static int64_t fail(eddy_request *request, int os_error, const char *format, ...);

static int64_t fail(eddy_request *request, int os_error, const char *format, ...) {
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    char tries[32] = "";
    if (request->failed_tries > 1)
        (void)snprintf(tries, sizeof tries, ", after %u tries", request->failed_tries);
    eddy_error_set(&request->error, EDDY_EIO, "cannot %s %.500s: %s%s", request->plan.action,
                   request->plan.address->name, reason, tries);
    request->error.os_error = os_error;
    return NO_MORE_TRIES;
}

static int64_t fail_as_changed(eddy_request *request) {
    return fail(request, 0, "it has changed since it was opened");
}

static void forget_redirect(eddy_request *request) {
    if (request->redirect != NULL)
        eddy_free(request->plan.address->context, request->redirect, strlen(request->redirect) + 1);
    request->redirect = NULL;
}

void eddy_request_clear(eddy_request *request) {
    forget_redirect(request);
    eddy_buffer_release(&request->body.room);
}

static bool is_get(const eddy_request *request) {
    return strcmp(request->plan.method, "GET") == 0;
}

static bool is_success(const eddy_reply *reply) {
    return reply->status / 100 == 2;
}

static bool has_all_pieces(const eddy_request *request) {
    return request->plan.piece_count > 0 && request->next_piece == request->plan.piece_count;
}

static eddy_status address_message(eddy_message *out, eddy_request *request, eddy_arena *arena) {
    const eddy_request_plan *plan = &request->plan;
    const char *elsewhere = request->redirect != NULL ? request->redirect : plan->shortcut;
    if (elsewhere != NULL || !eddy_address_is_s3(plan->address)) {
        eddy_url target = elsewhere != NULL ? eddy_url_parse(elsewhere) : plan->address->url;
        return eddy_message_for_web(out, arena, plan->address, &target, &request->error);
    }
    const eddy_remote_settings *settings = plan->address->settings;
    bool is_found = settings->found_region[0] != '\0';
    (void)snprintf(request->region, sizeof request->region, "%s",
                   is_found ? settings->found_region : settings->options.region);
    eddy_s3_call call = {
        .method = plan->method,
        .query = plan->query != NULL ? plan->query : "",
        .region = request->region,
        .is_for_bucket = plan->is_for_bucket,
        .has_body = plan->body.size > 0,
        .time = time(NULL),
    };
    return eddy_message_for_s3(out, arena, plan->address, &call, &request->error);
}

eddy_status eddy_request_compose(eddy_message *out, eddy_request *request, eddy_arena *arena) {
    const eddy_request_plan *plan = &request->plan;
    request->reply = (eddy_reply){0};
    request->body.size = 0;
    request->has_body_begun = request->is_dropped = request->is_spooled = false;
    request->was_neglected = false;
    if (plan->spool != NULL)
        eddy_spool_release(plan->spool);
    EDDY_TRY(address_message(out, request, arena));

    const char *range = NULL;
    if (plan->piece_count > 0) {
        // A later try goes on from where the last one stopped.
        const eddy_read_request *last = &plan->pieces[plan->piece_count - 1];
        request->first_wanted = request->try_start =
            EDDY_MAX(request->first_wanted, plan->pieces[request->next_piece].offset);
        range = eddy_text_format(arena, "Range: bytes=%" PRIu64 "-%" PRIu64, request->try_start,
                                 last->offset + last->size - 1);
    } else if (plan->range != NULL) {
        range = eddy_text_format(arena, "Range: bytes=%s", plan->range);
    } else {
        return EDDY_OK;
    }
    out->headers[out->header_count++] = range;
    return range != NULL ? EDDY_OK : eddy_fail_memory(&request->error);
}

// Looks at the headers of a success, before any of its body is believed.
static bool begin_body(eddy_request *request) {
    const eddy_request_plan *plan = &request->plan;
    const eddy_reply *reply = &request->reply;
    request->has_body_begun = true;
    request->position = reply->has_range ? reply->range_start : 0;
    bool is_ranged = plan->piece_count > 0 || plan->range != NULL;
    if (plan->version != NULL && !eddy_versions_agree(plan->version, &reply->version))
        fail_as_changed(request);
    else if (is_ranged && reply->status != 200 && !reply->has_range)
        fail(request, 0, "the server's reply of HTTP %u has no valid range", reply->status);
    else if (plan->version != NULL && !eddy_versions_are_comparable(plan->version, &reply->version))
        fail(request, 0, "the server sent something other than the object, such as an error page");
    else if (plan->piece_count > 0 && request->position > request->first_wanted)
        fail(request, 0, "the server sent another range than was asked for");
    else if (reply->is_encoded && is_get(request))
        fail(request, 0, "the server sends it compressed, so it cannot be read in parts");
    bool is_whole = reply->status == 200 && !reply->has_range;
    if (plan->range != NULL && is_whole && reply->length > LARGEST_UNASKED) {
        // A reply of no stated length is made as it is sent, so asking again would not help.
        request->is_spooled = plan->takes_whole || reply->length == EDDY_UNKNOWN_SIZE;
        request->is_dropped = !request->is_spooled;
    }
    return request->error.status == EDDY_OK && !request->is_dropped;
}

// Bytes between the pieces are passed over, and so are those that an earlier try brought.
static bool fill_pieces(eddy_request *request, eddy_bytes bytes) {
    uint64_t start = request->position;
    uint64_t stop = request->position = start + bytes.size;
    if (request->reply.has_range && stop > request->reply.range_stop) {
        fail(request, 0, "the server sent more than the range that it announced");
        return false;
    }
    for (; !has_all_pieces(request); request->next_piece++) {
        const eddy_read_request *piece = &request->plan.pieces[request->next_piece];
        uint64_t from = EDDY_MAX(piece->offset, request->first_wanted);
        uint64_t to = EDDY_MIN(piece->offset + piece->size, stop);
        if (from < to) {
            memcpy((uint8_t *)piece->into + (from - piece->offset), bytes.data + (from - start),
                   to - from);
            request->first_wanted = to;
        }
        if (to < piece->offset + piece->size)
            return true;
    }
    // A reply that ends here is seen out, so that its connection can be used again.
    return request->reply.has_range && stop == request->reply.range_stop;
}

static bool collect(eddy_request *request, eddy_bytes bytes) {
    if (request->is_spooled)
        return eddy_spool_append(request->plan.spool, bytes, &request->error) == EDDY_OK;
    if (request->body.size + bytes.size > LARGEST_DOCUMENT) {
        fail(request, 0, "the server's reply is over the limit of %d bytes", LARGEST_DOCUMENT);
        return false;
    }
    return eddy_growing_append(&request->body, request->plan.address->context, bytes.data,
                               bytes.size, &request->error) == EDDY_OK;
}

bool eddy_request_receive(eddy_request *request, eddy_bytes bytes) {
    if (!is_success(&request->reply))
        return request->body.size < LARGEST_COMPLAINT && collect(request, bytes);
    if (!request->has_body_begun && !begin_body(request))
        return false;
    return request->plan.piece_count > 0 ? fill_pieces(request, bytes) : collect(request, bytes);
}

// The name that S3 gives an error, or "". Its other words are left out of messages, since they may
// repeat credentials.
static void find_error_code(char out[CODE_CAPACITY], const eddy_request *request) {
    out[0] = '\0';
    eddy_bytes error;
    eddy_bytes code;
    if (!eddy_xml_find(&error, eddy_growing_bytes(&request->body), "Error") ||
        !eddy_xml_find(&code, error, "Code") || code.size >= CODE_CAPACITY)
        return;
    for (size_t i = 0; i < code.size; i++) {
        if (!eddy_is_letter(code.data[i]))
            return;
    }
    memcpy(out, code.data, code.size);
    out[code.size] = '\0';
}

// Counts a failed try. The waits double, and are spread so that requests do not come back together.
static int64_t back_off(eddy_request *request) {
    // The first URL may now lead to a mirror that works.
    request->plan.shortcut = NULL;
    request->redirect_count = 0;
    forget_redirect(request);
    if (request->was_neglected)
        return 0;
    if (++request->failed_tries >= request->plan.address->settings->options.tries)
        return NO_MORE_TRIES;
    uint64_t wait = (uint64_t)FIRST_BACKOFF_MS << EDDY_MIN(request->failed_tries - 1, 16);
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    wait = wait / 2 + (uint64_t)now.tv_nsec % wait;
    uint64_t asked = EDDY_MIN(request->reply.retry_after_seconds, LONGEST_BACKOFF_MS) * 1000;
    return (int64_t)EDDY_MIN(EDDY_MAX(wait, asked), LONGEST_BACKOFF_MS);
}

static int64_t after_fault(eddy_request *request, eddy_transport_fault fault) {
    if (request->first_wanted - request->try_start >= WORTHWHILE_PROGRESS)
        return 0;
    int64_t wait = fault.is_lasting ? NO_MORE_TRIES : back_off(request);
    if (wait != NO_MORE_TRIES)
        return wait;
    if (fault.os_error == 0 || fault.os_error == ETIMEDOUT)
        return fail(request, fault.os_error, "%s", fault.reason);
    // The number is not passed on: EPIPE or EACCES would say something else to the caller.
    char storage[128];
    return fail(request, 0, "%s (%s)", fault.reason,
                strerror_r(fault.os_error, storage, sizeof storage));
}

static bool is_secure(const eddy_request *request) {
    const eddy_address *address = request->plan.address;
    if (!eddy_address_is_s3(address))
        return address->url.scheme == EDDY_SCHEME_HTTPS;
    const char *endpoint = address->settings->options.endpoint;
    return endpoint == NULL || eddy_url_parse(endpoint).scheme == EDDY_SCHEME_HTTPS;
}

static int64_t follow(eddy_request *request, const char *location) {
    eddy_scheme scheme =
        eddy_path_is_url(location) ? eddy_url_parse(location).scheme : EDDY_SCHEME_OTHER;
    if (scheme != EDDY_SCHEME_HTTPS && (scheme != EDDY_SCHEME_HTTP || is_secure(request)))
        return fail(request, 0, "the server redirects to a URL that is not https://");
    if (++request->redirect_count > MAX_REDIRECTS)
        return fail(request, 0, "the server redirects more than %d times", MAX_REDIRECTS);
    forget_redirect(request);
    size_t size = strlen(location) + 1;
    request->redirect = eddy_allocate(request->plan.address->context, size);
    if (request->redirect == NULL) {
        (void)eddy_fail_memory(&request->error);
        return NO_MORE_TRIES;
    }
    memcpy(request->redirect, location, size);
    return 0;
}

// Whether S3 has said that the bucket is in another region, which later tries then use.
static bool learns_region(eddy_request *request) {
    eddy_bytes region = eddy_bytes_of(request->reply.region);
    eddy_bytes error;
    if (region.size == 0 && eddy_xml_find(&error, eddy_growing_bytes(&request->body), "Error"))
        (void)eddy_xml_find(&region, error, "Region");
    if (request->region[0] == '\0' || !eddy_region_is_valid(region) ||
        eddy_bytes_are(region, request->region) || ++request->redirect_count > MAX_REDIRECTS)
        return false;
    (void)snprintf(request->plan.address->settings->found_region, EDDY_REGION_CAPACITY, "%.*s",
                   EDDY_BYTES_ARGS(region));
    return true;
}

static bool is_passing(unsigned status, const char *code) {
    return status == 408 || status == 429 || (status >= 500 && status != 501) ||
           strcmp(code, "RequestTimeout") == 0 || strcmp(code, "InternalError") == 0 ||
           strcmp(code, "SlowDown") == 0;
}

static int64_t refuse(eddy_request *request, const char *code) {
    const eddy_address *address = request->plan.address;
    unsigned status = request->reply.status;
    bool is_missing = status == 404 || status == 410;
    bool is_denied = status == 401 || status == 403;
    if (request->plan.version != NULL && (is_missing || status == 416))
        return is_missing ? fail(request, 0, "it has been deleted since it was opened")
                          : fail_as_changed(request);
    const char *reason = "the server gave an error";
    if (is_missing)
        reason = "it does not exist";
    else if (is_denied && eddy_address_is_s3(address) &&
             address->settings->options.access_key_id == NULL)
        reason = "access is denied to a request without credentials";
    else if (is_denied)
        reason = "access is denied";
    int os_error = is_denied ? EACCES : 0;
    return fail(request, is_missing ? ENOENT : os_error, "%s (HTTP %u%s%s)", reason, status,
                code[0] != '\0' ? " " : "", code);
}

static int64_t after_complaint(eddy_request *request, const char *code, const char *location) {
    unsigned status = request->reply.status;
    bool is_stale = request->was_neglected && strcmp(code, "RequestTimeTooSkewed") == 0;
    if (is_passing(status, code) || is_stale) {
        int64_t wait = back_off(request);
        return wait != NO_MORE_TRIES ? wait : refuse(request, code);
    }
    if (learns_region(request))
        return 0;
    if (location != NULL && (is_get(request) || status == 307 || status == 308))
        return follow(request, location);
    if (request->plan.shortcut != NULL) {
        request->plan.shortcut = NULL;
        forget_redirect(request);
        return 0;
    }
    return refuse(request, code);
}

static bool is_short(const eddy_request *request) {
    const eddy_reply *reply = &request->reply;
    if (request->plan.piece_count > 0)
        return !has_all_pieces(request);
    eddy_bytes body = eddy_growing_bytes(&request->body);
    if (request->plan.document != NULL)
        return !eddy_xml_find(&body, body, request->plan.document);
    return reply->has_range && request->body.size != reply->range_stop - reply->range_start;
}

int64_t eddy_request_conclude(eddy_request *request, eddy_transport_fault fault,
                              const char *location) {
    const eddy_reply *reply = &request->reply;
    if (is_success(reply) && !request->has_body_begun && fault.reason == NULL)
        begin_body(request);
    if (request->error.status != EDDY_OK || request->is_dropped || has_all_pieces(request))
        return NO_MORE_TRIES;
    char code[CODE_CAPACITY] = "";
    // S3 may find that it has failed after it has begun to reply with a success.
    if (!is_success(reply) || !is_get(request))
        find_error_code(code, request);
    if (reply->status >= 300 || code[0] != '\0')
        return after_complaint(request, code, location);
    if (fault.reason == NULL && (!is_success(reply) || is_short(request)))
        fault.reason = "the server's reply is cut short or damaged";
    return fault.reason != NULL ? after_fault(request, fault) : NO_MORE_TRIES;
}
