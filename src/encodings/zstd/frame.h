// Decompressing one zstd frame, with all memory from the context.
#pragma once

#include "base/allowance.h"

// Start one as `{.arena = arena}`. It takes its working memory from there when first used.
typedef struct eddy_zstd_decoder {
    eddy_arena *arena;
    eddy_allowance *allowance; // Frames are spent on it. It may be NULL.
    struct ZSTD_DCtx_s *state;
} eddy_zstd_decoder;

// Fails unless a frame of `stored_size` bytes could hold `size`.
eddy_status eddy_zstd_expect_size(size_t stored_size, uint64_t size, eddy_error *err);

// Loads and decompresses a frame, which must hold exactly `size` bytes. `dictionary` may be empty.
eddy_status eddy_zstd_decompress(eddy_buffer *out, eddy_zstd_decoder *decoder, eddy_buffer frame,
                                 eddy_buffer dictionary, uint64_t size, eddy_error *err);
