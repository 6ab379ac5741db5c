/// A file that appears whole or not at all, for text and other bytes. A Vortex writer that is given
/// a path does the same by itself.
#ifndef EDDY_OUTPUT_FILE_H
#define EDDY_OUTPUT_FILE_H

#include "eddy/bytes.h"
#include "eddy/context.h"
#include "eddy/storage.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Use it from one thread at a time.
typedef struct eddy_output_file eddy_output_file;

typedef struct eddy_output_file_options {
    size_t struct_size;
    bool no_sync;                        ///< Does not wait for the file to reach the disk.
    const eddy_storage_options *storage; ///< For a path that is a URL.
} eddy_output_file_options;

/// `path` changes only when eddy_output_file_finish() succeeds. A file that is there passes on its
/// permissions, and a symbolic link is followed. A pipe, a device, or a descriptor such as
/// /dev/stderr is written to directly. `path` may be a URL: see storage.h.
EDDY_API EDDY_NODISCARD eddy_status eddy_output_file_open(eddy_output_file **out,
                                                          eddy_context *context, const char *path,
                                                          const eddy_output_file_options *options,
                                                          eddy_error *err);

/// Appends `bytes`, without buffering. This and the next function fail with EDDY_EIO; after that,
/// or once the file is finished, with EDDY_EINVAL.
EDDY_API EDDY_NODISCARD eddy_status eddy_output_file_write(eddy_output_file *file, eddy_bytes bytes,
                                                           eddy_error *err);

/// Puts the file in its place.
EDDY_API EDDY_NODISCARD eddy_status eddy_output_file_finish(eddy_output_file *file,
                                                            eddy_error *err);

/// Abandons a file that is not finished, and leaves whatever was at its path intact.
EDDY_API void eddy_output_file_release(eddy_output_file *file);

#ifdef __cplusplus
}
#endif
#endif
