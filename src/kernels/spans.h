// Making spans, and finding out how they lie.
#pragma once

#include "base/basics.h"
#include "kernels/dispatch.h"
#include "types/lane.h"

typedef struct eddy_span_survey {
    uint64_t total;  // Of their sizes.
    uint32_t source; // Of the first that is not empty.
    // None starts before the one before it ends, and all but the empty ones have that source.
    bool are_ordered;
    bool are_even; // They have one size.
} eddy_span_survey;

// Spans are made with source 0. Counts are at least 1.
typedef struct eddy_span_kernels {
    // Span i has `size` rows from `(first + i) * size`.
    void (*even)(eddy_span *out, uint64_t first, uint32_t size, size_t count);
    // Each `limits` is a size if `are_sizes`, and otherwise an end. Returns whether every span lies
    // within `length`, which is below 2^63, and has a size that fits.
    bool (*from_limits)(eddy_span *out, const uint64_t *starts, const uint64_t *limits,
                        bool are_sizes, uint64_t length, size_t count);
    void (*sizes)(uint64_t *out, const eddy_span *spans, size_t count);
    // Whether `count + 1` bounds ascend from 0 or more to at most `limit`, which is below 2^31.
    bool (*are_bounds)(const uint32_t *bounds, size_t count, uint32_t limit);
    // Writes each start plus its size, which wraps. Returns whether each is the next start.
    bool (*find_ends)(uint32_t *out, const uint32_t *starts, const uint32_t *sizes, size_t count);
    // Writes `count` offsets after `offsets[0]`, as far apart as the `count + 1` bounds. Sums wrap.
    void (*continue_offsets)(uint32_t *offsets, const uint32_t *bounds, size_t count);
    eddy_span_survey (*survey)(const eddy_span *spans, size_t count);
    // Sets the bit of each row of some ordered spans, counted from row `base`. The words must be
    // zero up to and including the one where the last span ends.
    void (*mark)(uint64_t *words, const eddy_span *spans, size_t count, uint64_t base);
    // The same, where each span is one row.
    void (*mark_rows)(uint64_t *words, const eddy_span *spans, size_t count, uint64_t base);
} eddy_span_kernels;

EDDY_DECLARE_KERNELS(eddy_span_kernels)
