// Opening the Vortex files that a command names. Each function returns an exit status.
#pragma once

#include "input.h"

// Whether a path is a folder or a glob, even an empty one. On S3 that takes a listing.
bool eddy_cli_names_many(const eddy_cli_job *job, const char *path);

// Opens an input that must be Vortex.
int eddy_cli_open_input(eddy_file **out, const eddy_cli_job *job, eddy_cli_input *input);

// Opens one file, a pipe, or standard input.
int eddy_cli_open_file(eddy_file **out, const eddy_cli_job *job, const char *path);

// Opens that, or any number of files, globs and folders as one table.
int eddy_cli_open_table(eddy_file **out, const eddy_cli_job *job, char *const *paths, size_t count,
                        const eddy_paths_options *options);
