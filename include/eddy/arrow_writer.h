/// Writing Vortex files from Arrow data, so that scans give the Arrow schema back as it went in.
///
/// Types that Vortex lacks are stored as ones that it has: fixed-size binary as binary, durations
/// and intervals as integers or binary, and others' extension types as their storage.
#ifndef EDDY_ARROW_WRITER_H
#define EDDY_ARROW_WRITER_H

#include "eddy/arrow_abi.h"
#include "eddy/writer.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Writes one file. Use it from one thread at a time.
typedef struct eddy_arrow_writer eddy_arrow_writer;

/// As eddy_writer_open(). A struct is a table, whose fields are the columns and whose rows are
/// never null; any other type is one column. `schema` stays the caller's. The options may have any
/// number of metadata entries, with any distinct keys of UTF-8.
EDDY_API EDDY_NODISCARD eddy_status eddy_arrow_writer_create(
    eddy_arrow_writer **out, eddy_context *context, const char *path,
    const struct ArrowSchema *schema, const eddy_writer_options *options, eddy_error *err);

/// The same, giving the file's bytes to `sink`.
EDDY_API EDDY_NODISCARD eddy_status eddy_arrow_writer_new(
    eddy_arrow_writer **out, eddy_context *context, eddy_byte_sink *sink, void *user,
    const struct ArrowSchema *schema, const eddy_writer_options *options, eddy_error *err);

/// As eddy_writer_append(). `batch` is moved from, on failure too, and may be released on another
/// thread. Its `schema` is NULL if that is the writer's, and may otherwise differ from it in
/// layout, as a large string does from a string.
EDDY_API EDDY_NODISCARD eddy_status eddy_arrow_writer_append(eddy_arrow_writer *writer,
                                                             const struct ArrowSchema *schema,
                                                             struct ArrowArray *batch,
                                                             eddy_error *err);

/// Appends all that is left of `stream`, which stays the caller's.
EDDY_API EDDY_NODISCARD eddy_status eddy_arrow_writer_append_stream(eddy_arrow_writer *writer,
                                                                    struct ArrowArrayStream *stream,
                                                                    eddy_error *err);

/// As eddy_writer_finish(). It fails if any append did, unless with EDDY_ETYPE.
EDDY_API EDDY_NODISCARD eddy_status eddy_arrow_writer_finish(eddy_arrow_writer *writer,
                                                             eddy_error *err);

/// Lends the writer underneath, for its counts and statistics.
EDDY_API const eddy_writer *eddy_arrow_writer_base(const eddy_arrow_writer *writer);

/// The dtype that the file stores.
EDDY_API const eddy_dtype *eddy_arrow_writer_dtype(const eddy_arrow_writer *writer);

/// Abandons a file that is not finished, and leaves whatever was at its path intact.
EDDY_API void eddy_arrow_writer_release(eddy_arrow_writer *writer);

/// Writes a whole stream, which stays the caller's, as the file at `path`.
EDDY_API EDDY_NODISCARD eddy_status eddy_write_stream(eddy_context *context, const char *path,
                                                      struct ArrowArrayStream *stream,
                                                      const eddy_writer_options *options,
                                                      eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
