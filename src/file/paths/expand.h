// From a glob or a folder to the paths of its files.
#pragma once

#include "base/arena.h"
#include "eddy/paths.h"

typedef EDDY_LIST(const char *) eddy_path_list;

// Appends at least one path. They live as long as both `arena` and `path`.
eddy_status eddy_path_expand(eddy_path_list *into, eddy_arena *arena, const char *path,
                             const eddy_paths_options *options, eddy_error *err);

// Whether a path is in S3 and is named like one Vortex file, though it could be a folder.
bool eddy_path_seems_s3_file(const char *path);
