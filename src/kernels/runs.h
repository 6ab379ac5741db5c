// Stretching few values over more rows. Tables are indexed by log2 of the width in bytes.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"

// The runs that cover a block of at least one row. None is empty. Run `i` stops at row
// `ends[i] - origin`, wrapping, but for the last, which stops at `row_count` and has no end listed.
typedef struct eddy_runs {
    const uint32_t *ends;
    uint32_t origin;
    size_t count;
    size_t row_count;
} eddy_runs;

typedef struct eddy_run_kernels {
    // Gives each row the value of its run. May write 128 bytes more.
    void (*expand[6])(void *out, const void *values, const eddy_runs *runs);
    // The same for bits, and for any number of rows. Whole words are written.
    void (*expand_bits)(uint64_t *out, const uint64_t *values, const eddy_runs *runs);
    // A bit for each run: whether any of its rows is set in `rows`.
    void (*any_in_run)(uint64_t *out, const uint64_t *rows, const eddy_runs *runs);
    // Whether each value is above the one before it.
    bool (*ascends_u32)(const uint32_t *values, size_t count);
    // Deals `values` out to the rows that `valid` selects, and zeroes the others.
    void (*spread[6])(void *out, const void *values, const uint64_t *valid, size_t count);
} eddy_run_kernels;

EDDY_DECLARE_KERNELS(eddy_run_kernels)
