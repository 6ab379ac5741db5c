/// Writing Vortex files, a batch at a time.
///
/// Open a writer with a dtype to append arrays, or with an Arrow schema to append Arrow batches.
/// Scans then give that schema back as it went in. Then finish the writer, and release it.
///
/// The bytes of a file depend only on its dtype, its values and the options other than `threads`
/// and `no_sync`: not on how the rows were divided into batches or encoded, nor on the CPU.
#ifndef EDDY_WRITER_H
#define EDDY_WRITER_H

#include "eddy/arrow_abi.h"
#include "eddy/cancel.h"
#include "eddy/statistics.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Writes one file. Use it from one thread at a time.
typedef struct eddy_writer eddy_writer;

/// An entry of user metadata. A key is UTF-8, and a value is any bytes.
typedef struct eddy_key_value {
    eddy_bytes key;
    eddy_bytes value;
} eddy_key_value;

/// Asks for a column to be stored in an encoding that the writer's context has registered.
typedef struct eddy_column_encoding {
    const char *column;   ///< Such as "a", or "a.b" for a field; "" for rows that are no struct.
    const char *encoding; ///< Its id.
} eddy_column_encoding;

/// Nothing that these point to is needed once the writer has been made.
typedef struct eddy_writer_options {
    size_t struct_size;
    /// Also uses pco and zstd, for a smaller file that is slower to write and to read.
    bool compact;
    /// Does not wait for a file to reach the disk. It still replaces the old one all at once.
    bool no_sync;
    /// Leaves out the checksums of the segments and the footer.
    bool no_checksums;
    /// How many threads work, the caller's included. The default starts none.
    unsigned threads;
    /// The oldest release of Vortex that must read the file, from "0.36" on. The default is the
    /// current core edition, which is "0.86".
    const char *oldest_reader;
    /// The rows in each chunk of a column, unless the memory limit allows only fewer. Multiples of
    /// 1,024 are read fastest. By default each column has chunks of 1 to 2 MiB before compression.
    uint64_t chunk_rows;
    /// The rows that each entry of a zone map describes. The default is 8,192.
    uint64_t zone_rows;
    /// Most bytes that the writer holds, beyond the caller's batches, the footer and any single
    /// value that is larger. It is at least 1 MiB, though text needs some 20 MiB whatever it is.
    /// The default is 256 MiB.
    size_t memory_limit;
    /// Kept in the file, for eddy_file_metadata(). Keys are distinct. Vortex itself sees the first
    /// 12 whose keys have 1 to 64 bytes and do not start with "eddy.".
    const eddy_key_value *metadata;
    size_t metadata_count;

    // These give columns that only a context with the same encodings can read: see encoding.h.

    /// Each chunk of such a column goes to the encoding's `encode`, on any of the threads. Eddy
    /// compresses those that it declines.
    const eddy_column_encoding *column_encodings;
    size_t column_encoding_count;
    /// A batch's column that is itself in an encoding of the writer's context is stored as it is,
    /// as one chunk, whatever its size. The file then does depend on the batches.
    bool keep_registered_encodings;

    /// Once it is set, appending and finishing fail with EDDY_ECANCELED.
    const eddy_cancel *cancel;
    /// Told of the rows taken in and the bytes written. `progress_user` must outlive the writer.
    eddy_progress_sink *progress;
    void *progress_user;

    const eddy_storage_options *storage; ///< For a path that is a URL.
} eddy_writer_options;

/// Starts a file of rows of `dtype`, which is usually a non-nullable struct of columns. `path`
/// changes only when eddy_writer_finish() succeeds. Fails with EDDY_EINVAL on a bad option, with
/// EDDY_EUNSUPPORTED, naming the column, on a dtype that cannot be stored for the oldest reader,
/// and with EDDY_EIO.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_open(eddy_writer **out, eddy_context *context,
                                                     const char *path, const eddy_dtype *dtype,
                                                     const eddy_writer_options *options,
                                                     eddy_error *err);

