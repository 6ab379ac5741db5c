// How work learns that it should stop, and how it tells the host of its progress.
//
// The loops that must stop lie far below the call that holds the options, so each thread knows
// whose work it is doing. That lasts only as long as the call or the helper's task.
#pragma once

#include "base/context.h"
#include "eddy/cancel.h"

// The reasons to stop one scan, writer or check. All of its threads share it.
typedef struct eddy_watch {
    eddy_cancel *cancel; // May be NULL.
    atomic_bool is_stopped;
} eddy_watch;

void eddy_watch_init(eddy_watch *out, const eddy_cancel *cancel);
void eddy_watch_release(eddy_watch *watch);

// Makes every later poll under this watch fail, on any thread.
void eddy_watch_stop(eddy_watch *watch);

// Puts this thread's work under `watch`. Gives the one before, to be entered again afterwards.
eddy_watch *eddy_watch_enter(eddy_watch *watch);

// Says whether this thread is running a helper's task, where the host's `should_stop` is not asked.
// Gives what was said before.
bool eddy_watch_set_helping(bool is_helping);

// Fails with EDDY_ECANCELED if this thread's work should stop. It may call the host, so no lock may
// be held. It takes some nanoseconds: call it for every few dozen blocks.
eddy_status eddy_poll(eddy_context *context, eddy_error *err);

// The same before work on `amount` values or bytes, unless they are too few to matter.
static inline eddy_status eddy_poll_for(eddy_context *context, size_t amount, eddy_error *err) {
    return amount >= (16 << 10) ? eddy_poll(context, err) : EDDY_OK;
}

// Passes progress on to the host, when there has been enough of it.
typedef struct eddy_reporter {
    eddy_progress_sink *sink; // May be NULL.
    void *user;
    eddy_progress told;
} eddy_reporter;

void eddy_reporter_update(eddy_reporter *reporter, eddy_progress now);
void eddy_reporter_finish(eddy_reporter *reporter, eddy_progress now);
