/// Vortex's IPC stream: a dtype and then any number of arrays, which travel compressed.
#ifndef EDDY_IPC_H
#define EDDY_IPC_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/// One pass over a stream. Use it from one thread at a time.
typedef struct eddy_ipc_reader eddy_ipc_reader;

/// Reads the stream's first message, its dtype. `source` is never asked for more than the message
/// at hand, and memory is taken only as bytes arrive, whatever size a message claims.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_reader_new(eddy_ipc_reader **out,
                                                        eddy_context *context,
                                                        eddy_byte_source *source, void *user,
                                                        eddy_error *err);

/// The same over `bytes`, which are not copied and must outlive the reader, though not its
/// arrays.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_reader_new_borrowed(eddy_ipc_reader **out,
                                                                 eddy_context *context,
                                                                 eddy_bytes bytes, eddy_error *err);

/// Arrays stay valid.
EDDY_API void eddy_ipc_reader_release(eddy_ipc_reader *reader);

/// The dtype of every array. It need not be a struct.
EDDY_API const eddy_dtype *eddy_ipc_reader_dtype(const eddy_ipc_reader *reader);

/// The next array, in the encodings that it was sent in, or NULL at the end. Its contents are
/// checked when they are computed. A stream that ends inside a message gives EDDY_ECORRUPT. After a
/// failure every call fails in the same way.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_reader_next(eddy_array **out, eddy_ipc_reader *reader,
                                                         eddy_error *err);

/// Writes one stream. Use it from one thread at a time.
typedef struct eddy_ipc_writer eddy_ipc_writer;

typedef struct eddy_ipc_writer_options {
    size_t struct_size;
    /// The oldest release of Vortex that must read the stream, from "0.36" on. The default is the
    /// current core edition.
    const char *oldest_reader;
    /// Sends the encodings of encoding.h as they are, for a reader that has registered them.
    bool keep_registered_encodings;
} eddy_ipc_writer_options;

/// Writes the stream's first message, its dtype. Fails before any byte is written with EDDY_EINVAL
/// on a bad option, and with EDDY_EUNSUPPORTED on a dtype that the oldest reader lacks.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_writer_new(eddy_ipc_writer **out,
                                                        eddy_context *context, eddy_byte_sink *sink,
                                                        void *user, const eddy_dtype *dtype,
                                                        const eddy_ipc_writer_options *options,
                                                        eddy_error *err);

/// Writes `array` as one message, which the sink has whole when the call returns. It is sent in the
/// encodings that it has, and is not compressed further; parts that are lazy, or that the oldest
/// reader lacks, are computed first. Fails with EDDY_ETYPE unless it has the stream's dtype or its
/// non-nullable form, and with EDDY_ELIMIT from 2^32 rows or 4 GiB. Once the sink has failed every
/// call fails in the same way; any other failure writes nothing.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_writer_append(eddy_ipc_writer *writer,
                                                           const eddy_array *array,
                                                           eddy_error *err);

/// A stream has no end marker and nothing is buffered, so there is nothing to finish.
EDDY_API void eddy_ipc_writer_release(eddy_ipc_writer *writer);

#ifdef __cplusplus
}
#endif
#endif
