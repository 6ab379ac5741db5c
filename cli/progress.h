// The progress bar, on standard error if that is a terminal. It appears only once work has taken
// half a second, and leaves no trace. All but eddy_cli_progress_erase() are for the main thread.
#pragma once

#include "eddy/eddy.h"

// Without this there is never a bar.
void eddy_cli_progress_allow(void);

// Starts a stage, whose share is not known yet. `label` must last until the next.
void eddy_cli_progress_start(const char *label);

// The share that is done, from 0 to 1.
void eddy_cli_progress_set(double share);
void eddy_cli_progress_sink(void *user, const eddy_progress *progress);

// Redraws the bar if that is due. It is quick otherwise.
void eddy_cli_progress_tick(void);

void eddy_cli_progress_end(void);

// Ends the stage unless standard output is a file: what is written there next may reach the same
// terminal, if only through a pager.
void eddy_cli_progress_yield(void);

// Takes the bar off the screen. It is safe in a signal handler.
void eddy_cli_progress_erase(void);
