#include "io/remote/client.h"

#include <unistd.h>

#include "base/signal.h"
#include "base/watch.h"
#include "io/remote/transport.h"

enum {
    POLL_MS = 5
};

// The signal's lock guards the queue and `is_driven`. Only the driver uses the transport.
typedef struct eddy_client {
    eddy_attachment base;
    eddy_context *context;
    pid_t process;
    struct eddy_client *inherited; // The one before a fork, which requests may still point to.
    eddy_transport *transport;
    eddy_signal signal;
    eddy_request *first; // Those that wait for a connection, or for their next try.
    eddy_request **end;
    bool is_driven;
    atomic_size_t news;
} eddy_client;

static bool is_inherited(const eddy_client *client) {
    return client->process != getpid();
}

bool eddy_request_is_under_way(eddy_request *request) {
    return request->client != NULL && !eddy_request_is_done(request) &&
           !is_inherited(request->client);
}

static void destroy(eddy_attachment *attachment) {
    for (eddy_client *client = (eddy_client *)attachment; client != NULL;) {
        eddy_client *older = client->inherited;
        eddy_transport_free(client->transport, is_inherited(client));
        if (!is_inherited(client))
            eddy_signal_release(&client->signal);
        eddy_free(client->context, client, sizeof *client);
        client = older;
    }
}

// NULL if this process has made no request yet.
static eddy_client *current_client(eddy_context *context) {
    eddy_client *client = (eddy_client *)atomic_load(&context->network);
    return client != NULL && !is_inherited(client) ? client : NULL;
}

static eddy_status find_or_make_client(eddy_client **out, eddy_context *context, eddy_error *err) {
    eddy_attachment *known = atomic_load(&context->network);
    *out = (eddy_client *)known;
    if (known != NULL && !is_inherited(*out))
        return EDDY_OK;
    eddy_transport *transport = NULL;
    EDDY_TRY(eddy_transport_new(&transport, context, err));
    eddy_client *client = eddy_allocate(context, sizeof *client);
    if (client == NULL) {
        eddy_transport_free(transport, false);
        return eddy_fail_memory(err);
    }
    *client = (eddy_client){
        .base = {destroy},
        .context = context,
        .process = getpid(),
        .inherited = (eddy_client *)known,
        .transport = transport,
        .end = &client->first,
    };
    eddy_signal_init(&client->signal);
    *out = client;
    if (!atomic_compare_exchange_strong(&context->network, &known, &client->base)) {
        client->inherited = NULL;
        destroy(&client->base);
        *out = (eddy_client *)known;
    }
    return EDDY_OK;
}

// The next four are called with the lock held.
static void enqueue(eddy_client *client, eddy_request *request, bool is_urgent) {
    eddy_request **link = is_urgent ? &client->first : client->end;
    request->next = *link;
    *link = request;
    if (request->next == NULL)
        client->end = &request->next;
}

static void dequeue(eddy_client *client, eddy_request **link) {
    *link = (*link)->next;
    if (*link == NULL)
        client->end = link;
}

// The request's owner may free it at once.
static void finish(eddy_client *client, eddy_request *request) {
    atomic_store(&request->is_done, true);
    atomic_fetch_add(&client->news, 1);
    eddy_signal_notify(&client->signal);
}

static void start_due_requests(eddy_client *client) {
    int64_t now = eddy_now_ms();
    eddy_request **link = &client->first;
    while (*link != NULL && !eddy_transport_is_full(client->transport)) {
        eddy_request *request = *link;
        if (request->not_before_ms > now) {
            link = &request->next;
            continue;
        }
        dequeue(client, link);
        if (eddy_transport_start(client->transport, request) != EDDY_OK)
            finish(client, request);
    }
}

static void end_try(void *user, eddy_request *request, int64_t wait_ms) {
    eddy_client *client = user;
    eddy_signal_lock(&client->signal);
    if (wait_ms < 0 || atomic_load(&request->is_abandoned)) {
        finish(client, request);
    } else {
        request->not_before_ms = eddy_now_ms() + wait_ms;
        enqueue(client, request, true);
    }
    eddy_signal_unlock(&client->signal);
}

