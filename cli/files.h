// Opening the files that a command names.
#pragma once

#include "command.h"

// Opens one file, or several as one table. Returns an exit status.
int eddy_cli_open_files(eddy_file **out, eddy_context *context, char *const *paths, size_t count);
