// Pruning: the rows in which stored statistics leave a condition open.
#pragma once

#include "eddy/scan.h"
#include "engine/term.h"
#include "expr/memo.h"
#include "file/scan/prefetch.h"
#include "file/zones.h"

// Ascending, and neither empty nor touching.
typedef EDDY_LIST(eddy_row_range) eddy_row_ranges;

// Start one with the first three members.
typedef struct eddy_pruner {
    // NULL once the scan runs: terms are then constant, and dynamic bounds count as they stand.
    eddy_terms *terms;
    eddy_binding *binding;
    eddy_arena *results;
    eddy_memo known; // The zones of each array, so that they are read once.
    size_t visits;
    bool counts_zones;
    // Goes by the files' own statistics only. The zone maps that it leaves unread go on `wishes`.
    bool skips_zone_maps;
    eddy_wish_list *wishes; // May be NULL.
} eddy_pruner;

// Those rows of `within` where `term`, a truth, might be `outcome`.
eddy_status eddy_prune(eddy_row_ranges *out, eddy_pruner *pruner, eddy_term *term, bool outcome,
                       const eddy_row_ranges *within, eddy_error *err);

// The index of the first range that ends after `row`.
size_t eddy_row_ranges_find(const eddy_row_ranges *ranges, uint64_t row);

static inline bool eddy_row_ranges_touch(const eddy_row_ranges *ranges, uint64_t start,
                                         uint64_t stop) {
    size_t index = eddy_row_ranges_find(ranges, start);
    return index < ranges->count && ranges->items[index].start < stop;
}
