/// What a file's metadata says about its rows, for table formats and engines that plan their own
/// work. Nothing here reads a data segment.
#ifndef EDDY_STATISTICS_H
#define EDDY_STATISTICS_H

#include "eddy/scan.h"

#ifdef __cplusplus
extern "C" {
#endif

/// What is known of one column. Zeroed, it says that nothing is.
typedef struct eddy_statistics {
    /// Bounds of the values that are neither null nor NaN, in the column's dtype. A bound is NULL
    /// if it is not known, and a null scalar if there is known to be no such value.
    eddy_scalar *min;
    eddy_scalar *max;
    uint64_t null_count;
    uint64_t nan_count; ///< 0 unless the column holds floats.
    /// Whether some row has that value. Otherwise it is only a bound, such as a string cut short.
    bool is_min_exact;
    bool is_max_exact;
    bool has_null_count;
    bool has_nan_count;
    uint64_t reserved[6]; ///< Room for later releases, since the caller allocates this struct.
} eddy_statistics;

/// Releases the bounds, and zeroes the struct.
EDDY_API void eddy_statistics_release(eddy_statistics *statistics);

/// The statistics of a column, or of a field within one, over all of a file or table. `path` holds
/// `depth` indices: the column's in eddy_file_dtype(), and then a field's in each struct below.
/// Zone maps are read for whatever the footer leaves unknown, and for fields. Fails with
/// EDDY_EINDEX on a path that leads nowhere. The caller releases `*out`.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_statistics(eddy_statistics *out,
                                                         const eddy_file *file, const size_t *path,
                                                         size_t depth, eddy_error *err);

/// Gives false if statistics show that no row passes both `where`, which is SQL text, and `filter`.
/// Either may be NULL. True only means that a scan is needed to tell. Fails as eddy_scan_new()
/// does.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_can_match(bool *out, const eddy_file *file,
                                                        const char *where, const eddy_expr *filter,
                                                        eddy_error *err);

typedef struct eddy_split_options {
    size_t struct_size;
    /// About how many rows a split should have: from half to twice this, where the file and the
    /// filter leave that many together. The default is 2^20.
    uint64_t rows;
    /// As in a scan. Rows that statistics rule out are in no split.
    const char *where;
    const eddy_expr *filter;
} eddy_split_options;

/// Takes one split. Returning false stops the listing with EDDY_ECANCELED.
typedef bool eddy_split_sink(void *user, eddy_row_range rows);

/// Divides the rows into ranges that can be scanned apart, through a scan's `rows`, and gives them
/// to `sink` in order. None is empty or spans two files, and each ends where the file's chunks do
/// if its size allows, so that few segments are read twice. Fails as eddy_scan_new() does.
EDDY_API EDDY_NODISCARD eddy_status eddy_file_splits(const eddy_file *file,
                                                     const eddy_split_options *options,
                                                     eddy_split_sink *sink, void *user,
                                                     eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
