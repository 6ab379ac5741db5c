// Ending on Ctrl-C, SIGTERM or SIGHUP: at once, unless there is a file to clean up first. Either
// way the process dies of the signal, so that a shell's loop stops too.
#pragma once

#include <stdbool.h>

// A signal that the parent ignores, as under nohup, stays ignored.
void eddy_cli_catch_signals(void);

// From now on a signal only asks the work to stop. A second one, or two seconds, still end it.
void eddy_cli_hold_signals(void);
bool eddy_cli_is_interrupted(void);

// Ends the process if a signal came while they were held.
void eddy_cli_release_signals(void);
