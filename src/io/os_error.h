// Reporting a failed system call.
#pragma once

#include <string.h>

#include "base/status.h"

// Gives EDDY_EIO, with a message such as "cannot open a.vortex: Permission denied".
static inline eddy_status eddy_fail_os(eddy_error *err, int code, const char *action,
                                       const char *name) {
    char storage[128];
    eddy_error_set(err, EDDY_EIO, "cannot %s %s: %s", action, name,
                   strerror_r(code, storage, sizeof storage));
    if (err != NULL)
        err->os_error = code;
    return EDDY_EIO;
}
