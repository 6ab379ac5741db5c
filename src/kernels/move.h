// Moving fixed-width values about. Tables are indexed by log2 of the width in bytes.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_move_kernels {
    // Between any two integer lanes: extends by the sign of `from`, or truncates.
    void (*convert)(void *out, eddy_lane to, const void *in, eddy_lane from, size_t count);
    void (*fill[6])(void *out, const void *value, size_t count);
    // Packs the values that `keep` selects, and returns how many. May write 64 bytes more.
    size_t (*compress[6])(void *out, const void *in, const uint64_t *keep, size_t count);
    // Overwrites the values that `take` selects with those of `in`.
    void (*blend[6])(void *out, const void *in, const uint64_t *take, size_t count);
    // out[i] = table[codes[i]], by the values' width and then the codes'. Every code is in range.
    void (*lookup[6][4])(void *out, const void *table, const void *codes, size_t count);
    // The greatest of some unsigned values; 0 for none.
    uint64_t (*greatest[4])(const void *values, size_t count);
    // Copies the views that `keep` selects, and makes the others empty.
    void (*keep_views)(eddy_view *out, const eddy_view *in, const uint64_t *keep, size_t count);
    // Copy while adding `shift` to the source of each value that has one. `out` may be `in`.
    void (*rebase_views)(eddy_view *out, const eddy_view *in, uint32_t shift, size_t count);
    void (*rebase_spans)(eddy_span *out, const eddy_span *in, uint32_t shift, size_t count);
} eddy_move_kernels;

EDDY_DECLARE_KERNELS(eddy_move_kernels)
