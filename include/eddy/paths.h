/// Tables of many files: globs, folders, and Hive partition folders as columns.
#ifndef EDDY_PATHS_H
#define EDDY_PATHS_H

#include "eddy/expr.h"
#include "eddy/file.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Takes the entries of a folder from the host.
typedef struct eddy_listing eddy_listing;

/// `name` is relative to the folder, and is copied. It may have slashes, so an object store can
/// give all the keys under a prefix at once.
EDDY_API EDDY_NODISCARD eddy_status eddy_listing_add(eddy_listing *listing, const char *name,
                                                     bool is_folder, eddy_error *err);

/// Nothing that these point to is needed once the table is open.
typedef struct eddy_paths_options {
    size_t struct_size;
    const eddy_file_options *file_options;
    /// Folders such as `year=2024` give no columns.
    bool no_partitions;

    /// A filter that every scan of the table will apply, as SQL text, an expression or both. Files
    /// that their partition values rule out are then not opened, unless that leaves none. They are
    /// no part of the table: they have no row numbers, and add no stored columns. The filter is
    /// computed now, so it must not hold a bound (bound.h).
    const char *where;
    const eddy_expr *filter;
    /// If set, gets the number of files that the filter left out.
    size_t *skipped_count;

    // The host's file system, in place of the local one. `err` is never NULL.

    /// Adds the entries of `folder`, which is "" or ends with a slash, in any order. What is not a
    /// folder, or does not exist, has none.
    eddy_status (*list)(void *user, const char *folder, eddy_listing *listing, eddy_error *err);
    /// Opens one file. Given without `list`, it makes each path name exactly one file.
    eddy_status (*open)(eddy_file **out, void *user, const char *path, eddy_error *err);
    void *user;
} eddy_paths_options;

/// Opens all the files that `paths` name as one table, as eddy_file_concatenate() does. The files
/// of each path come in the byte order of their names.
///
/// - A glob has `*`, `?` or `[a-z]` within a name, or `**` for any number of folders. A local file
///   or S3 object that has exactly that path is taken as it is.
/// - A folder, named or matched, stands for the files at any depth below it: those that end with
///   ".vortex" or ".vx", in any case, or all of them if none does.
/// - In an s3:// URL, the keys under a prefix that ends with a slash are a folder. An http:// or
///   https:// URL is always one file.
/// - Folders and wildcards pass over names that start with a dot. Folders and a name of only `*`
///   also pass over those that start with an underscore and have no "=", such as `_SUCCESS`.
/// - Each folder in a file's path with a name such as `city=S%C3%A3o` gives a column, after the
///   stored ones. It is null for `__HIVE_DEFAULT_PARTITION__`, and where the folder is missing. Its
///   type is i64, bool, date or timestamp if all values are spelled as those print, or else text.
/// - A stored column with such a name, in any case, gives its name, place and type instead. If its
///   statistics contradict the folder, the call fails with EDDY_ETYPE.
///
/// A path without any file fails with EDDY_EIO, and ENOENT.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_open_paths(eddy_file **out, eddy_context *context,
                                                         const char *const *paths, size_t count,
                                                         const eddy_paths_options *options,
                                                         eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
