// From a glob or a folder to the paths of its files.
#pragma once

#include "base/arena.h"
#include "eddy/paths.h"

typedef EDDY_LIST(const char *) eddy_path_list;

// Appends at least one path. They live as long as both `arena` and `path`.
eddy_status eddy_path_expand(eddy_path_list *into, eddy_arena *arena, const char *path,
                             const eddy_paths_options *options, eddy_error *err);
