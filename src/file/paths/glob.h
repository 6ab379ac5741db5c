// Matching paths against a glob, a name at a time. It does not depend on the locale.
#pragma once

#include "base/status.h"
#include "eddy/dtype.h"

enum {
    EDDY_GLOB_MAX_NAMES = 62
};

// The names of a pattern, between its slashes. They point into its text.
typedef struct eddy_glob {
    eddy_bytes names[EDDY_GLOB_MAX_NAMES];
    size_t count;
} eddy_glob;

// Bit i says that the path so far matches the first i names. It is 0 once nothing can match.
typedef uint64_t eddy_glob_state;

// The size of the leading folders of `pattern` that have no wildcard, with their last slash; or
// SIZE_MAX if it has no wildcard at all.
size_t eddy_glob_fixed_size(const char *pattern);

eddy_status eddy_glob_parse(eddy_glob *out, const char *pattern, eddy_error *err);
eddy_glob_state eddy_glob_start(const eddy_glob *glob);

// Goes down by one name. Below a folder that matches, all that is not hidden is a member.
eddy_glob_state eddy_glob_step(const eddy_glob *glob, eddy_glob_state state, eddy_bytes name);

// Whether the pattern spells out the path's last name, and whether it names a folder above it.
bool eddy_glob_is_match(const eddy_glob *glob, eddy_glob_state state);
bool eddy_glob_is_member(const eddy_glob *glob, eddy_glob_state state);
