// The inside of a file: one container, or several read as one table.
#pragma once

#include "eddy/file.h"
#include "file/layout.h"

struct eddy_file {
    eddy_refs refs;
    eddy_context *context;
    eddy_arena arena;
    const eddy_dtype *dtype;
    uint64_t expansion_limit;
    bool has_remote;      // Some container is, so scans read ahead.
    bool prefers_batches; // Some container's source does.
    size_t container_count;
    eddy_container **containers;
    uint64_t *starts; // The row at which each container starts, and then the row count.
    size_t *
        *sources; // By container and column: its index there, or SIZE_MAX. NULL if they are equal.
    _Atomic(eddy_array *) *columns;   // Each is made when a scan first uses it.
    struct eddy_fixed_columns *fixed; // By container, or NULL: see concatenate.h.
};

// Takes over `source`, on failure too.
eddy_status eddy_file_from_source(eddy_file **out, eddy_source *source,
                                  const eddy_file_options *options, eddy_error *err);

// Lends a column as an array over segments, for as long as the file lives.
eddy_status eddy_file_column(const eddy_array **out, const eddy_file *file, size_t index,
                             eddy_error *err);

// A fresh allowance for one thread that reads the file.
static inline eddy_allowance eddy_file_allowance(const eddy_file *file) {
    return (eddy_allowance){.limit = file->expansion_limit};
}

// The index of the container that holds a row.
static inline size_t eddy_file_container_at(const eddy_file *file, uint64_t row) {
    return eddy_upper_bound(file->starts, file->container_count, row) - 1;
}

// eddy_source_vouch() for each container that holds some of the rows from `start` up to `stop`.
eddy_status eddy_file_vouch(const eddy_file *file, uint64_t start, uint64_t stop,
                            eddy_status status, eddy_error *err);

// For the files that make one: it has room for `count` containers, and no dtype yet. Its
// columns are set after its containers.
eddy_status eddy_file_new(eddy_file **out, eddy_context *context, size_t count, eddy_error *err);
eddy_status eddy_file_set_columns(eddy_file *file, const eddy_field *fields, size_t count,
                                  eddy_error *err);

// A container's own columns. A root that is not a struct is one column.
size_t eddy_container_column_count(const eddy_container *container);
eddy_field eddy_container_column(const eddy_container *container, size_t index);
