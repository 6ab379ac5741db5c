#include "base/watch.h"

enum {
    ROWS_PER_REPORT = 64 << 10,
    BYTES_PER_REPORT = 1 << 20
};

struct eddy_cancel {
    eddy_refs refs;
    eddy_context *context;
    atomic_bool is_requested;
};

static _Thread_local struct {
    eddy_watch *watch;
    bool is_helping;
} this_thread;

eddy_status eddy_cancel_new(eddy_cancel **out, eddy_context *context, eddy_error *err) {
    *out = eddy_allocate(context, sizeof **out);
    if (*out == NULL)
        return eddy_fail_memory(err);
    **out = (eddy_cancel){.refs = 1, .context = eddy_context_retain(context)};
    return EDDY_OK;
}

eddy_cancel *eddy_cancel_retain(const eddy_cancel *cancel) {
    eddy_refs_add(&cancel->refs);
    return (eddy_cancel *)cancel;
}

void eddy_cancel_release(eddy_cancel *cancel) {
    if (cancel == NULL || !eddy_refs_drop(&cancel->refs))
        return;
    eddy_context *context = cancel->context;
    eddy_free(context, cancel, sizeof *cancel);
    eddy_context_release(context);
}

void eddy_cancel_request(eddy_cancel *cancel) {
    atomic_store(&cancel->is_requested, true);
}

bool eddy_cancel_is_requested(const eddy_cancel *cancel) {
    return atomic_load(&((eddy_cancel *)cancel)->is_requested);
}

void eddy_watch_init(eddy_watch *out, const eddy_cancel *cancel) {
    *out = (eddy_watch){.cancel = cancel != NULL ? eddy_cancel_retain(cancel) : NULL};
}

void eddy_watch_release(eddy_watch *watch) {
    eddy_cancel_release(watch->cancel);
    watch->cancel = NULL;
}

void eddy_watch_stop(eddy_watch *watch) {
    atomic_store(&watch->is_stopped, true);
}

eddy_watch *eddy_watch_enter(eddy_watch *watch) {
    eddy_watch *before = this_thread.watch;
    this_thread.watch = watch;
    return before;
}

bool eddy_watch_set_helping(bool is_helping) {
    bool before = this_thread.is_helping;
    this_thread.is_helping = is_helping;
    return before;
}

static bool is_stopped(eddy_watch *watch) {
    return atomic_load(&watch->is_stopped) ||
           (watch->cancel != NULL && eddy_cancel_is_requested(watch->cancel));
}

eddy_status eddy_poll(eddy_context *context, eddy_error *err) {
    eddy_watch *watch = this_thread.watch;
    bool asks_host = context->should_stop != NULL && !this_thread.is_helping;
    bool stops = (watch != NULL && is_stopped(watch)) ||
                 (asks_host && context->should_stop(context->should_stop_user));
    if (!stops)
        return EDDY_OK;
    if (watch != NULL)
        eddy_watch_stop(watch);
    return eddy_fail(err, EDDY_ECANCELED, "the work was canceled");
}

void eddy_reporter_update(eddy_reporter *reporter, eddy_progress now) {
    if (now.rows_done - reporter->told.rows_done >= ROWS_PER_REPORT ||
        now.bytes - reporter->told.bytes >= BYTES_PER_REPORT)
        eddy_reporter_finish(reporter, now);
}

void eddy_reporter_finish(eddy_reporter *reporter, eddy_progress now) {
    reporter->told = now;
    if (reporter->sink != NULL)
        reporter->sink(reporter->user, &now);
}
