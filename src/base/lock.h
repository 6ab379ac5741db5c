// A spin lock, for sections of a few instructions. Zeroed memory is an open lock.
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct eddy_lock {
    atomic_bool is_held;
} eddy_lock;

static inline void eddy_spin_pause(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

static inline void eddy_lock_acquire(eddy_lock *lock) {
    for (unsigned tries = 0; atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
         tries++) {
        if (tries < 64)
            eddy_spin_pause();
        else
            sched_yield(); // The holder may have lost its CPU.
    }
}

static inline void eddy_lock_release(eddy_lock *lock) {
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
}
