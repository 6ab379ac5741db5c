/// For engines that plan a scan in one process and run its parts in others. statistics.h divides
/// the rows; this names the files, and tells whether they are still the same.
#ifndef EDDY_PLANNING_H
#define EDDY_PLANNING_H

#include "eddy/paths.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Takes one path, which is lent for the call. Returning false stops the listing with
/// EDDY_ECANCELED.
typedef bool eddy_path_sink(void *user, const char *path);

/// Gives `sink` the path of each file that eddy_file_open_paths() would consider for `path`, in
/// the same order, and fails as that does where a glob or a folder has none. It opens no file, so
/// it applies no filter, and a plain path is given back whether or not its file exists.
EDDY_API EDDY_NODISCARD eddy_status eddy_path_list_files(eddy_context *context, const char *path,
                                                         const eddy_paths_options *options,
                                                         eddy_path_sink *sink, void *user,
                                                         eddy_error *err);

/// A hash of the file as it was opened, or of each file of a table in turn. Processes that run
/// one release and open a file in the same way get the same number, until the file changes.
///
/// It covers the size and the last 64 KiB. For a file with checksums those stand for all of its
/// contents, so a copy is the same file. For any other it also covers the time of modification, or
/// the ETag; a host's source has neither.
EDDY_API uint64_t eddy_file_fingerprint(const eddy_file *file);

#ifdef __cplusplus
}
#endif
#endif
