#include "base/signal.h"

#include <time.h>

#include "base/lock.h"
#include "base/threads.h"
#include "base/watch.h"

enum {
    NANOSECONDS_PER_POLL = 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000
};

void eddy_signal_init(eddy_signal *out) {
    pthread_mutex_init(&out->mutex, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&out->condition, &attributes);
    pthread_condattr_destroy(&attributes);
    atomic_init(&out->changes, 0);
}

void eddy_signal_release(eddy_signal *signal) {
    pthread_cond_destroy(&signal->condition);
    pthread_mutex_destroy(&signal->mutex);
}

void eddy_signal_lock(eddy_signal *signal) {
    for (int tries = 0; tries < 100; tries++) {
        if (pthread_mutex_trylock(&signal->mutex) == 0)
            return;
        eddy_spin_pause();
    }
    pthread_mutex_lock(&signal->mutex);
}

void eddy_signal_unlock(eddy_signal *signal) {
    pthread_mutex_unlock(&signal->mutex);
}

void eddy_signal_notify(eddy_signal *signal) {
    atomic_fetch_add(&signal->changes, 1);
    pthread_cond_broadcast(&signal->condition);
}

bool eddy_signal_wait_briefly(eddy_signal *signal) {
    size_t seen = atomic_load(&signal->changes);
    eddy_signal_unlock(signal);
    eddy_spin_while_equal(&signal->changes, seen);
    eddy_signal_lock(signal);
    return atomic_load(&signal->changes) != seen;
}

void eddy_signal_wait(eddy_signal *signal) {
    if (!eddy_signal_wait_briefly(signal))
        pthread_cond_wait(&signal->condition, &signal->mutex);
}

// A cancel flag needs no polling here: the helpers see it, and end their work with a notification.
eddy_status eddy_signal_wait_polling(eddy_signal *signal, eddy_context *context, eddy_error *err) {
    if (context->should_stop == NULL) {
        eddy_signal_wait(signal);
        return EDDY_OK;
    }
    if (eddy_signal_wait_briefly(signal))
        return EDDY_OK;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += NANOSECONDS_PER_POLL;
    until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
    until.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_cond_timedwait(&signal->condition, &signal->mutex, &until);
    eddy_signal_unlock(signal);
    eddy_status status = eddy_poll(context, err);
    eddy_signal_lock(signal);
    return status;
}
