// A file to read from, in any format. A stream or a URL is copied first.
#pragma once

#include "command.h"
#include "formats.h"
#include "names.h"

typedef struct eddy_cli_input {
    const char *name;  // For messages.
    eddy_cli_name url; // What `name` points to, if the input is one.
    int descriptor;    // Of a regular file, or -1.
    bool is_named;     // Opening `name` gives that file.
    bool is_many;      // It is a glob or a folder, and has not been opened.
    uint64_t size;
    eddy_cli_format format;
} eddy_cli_input;

// Whether a path stands for standard input.
bool eddy_cli_is_standard_input(const char *path);

// Finds the format unless it is `given`. Returns an exit status; `*out` is to be closed either way.
int eddy_cli_input_open(eddy_cli_input *out, const eddy_cli_job *job, const char *path,
                        eddy_cli_format given);
void eddy_cli_input_close(eddy_cli_input *input);

// A source that takes over the descriptor.
eddy_host_source eddy_cli_input_source(eddy_cli_input *input);
