// The `eddy` command as a function.
#pragma once

#include "eddy/eddy.h"

// What a hook is to read or write.
typedef struct eddy_cli_task {
    const char *format; // "parquet", "arrow" (the IPC file) or "arrows" (the IPC stream).
    unsigned threads;
    size_t memory_limit; // 0 if there is none.
    bool compact;
    bool is_for_text; // What is read will be printed, so its exact Arrow types do not matter.
} eddy_cli_task;

// Parquet and Arrow IPC, from a program that carries the command and has a library for them.
typedef struct eddy_cli_hooks {
    // Opens the regular file at `path`. `*row_count` may stay 0.
    eddy_status (*read)(struct ArrowArrayStream *out, uint64_t *row_count, const char *path,
                        const eddy_cli_task *task, eddy_error *err);
    // Gives `sink` the bytes of a file with all of `rows`, which it may move from but must not use
    // after it returns.
    eddy_status (*write)(struct ArrowArrayStream *rows, eddy_byte_sink *sink, void *user,
                         const eddy_cli_task *task, eddy_error *err);
} eddy_cli_hooks;

// Takes the arguments of main(), which it may reorder, and returns the exit status. `hooks` may be
// NULL. It takes over the process: it sets signal handlers, and a signal ends the process.
int eddy_cli_main(int argc, char **argv, const eddy_cli_hooks *hooks);
