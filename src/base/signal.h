// A mutex and a condition for waits that are mostly short: both spin before they sleep.
#pragma once

#include <pthread.h>

#include "base/context.h"

typedef struct eddy_signal {
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    atomic_size_t changes;
} eddy_signal;

void eddy_signal_init(eddy_signal *out);
void eddy_signal_release(eddy_signal *signal);
void eddy_signal_lock(eddy_signal *signal);
void eddy_signal_unlock(eddy_signal *signal);

// The rest are called, and return, with the lock held.
void eddy_signal_notify(eddy_signal *signal);
void eddy_signal_wait(eddy_signal *signal);

// The same, for a thread that has the host's `should_stop` to ask. It may return early, and fails
// as eddy_poll() does.
eddy_status eddy_signal_wait_polling(eddy_signal *signal, eddy_context *context, eddy_error *err);

// Waits for some tens of microseconds at most, and returns whether there was a notification.
bool eddy_signal_wait_briefly(eddy_signal *signal);
