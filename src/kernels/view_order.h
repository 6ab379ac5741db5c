// Comparing strings as far as their views tell: wholly for short ones, and otherwise by the prefix.
#pragma once

#include "kernels/dispatch.h"
#include "types/lane.h"

// `count` views, or one that stands in every row.
typedef struct eddy_view_side {
    const eddy_view *views;
    bool is_constant;
} eddy_view_side;

// Sets a bit in `passes` for each row that is known to pass, and in `unsure` for each whose bytes
// must decide. Writes whole words, and bits past `count` are arbitrary.
typedef void eddy_view_comparison(uint64_t *passes, uint64_t *unsure, eddy_view_side left,
                                  eddy_view_side right, size_t count);

typedef struct eddy_view_order_kernels {
    eddy_view_comparison *equal;
    eddy_view_comparison *less;
} eddy_view_order_kernels;

EDDY_DECLARE_KERNELS(eddy_view_order_kernels)
