#include "signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "progress.h"

enum {
    GRACE_SECONDS = 2
};

static atomic_bool are_held;
static atomic_int caught;

static void set_handler(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_NODEFER};
    (void)sigaction(number, &action, NULL);
}

static void die_of(int number) {
    eddy_cli_progress_erase();
    set_handler(number, SIG_DFL);
    (void)raise(number);
    _exit(128 + number); // The first process of a container does not get default actions.
}

static void on_alarm(int number) {
    (void)number;
    die_of(caught);
}

static void on_signal(int number) {
    if (atomic_exchange(&caught, number) != 0 || !are_held)
        die_of(number);
    set_handler(SIGALRM, on_alarm);
    alarm(GRACE_SECONDS);
}

void eddy_cli_catch_signals(void) {
    static const int NUMBERS[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof NUMBERS / sizeof *NUMBERS; i++) {
        struct sigaction old;
        if (sigaction(NUMBERS[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            set_handler(NUMBERS[i], on_signal);
    }
    // These become errors of the write that causes them.
    set_handler(SIGPIPE, SIG_IGN);
    set_handler(SIGXFSZ, SIG_IGN);
}

void eddy_cli_hold_signals(void) {
    are_held = true;
}

bool eddy_cli_is_interrupted(void) {
    return caught != 0;
}

void eddy_cli_release_signals(void) {
    are_held = false;
    if (caught != 0)
        die_of(caught);
}
