// What a query reads before its first split.
#include "file/scan/fetch.h"
#include "file/scan/query.h"
#include "functions/dynamic.h"

// The pruner's lists die with its binding.
static eddy_status keep_ranges(eddy_row_ranges *out, eddy_query *query, eddy_row_ranges ranges,
                               eddy_error *err) {
    *out = (eddy_row_ranges){0};
    for (size_t i = 0; i < ranges.count; i++)
        EDDY_TRY(eddy_list_push(&query->arena, out, err, ranges.items[i]));
    return EDDY_OK;
}

static eddy_row_range hull_of_rows(const eddy_query *query) {
    const eddy_scan_options *options = &query->options;
    if (options->rows == NULL)
        return (eddy_row_range){0, eddy_file_row_count(query->file)};
    eddy_row_range hull = {UINT64_MAX, 0};
    for (size_t i = 0; i < options->row_range_count; i++) {
        hull.start = EDDY_MIN(hull.start, options->rows[i].start);
        hull.stop = EDDY_MAX(hull.stop, options->rows[i].stop);
    }
    return hull;
}

static bool has_dynamic_bound(const eddy_program *program) {
    for (size_t i = 0; i < program->step_count; i++) {
        const eddy_step *step = &program->steps[i];
        if (step->op == EDDY_OP_LOAD && eddy_array_as_dynamic(step->term->array) != NULL)
            return true;
    }
    return false;
}

// Sends for the zone maps of all the files that their own statistics leave open, all at once.
static eddy_status wish_for_zone_maps(eddy_wish_list *wishes, eddy_query *query,
                                      eddy_binding *binding, eddy_error *err) {
    eddy_row_range hull = hull_of_rows(query);
    eddy_row_ranges open = {&hull, hull.start < hull.stop, 1};
    eddy_pruner pruner = {.terms = &query->terms,
                          .binding = binding,
                          .results = &binding->arena,
                          .skips_zone_maps = true};
    for (size_t i = 0; i < query->stages.count; i++)
        EDDY_TRY(eddy_prune(&open, &pruner, query->stages.items[i].term, true, &open, err));
    pruner.wishes = wishes;
    for (size_t i = 0; i < query->stages.count; i++)
        EDDY_TRY(eddy_prune(&open, &pruner, query->stages.items[i].term, true, &open, err));
    return EDDY_OK;
}

static eddy_status prune(eddy_query *query, eddy_binding *binding, eddy_error *err) {
    eddy_row_range hull = hull_of_rows(query);
    eddy_row_ranges open = {&hull, hull.start < hull.stop, 1};
    eddy_pruner pruner = {.terms = &query->terms, .binding = binding, .results = &binding->arena};
    bool prunes = !query->options.no_pruning;
    for (size_t i = 0; i < query->stages.count && prunes; i++)
        EDDY_TRY(eddy_prune(&open, &pruner, query->stages.items[i].term, true, &open, err));
    EDDY_TRY(keep_ranges(&query->open, query, open, err));
    for (size_t i = 0; i < query->stages.count; i++) {
        eddy_stage *stage = &query->stages.items[i];
        stage->has_bound = prunes && has_dynamic_bound(&stage->program);
        eddy_row_ranges doubtful = open;
        if (prunes)
            EDDY_TRY(eddy_prune(&doubtful, &pruner, stage->term, false, &open, err));
        EDDY_TRY(keep_ranges(&stage->doubtful, query, doubtful, err));
    }
    return EDDY_OK;
}

static eddy_status read_all(eddy_query *query, eddy_binding *binding, eddy_error *err) {
    eddy_status status = prune(query, binding, err);
    // Statistics are not the values that a query is said to have decoded.
    binding->reader->counters.of[EDDY_COUNTER_VALUES_DECODED] = 0;
    for (size_t i = 0; i < query->output_count && status == EDDY_OK && query->open.count > 0; i++) {
        if (query->outputs[i].dictionary != NULL)
            status = eddy_output_read_dictionary(&query->outputs[i], query, binding, err);
    }
    return status;
}

// The same in one round trip.
static eddy_status read_remote(eddy_query *query, eddy_fetcher *fetcher, eddy_binding *binding,
                               eddy_error *err) {
    eddy_prefetcher prefetcher;
    eddy_wish_list wishes;
    eddy_prefetcher_init(&prefetcher, query->file->context);
    eddy_wish_list_open(&wishes, &prefetcher);
    fetcher->prefetcher = &prefetcher;
    eddy_status status =
        query->options.no_pruning ? EDDY_OK : wish_for_zone_maps(&wishes, query, binding, err);
    for (size_t i = 0; i < query->output_count; i++) {
        if (query->outputs[i].dictionary != NULL)
            eddy_wish_for_array(&wishes, query->outputs[i].dictionary);
    }
    if (status == EDDY_OK) {
        eddy_prefetcher_send(&prefetcher);
        status = read_all(query, binding, err);
    }
    fetcher->prefetcher = NULL;
    eddy_prefetcher_count(&prefetcher, &fetcher->reader.counters);
    eddy_wish_list_close(&wishes);
    eddy_prefetcher_release(&prefetcher);
    return status;
}

eddy_status eddy_query_prepare(eddy_query *query, eddy_counters *counters, eddy_error *err) {
    eddy_fetcher fetcher;
    eddy_fetcher_init(&fetcher, query->file->context, eddy_file_allowance(query->file), NULL);
    fetcher.skips_checksums = query->options.no_checksums;
    eddy_binding binding = {.reader = &fetcher.reader, .arena = {.context = query->file->context}};
    eddy_status status = query->file->has_remote ? read_remote(query, &fetcher, &binding, err)
                                                 : read_all(query, &binding, err);
    eddy_arena_reset(&binding.arena);
    *counters = fetcher.reader.counters;
    eddy_fetcher_release(&fetcher);
    if (query->options.keep_dictionaries)
        return eddy_file_vouch(query->file, 0, UINT64_MAX, status, err);
    if (query->stages.count == 0)
        return status;
    eddy_row_range hull = hull_of_rows(query);
    return eddy_file_vouch(query->file, hull.start, hull.stop, status, err);
}
