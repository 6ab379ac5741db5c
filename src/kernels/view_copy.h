// Copying the strings of views so that they lie end to end. A null row counts as empty.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_view_sizes {
    uint64_t total;
    uint32_t longest;
} eddy_view_sizes;

typedef struct eddy_view_rows {
    const eddy_view *views; // 64 bytes past the last can be read.
    const uint64_t *valid;  // Or NULL.
    const eddy_bytes *heap; // Not empty, unless all strings are inline.
    size_t start;
    size_t stop;
} eddy_view_rows;

typedef struct eddy_view_copy_kernels {
    eddy_view_sizes (*measure)(const eddy_view *views, const uint64_t *valid, size_t count);
    // Each row goes to `bytes + offsets[row]`, and sets the next offset. `reach` is 12 if all are
    // inline. Otherwise it is a size that few exceed, or 0. May write 64 bytes more.
    void (*copy)(uint8_t *bytes, int32_t *offsets, const eddy_view_rows *rows, uint32_t reach);
} eddy_view_copy_kernels;

EDDY_DECLARE_KERNELS(eddy_view_copy_kernels)
