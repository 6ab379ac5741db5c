// Standard output and standard error.
#pragma once

#include "command.h"
#include "display.h"

// Writes to standard output. Returns 0, or else an errno value.
int eddy_cli_write(eddy_bytes text);

// Writes all of `text`, and gives 0 or an errno value.
int eddy_cli_write_to(int descriptor, eddy_bytes text);

// Writes `text` to standard output, frees it, and returns an exit status.
int eddy_cli_print(eddy_cli_text *text);

// Writes `text` to standard output, and gives 0 or an errno value.
int eddy_cli_flush(const eddy_cli_text *text);

// The exit status after a write to standard output gave `code`, which it reports if need be. A
// reader that has gone away, as `head` does, is no failure.
int eddy_cli_after_write(int code);

// Prints a line or more to standard error, with other control characters escaped.
void eddy_cli_note(const char *text);

// Reports a failure, and returns `exit_status`.
__attribute__((format(printf, 2, 3))) int eddy_cli_fail(int exit_status, const char *format, ...);

// Fills in `err`, and returns `status`.
__attribute__((format(printf, 3, 4))) eddy_status
eddy_cli_error(eddy_error *err, eddy_status status, const char *format, ...);

// The width of the terminal that a descriptor is, or 0 if it is not one.
size_t eddy_cli_width_of(int descriptor);

// The width of the terminal that standard output is, or 0 if it is not one.
size_t eddy_cli_terminal_width(void);
bool eddy_cli_wants_color(void);
