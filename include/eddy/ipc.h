/// Vortex's IPC stream: a dtype and then any number of arrays, which travel compressed.
#ifndef EDDY_IPC_H
#define EDDY_IPC_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Puts from 1 to `capacity` bytes at `into`, or none at the end of the input, and their number in
/// `*size`. Returns 0, or else an errno value. That fails the read with EDDY_EIO, and is kept in
/// the error's `os_error`.
typedef int eddy_ipc_source(void *user, void *into, size_t capacity, size_t *size);

/// One pass over a stream. Use it from one thread at a time.
typedef struct eddy_ipc_reader eddy_ipc_reader;

/// Reads the stream's first message, its dtype. `source` is never asked for more than the message
/// at hand, and memory is taken only as bytes arrive, whatever size a message claims.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_reader_new(eddy_ipc_reader **out,
                                                        eddy_context *context,
                                                        eddy_ipc_source *source, void *user,
                                                        eddy_error *err);

/// The same over `bytes`, which must outlive the reader, though not its arrays.
EDDY_API EDDY_NODISCARD eddy_status eddy_ipc_reader_new_memory(eddy_ipc_reader **out,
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

#ifdef __cplusplus
}
#endif
#endif
