/// Compressing arrays in memory, with the encodings that files use.
#ifndef EDDY_COMPRESS_H
#define EDDY_COMPRESS_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Zero is the default of every field but the first.
typedef struct eddy_compress_options {
    size_t struct_size; ///< sizeof(eddy_compress_options).
    /// Also use pco and zstd, which are smaller and slower to read.
    bool compact;
    /// Use only what Vortex 0.N and later can read, for an N from 36 on. The default is the current
    /// core edition.
    unsigned oldest_reader;
} eddy_compress_options;

/// Computes `array` and encodes it afresh: the same dtype and rows, with floats kept bit for bit.
/// The result depends on the values alone, and shares no memory with the input. Past 2^20 rows it
/// is a chunked array. `options` may be NULL. Fails as computing does, and with EDDY_EINVAL if the
/// oldest reader has no encoding for the dtype.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_compress(eddy_array **out, const eddy_array *array,
                                                        const eddy_compress_options *options,
                                                        eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