// Drives one run, or else waits for the driver's to end. It does not wait if there is news since
// `seen`. A driver always notifies, and its run is short.
static void take_turn(eddy_client *client, size_t seen, int wait_ms) {
    eddy_signal_lock(&client->signal);
    if (!client->is_driven) {
        client->is_driven = true;
        start_due_requests(client);
        wait_ms = atomic_load(&client->news) == seen ? wait_ms : 0;
        eddy_signal_unlock(&client->signal);
        eddy_transport_run(client->transport, wait_ms, end_try, client);
        eddy_signal_lock(&client->signal);
        client->is_driven = false;
        eddy_signal_notify(&client->signal);
    } else if (wait_ms > 0 && atomic_load(&client->news) == seen) {
        pthread_cond_wait(&client->signal.condition, &client->signal.mutex);
    }
    eddy_signal_unlock(&client->signal);
}

static eddy_status hand_over(eddy_request *request, bool is_urgent, eddy_error *err) {
    eddy_client *client = NULL;
    eddy_status status = find_or_make_client(&client, request->plan.address->context, err);
    if (status != EDDY_OK) {
        eddy_error_context(err, "cannot %s %s", request->plan.action, request->plan.address->name);
        return status;
    }
    request->client = client;
    eddy_signal_lock(&client->signal);
    enqueue(client, request, is_urgent);
    if (client->is_driven)
        eddy_transport_wake(client->transport);
    eddy_signal_unlock(&client->signal);
    return EDDY_OK;
}

eddy_status eddy_request_submit(eddy_request *out, eddy_request_plan plan, bool is_urgent,
                                eddy_error *err) {
    *out = (eddy_request){.plan = plan};
    if (plan.method == NULL)
        out->plan.method = "GET";
    return hand_over(out, is_urgent, err);
}

// Returns whether the request is done.
static bool wait_a_turn(eddy_request *request) {
    size_t seen = atomic_load(&request->client->news);
    if (!eddy_request_is_done(request))
        take_turn(request->client, seen, POLL_MS);
    return eddy_request_is_done(request);
}

eddy_status eddy_request_wait(eddy_request *request, eddy_error *err) {
    // One that was under way at a fork goes on over a connection of the child's own.
    if (!eddy_request_is_done(request) && is_inherited(request->client))
        EDDY_TRY(hand_over(request, true, err));
    while (!wait_a_turn(request))
        EDDY_TRY(eddy_poll(request->plan.address->context, err));
    if (request->error.status != EDDY_OK && err != NULL)
        *err = request->error;
    return request->error.status;
}

bool eddy_request_wait_briefly(eddy_request *request, int64_t limit_ms) {
    if (request->client == NULL || is_inherited(request->client))
        return false;
    int64_t deadline = eddy_now_ms() + limit_ms;
    while (!wait_a_turn(request)) {
        if (eddy_now_ms() > deadline)
            return false;
    }
    return request->error.status == EDDY_OK;
}

eddy_status eddy_request_perform(eddy_request *out, eddy_request_plan plan, eddy_error *err) {
    EDDY_TRY(eddy_request_submit(out, plan, true, err));
    return eddy_request_wait(out, err);
}

// Afterwards nothing writes to the request's pieces, or reads its body.
static void abandon(eddy_client *client, eddy_request *request) {
    eddy_signal_lock(&client->signal);
    atomic_store(&request->is_abandoned, true);
    eddy_request **link = &client->first;
    while (*link != NULL && *link != request)
        link = &(*link)->next;
    if (*link != NULL) {
        dequeue(client, link);
        finish(client, request);
    } else {
        eddy_transport_wake(client->transport);
    }
    eddy_signal_unlock(&client->signal);
    while (!wait_a_turn(request))
        continue;
}

void eddy_request_release(eddy_request *request) {
    if (eddy_request_is_under_way(request))
        abandon(request->client, request);
    eddy_request_clear(request);
    *request = (eddy_request){0};
}

size_t eddy_requests_news(eddy_context *context) {
    eddy_client *client = current_client(context);
    return client != NULL ? atomic_load(&client->news) : 0;
}

void eddy_requests_await_news(eddy_context *context, size_t seen) {
    eddy_client *client = current_client(context);
    if (client == NULL)
        return;
    int64_t deadline = eddy_now_ms() + POLL_MS;
    do
        take_turn(client, seen, POLL_MS);
    while (atomic_load(&client->news) == seen && eddy_now_ms() < deadline);
}

void eddy_requests_announce(eddy_context *context) {
    eddy_client *client = current_client(context);
    if (client == NULL)
        return;
    eddy_signal_lock(&client->signal);
    atomic_fetch_add(&client->news, 1);
    eddy_signal_notify(&client->signal);
    if (client->is_driven)
        eddy_transport_wake(client->transport);
    eddy_signal_unlock(&client->signal);
}

void eddy_requests_advance(eddy_context *context) {
    eddy_client *client = current_client(context);
    if (client != NULL)
        take_turn(client, 0, 0);
}