/// The same, giving the file's bytes to `sink` while it is appended to and finished.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_open_sink(eddy_writer **out, eddy_context *context,
                                                          eddy_byte_sink *sink, void *user,
                                                          const eddy_dtype *dtype,
                                                          const eddy_writer_options *options,
                                                          eddy_error *err);

/// As eddy_writer_open(). A struct is a table, whose fields are the columns and whose rows are
/// never null; any other type is one column. `schema` stays the caller's.
///
/// Types that Vortex lacks are stored as ones that it has: fixed-size binary as binary, durations
/// and intervals as integers or binary, and others' extension types as their storage.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_open_arrow(eddy_writer **out, eddy_context *context,
                                                           const char *path,
                                                           const struct ArrowSchema *schema,
                                                           const eddy_writer_options *options,
                                                           eddy_error *err);

/// The same, giving the file's bytes to `sink`.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_open_arrow_sink(
    eddy_writer **out, eddy_context *context, eddy_byte_sink *sink, void *user,
    const struct ArrowSchema *schema, const eddy_writer_options *options, eddy_error *err);

/// Adds the rows of `batch`, which may be plain, compressed or lazy. It has the writer's dtype, but
/// a column may be non-nullable where the writer's is nullable; any other fails with EDDY_ETYPE and
/// changes nothing, as any does for a writer with an Arrow schema. After any other failure the
/// writer can only be released.
///
/// With several threads, work on `batch` goes on after the call returns. The writer then retains
/// it for a while, and a failure to compute it may be reported by a later call.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_append(eddy_writer *writer, const eddy_array *batch,
                                                       eddy_error *err);

/// The same, only for a writer with an Arrow schema. `batch` is moved from, on failure too, and may
/// be released on another thread. Its `schema` is NULL if that is the writer's, and may otherwise
/// differ from it in layout, as a large string does from a string. Text that is not UTF-8 fails.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_append_arrow(eddy_writer *writer,
                                                             const struct ArrowSchema *schema,
                                                             struct ArrowArray *batch,
                                                             eddy_error *err);

/// Does that with all that is left of `stream`, which stays the caller's.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_append_stream(eddy_writer *writer,
                                                              struct ArrowArrayStream *stream,
                                                              eddy_error *err);

/// Writes the remaining rows and the footer, and puts the file in its place. Fails as appending
/// does, and with EDDY_EINVAL if the writer has failed or finished before.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_finish(eddy_writer *writer, eddy_error *err);

/// Lends the dtype that the file stores.
EDDY_API const eddy_dtype *eddy_writer_dtype(const eddy_writer *writer);

/// The rows appended so far.
EDDY_API uint64_t eddy_writer_row_count(const eddy_writer *writer);

/// The bytes written so far, which leave out rows that still wait to fill a chunk or to be
/// compressed. After eddy_writer_finish() it is the size of the file.
EDDY_API uint64_t eddy_writer_byte_count(const eddy_writer *writer);

/// The statistics of a column, or of a field within one, with `path` and `depth` as in
/// eddy_file_statistics(). A field counts as null where a struct above it is. Fails with
/// EDDY_EINVAL unless the file is finished, and with EDDY_EINDEX on a path that leads nowhere. The
/// caller releases `*out`.
EDDY_API EDDY_NODISCARD eddy_status eddy_writer_statistics(eddy_statistics *out,
                                                           const eddy_writer *writer,
                                                           const size_t *path, size_t depth,
                                                           eddy_error *err);

/// Abandons a file that is not finished, and leaves whatever was at its path intact.
EDDY_API void eddy_writer_release(eddy_writer *writer);

/// Writes a whole stream, which stays the caller's, as the file at `path`:
/// eddy_writer_open_arrow(), eddy_writer_append_stream() and eddy_writer_finish() in one call.
EDDY_API EDDY_NODISCARD eddy_status eddy_write_stream(eddy_context *context, const char *path,
                                                      struct ArrowArrayStream *stream,
                                                      const eddy_writer_options *options,
                                                      eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
