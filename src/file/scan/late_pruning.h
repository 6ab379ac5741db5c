// Pruning each split as it starts, by the values that dynamic bounds have by then.
#pragma once

#include "engine/selection.h"
#include "file/scan/fetch.h"
#include "file/scan/query.h"

// One thread's zone maps. Start it zeroed; it must not move once it has been used.
typedef struct eddy_late_pruner {
    bool is_started;
    eddy_fetcher fetcher; // Its own, since zone maps serve all rows.
    eddy_binding binding;
    eddy_pruner pruner;
} eddy_late_pruner;

// Takes out of `selection` the rows that cannot pass, and adds its work to `counters`.
eddy_status eddy_prune_late(eddy_late_pruner *late, const eddy_query *query,
                            eddy_selection *selection, eddy_counters *counters, eddy_error *err);

void eddy_late_pruner_release(eddy_late_pruner *late);
