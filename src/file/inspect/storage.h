// The tree of layouts and encodings that holds a column, summed over its chunks.
#pragma once

#include "eddy/inspect.h"
#include "file/file.h"

// Whether a failure is the machine's, and says nothing about the file's contents.
static inline bool eddy_status_is_external(eddy_status status) {
    return status == EDDY_ENOMEM || status == EDDY_EIO || status == EDDY_ECANCELED;
}

// Gives a nameless node above the tree, which lives in `arena`. It walks the stored tables and not
// parsed arrays, so that it can show what is not known. Damage cuts a branch short, and is
// described in `*problem` unless that holds a failure already.
eddy_status eddy_storage_describe(const eddy_storage_node **out, eddy_error *problem,
                                  const eddy_file *file, size_t column, eddy_arena *arena,
                                  eddy_error *err);
