/// Compressing arrays in memory, with the encodings that files use.
#ifndef EDDY_COMPRESS_H
#define EDDY_COMPRESS_H

#include "eddy/array.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct eddy_compress_options {
    size_t struct_size;
    /// Also uses pco and zstd, which are smaller and slower to read.
    bool compact;
    /// The oldest release of Vortex that must read the result, from "0.36" on. The default is the
    /// current core edition.
    const char *oldest_reader;
} eddy_compress_options;

/// Computes `array` and encodes it afresh: the same dtype and rows, with floats kept bit for bit.
/// The result depends on the values alone, and shares no memory with the input. Past 2^20 rows it
/// is a chunked array. Fails as computing does, and with EDDY_EINVAL on a bad option or if the
/// oldest reader has no encoding for the dtype.
EDDY_API EDDY_NODISCARD eddy_status eddy_array_compress(eddy_array **out, const eddy_array *array,
                                                        const eddy_compress_options *options,
                                                        eddy_error *err);

#ifdef __cplusplus
}
#endif
#endif
