/// Vortex files, opened for reading.
#ifndef EDDY_FILE_H
#define EDDY_FILE_H

#include "eddy/array.h"
#include "eddy/storage.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An open file, or several read as one table. Any number of threads may scan it at once.
typedef struct eddy_file eddy_file;

typedef struct eddy_file_options {
    size_t struct_size;
    /// Most bytes kept between scans, of dictionaries, zone maps and the metadata of segments. The
    /// default is 32 MiB. The context has a limit for all of its files together.
    size_t cache_limit;
    /// A small file can claim to hold a great deal. One that needs more than this many bytes for
    /// one batch, plus 256 times its own size, fails with EDDY_ELIMIT; so does one with more list
    /// elements or dictionary values than that in one chunk. The default is 1 GiB.
    uint64_t expansion_limit;
    const eddy_storage_options *storage; ///< For a path that is a URL.
} eddy_file_options;

/// Reads the footer, and no data. Fails with EDDY_EIO, or with EDDY_ECORRUPT or EDDY_EUNSUPPORTED
/// on a file that is damaged or foreign. Once the file's size or time of modification changes,
/// reading it fails with EDDY_EIO. If it is renamed, replaced or deleted, the old rows are read,
/// unless it is beyond the context's `descriptor_limit`: then that fails too.
/// `path` may be a URL: see storage.h.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_open(eddy_file **out, eddy_context *context,
                                                   const char *path,
                                                   const eddy_file_options *options,
                                                   eddy_error *err);

/// The same for a copy of a file's bytes. source.h and paths.h have more ways to open.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_open_memory(eddy_file **out, eddy_context *context,
                                                          eddy_bytes bytes,
                                                          const eddy_file_options *options,
                                                          eddy_error *err);

/// Opens bytes without copying them. They must stay as they are until `release(user)` is called,
/// which is once the file and its scans are released, or on failure. `release` may be NULL. Batches
/// do not point into them.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_open_borrowed(eddy_file **out, eddy_context *context,
                                                            eddy_bytes bytes,
                                                            void (*release)(void *user), void *user,
                                                            const eddy_file_options *options,
                                                            eddy_error *err);

/// One table with the rows of `files` in turn. Columns are matched by name, and are null in a file
/// that lacks them. Fails with EDDY_ETYPE, naming the column and the files, where types conflict.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_concatenate(eddy_file **out, eddy_file *const *files,
                                                          size_t count, eddy_error *err);

EDDY_API eddy_file *eddy_file_retain(const eddy_file *file);
EDDY_API void eddy_file_release(eddy_file *file);

/// The columns, as a non-nullable struct. A file whose root is not a struct has one, "value".
EDDY_API const eddy_dtype *eddy_file_dtype(const eddy_file *file);
EDDY_API uint64_t eddy_file_row_count(const eddy_file *file);

/// The bytes of a file, or of all the files of a table.
EDDY_API uint64_t eddy_file_size(const eddy_file *file);

#ifdef __cplusplus
}
#endif
#endif
