// Paths as they may be shown. A URL can hold credentials.
#pragma once

#include <limits.h>

#include "eddy/storage.h"

typedef struct eddy_cli_name {
    char text[PATH_MAX];
} eddy_cli_name;

static inline eddy_cli_name eddy_cli_name_of(const char *path) {
    eddy_cli_name name;
    eddy_path_redact(name.text, sizeof name.text, path);
    return name;
}
