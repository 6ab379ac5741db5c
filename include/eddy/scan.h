/// Scans: the rows of a file, filtered and projected, as a stream of batches.
#ifndef EDDY_SCAN_H
#define EDDY_SCAN_H

#include "eddy/arrow_abi.h"
#include "eddy/cancel.h"
#include "eddy/expr.h"
#include "eddy/file.h"

#ifdef __cplusplus
extern "C" {
#endif

/// One pass over a file. Use it from one thread at a time.
typedef struct eddy_scan eddy_scan;

/// Rows `start` up to, but not including, `stop`.
typedef struct eddy_row_range {
    uint64_t start;
    uint64_t stop;
} eddy_row_range;

/// A column of a scan's result.
typedef struct eddy_named_expr {
    eddy_bytes name;
    const eddy_expr *expr;
} eddy_named_expr;

/// Nothing that these point to, but for `progress_user`, is needed once eddy_scan_new() returns.
typedef struct eddy_scan_options {
    size_t struct_size;
    /// SQL text: columns, `*` and expressions with `AS`, or else aggregates. The default is `*`.
    const char *select;
    /// With `has_outputs`, more items for the select list, after those of `select`, which then has
    /// no default. An empty list gives batches that have rows and no columns.
    const eddy_named_expr *outputs;
    size_t output_count;
    bool has_outputs;
    /// SQL text: keeps the rows where it is true.
    const char *where;
    /// The same as an expression. A row must pass both.
    const eddy_expr *filter;
    /// With `has_rows`, the rows to read, in the order wanted, repeats included; an empty list
    /// gives none. The default is all of them, in file order.
    const eddy_row_range *rows;
    size_t row_range_count;
    bool has_rows;
    /// Rows to leave out, in any order.
    const uint64_t *deleted_rows;
    size_t deleted_row_count;
    /// If set, `select` and the filters can use a u64 column of this name, which holds each row's
    /// position in the file. `*` includes it, last.
    const char *row_index_name;
    /// With `has_limit`, the most rows to return. `select` is not computed for later rows, but the
    /// filter may be.
    uint64_t limit;
    bool has_limit;
    /// Ignores statistics, and reads every zone. The rows are the same, but a part of the filter
    /// that statistics would have spared may now fail.
    bool no_pruning;
    /// Gives each selected column that the file stores under a dictionary as an Arrow dictionary.
    bool keep_dictionaries;
    /// Does not compare segments with their checksums. By default, in a file that has them, each
    /// segment that is read whole is checked, and one that differs gives EDDY_ECORRUPT.
    bool no_checksums;
    /// How many threads work, the caller's included. The default starts none.
    unsigned threads;
    eddy_strings strings; ///< The form of text and binary columns.
    /// Once it is set, the scan fails with EDDY_ECANCELED.
    const eddy_cancel *cancel;
    /// Told how many of the rows asked for have been dealt with, and of the bytes read for them.
    eddy_progress_sink *progress;
    void *progress_user;
} eddy_scan_options;

/// Checks and compiles the query; no data is read yet. Fails with EDDY_EINVAL or EDDY_ETYPE on a
/// mistake in it, and with EDDY_EINDEX on a row past the end.
EDDY_API EDDY_NODISCARD eddy_status eddy_scan_new(eddy_scan **out, const eddy_file *file,
                                                  const eddy_scan_options *options,
                                                  eddy_error *err);

/// Stops the scan's threads. Batches stay valid.
EDDY_API void eddy_scan_release(eddy_scan *scan);

/// The dtype of every batch: a non-nullable struct.
EDDY_API const eddy_dtype *eddy_scan_dtype(const eddy_scan *scan);

/// The Arrow schema of every batch, in which a bare column has the field that it was written from
/// if the file records that. The caller releases `*out`.
EDDY_API EDDY_NODISCARD eddy_status eddy_scan_schema(struct ArrowSchema *out, const eddy_scan *scan,
                                                     eddy_error *err);

/// The next batch, or NULL at the end. It is computed and not empty, and eddy_array_child() lends
/// its columns. Fails as eddy_array_compute() does, and with EDDY_EIO. After a failure every call
/// fails in the same way.
EDDY_API EDDY_NODISCARD eddy_status eddy_scan_next(eddy_array **out, eddy_scan *scan,
                                                   eddy_error *err);

/// The same as Arrow data, which the caller releases. At the end, `out->release` is NULL.
EDDY_API EDDY_NODISCARD eddy_status eddy_scan_next_arrow(struct ArrowArray *out, eddy_scan *scan,
                                                         eddy_error *err);

/// Turns `scan` into an Arrow stream, which releases it. It cannot fail.
EDDY_API void eddy_scan_into_stream(struct ArrowArrayStream *out, eddy_scan *scan);

/// The work behind the batches returned so far.
EDDY_API uint64_t eddy_scan_counter(const eddy_scan *scan, eddy_counter counter);

/// Describes what was pushed down and, for the batches returned so far, what was skipped. The
/// buffer is used as by eddy_dtype_format().
EDDY_API size_t eddy_scan_explain(char *out, size_t capacity, const eddy_scan *scan);

#ifdef __cplusplus
}
#endif
#endif
