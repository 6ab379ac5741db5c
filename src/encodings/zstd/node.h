// What the reader and the writer of vortex.zstd share.
#pragma once

#include "array/array.h"

extern const eddy_encoding eddy_encoding_zstd;

// The frames are the last buffers, after any dictionary.
typedef struct eddy_zstd_state {
    uint64_t frame_count;
    // The first value of each frame, the number of values, and then each frame's decompressed size.
    uint64_t table[];
} eddy_zstd_state;

static inline size_t eddy_zstd_state_size(size_t frame_count) {
    return sizeof(eddy_zstd_state) + (2 * frame_count + 1) * sizeof(uint64_t);
}
