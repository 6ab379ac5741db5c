// Writing rows in any format, to standard output or to a file that appears whole or not at all.
#pragma once

#include "formats.h"
#include "rows.h"

typedef struct eddy_cli_output {
    const char *path; // NULL for standard output.
    eddy_cli_format format;
    bool can_abandon; // It is a regular file, so nobody sees what is written before the end.
    eddy_text_writer_options text;
    bool is_closed; // Its reader went away before the end, which is no failure.
} eddy_cli_output;

// The format comes from `format_flag`, or else from the path's ending; standard output has `usual`.
// Returns an exit status, as do all here.
int eddy_cli_choose_output(eddy_cli_output *out, const eddy_cli_job *job, const char *path,
                           eddy_cli_flag_id format_flag, eddy_cli_format usual);

// Reads the flags for writing CSV, and if `takes_shared` also those that could be for reading it.
int eddy_cli_get_text_options(eddy_cli_output *output, const eddy_cli_job *job, bool takes_shared);

// How a scan should give strings to this output.
eddy_strings eddy_cli_best_strings(const eddy_cli_output *output);

// Writes all the rows, and starts over if their provisional types do not hold. `label` is for the
// progress bar.
int eddy_cli_write_rows(eddy_cli_output *output, const eddy_cli_job *job, eddy_cli_rows *rows,
                        const char *label);
