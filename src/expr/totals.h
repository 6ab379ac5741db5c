// Taking the aggregates out of the items of a select list.
#pragma once

#include "expr/binder.h"

// An aggregate's `option` in the table of operators is its aggregation, with any of these.
enum {
    EDDY_AGGREGATION_BITS = 0xff,
    EDDY_CALL_KEEPS_NULLS = 0x100,
};

// Start it with the first two members.
typedef struct eddy_totals {
    eddy_binder *binder; // For the aggregates' arguments.
    eddy_arena *owner;   // Of the calls.
    EDDY_LIST(eddy_select_aggregate *) calls;
    eddy_memo replaced;
    EDDY_LIST(struct eddy_total_visit) visits;
    EDDY_LIST(eddy_expr *) done;
} eddy_totals;

// Binds each aggregate in `*expr`, the item called `name`, and gives the expression in which each
// is an array of one row that awaits its result. That lives as long as the binder's arena.
// `*whole` is the aggregate if the item is nothing else.
eddy_status eddy_totals_extract(const eddy_expr **expr, const eddy_aggregator **whole,
                                eddy_totals *totals, eddy_bytes name);
