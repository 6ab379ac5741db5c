#include "file/scan/late_pruning.h"

static void start(eddy_late_pruner *late, const eddy_query *query) {
    eddy_context *context = query->file->context;
    eddy_fetcher_init(&late->fetcher, context, eddy_file_allowance(query->file), NULL);
    late->fetcher.skips_checksums = query->options.no_checksums;
    late->binding = (eddy_binding){.reader = &late->fetcher.reader, .arena = {.context = context}};
    late->pruner = (eddy_pruner){.binding = &late->binding};
    late->is_started = true;
}

static eddy_status prune_stages(eddy_pruner *pruner, const eddy_query *query,
                                eddy_selection *selection, eddy_error *err) {
    eddy_context *context = query->file->context;
    eddy_row_range all = {selection->start, selection->stop};
    eddy_row_ranges open = {&all, 1, 1};
    for (size_t i = 0; i < query->stages.count; i++) {
        if (query->stages.items[i].has_bound)
            EDDY_TRY(eddy_prune(&open, pruner, query->stages.items[i].term, true, &open, err));
    }
    if (open.count == 0) {
        eddy_selection_truncate(selection, 0);
        return EDDY_OK;
    }
    uint64_t gap = all.start;
    for (size_t i = 0; i <= open.count; i++) {
        eddy_row_range kept = i < open.count ? open.items[i] : (eddy_row_range){all.stop, all.stop};
        EDDY_TRY(eddy_selection_remove(selection, context, gap, kept.start, err));
        gap = kept.stop;
    }
    return eddy_selection_settle(selection, context, err);
}

eddy_status eddy_prune_late(eddy_late_pruner *late, const eddy_query *query,
                            eddy_selection *selection, eddy_counters *counters, eddy_error *err) {
    bool has_bound = false;
    for (size_t i = 0; i < query->stages.count; i++)
        has_bound |= query->stages.items[i].has_bound;
    if (!has_bound)
        return EDDY_OK;
    if (!late->is_started)
        start(late, query);
    eddy_arena results = {.context = query->file->context};
    late->pruner.results = &results;
    eddy_status status = prune_stages(&late->pruner, query, selection, err);
    late->pruner.results = NULL;
    eddy_arena_reset(&results);

    // Statistics are not the values that a query is said to have decoded.
    eddy_counters *own = &late->fetcher.reader.counters;
    own->of[EDDY_COUNTER_VALUES_DECODED] = 0;
    eddy_counters_add(counters, own);
    *own = (eddy_counters){0};
    return status;
}

void eddy_late_pruner_release(eddy_late_pruner *late) {
    if (!late->is_started)
        return;
    eddy_arena_reset(&late->binding.arena);
    eddy_fetcher_release(&late->fetcher);
}
