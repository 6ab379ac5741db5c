// The aggregates of a query: answering them from statistics, and their states from split to split.
#include "array/constant.h"
#include "engine/run.h"
#include "file/scan/query.h"
#include "file/summary.h"

static eddy_status answer_number(eddy_total *total, uint64_t number, eddy_arena *arena,
                                 eddy_error *err) {
    EDDY_TRY(eddy_scalar_from_number(&total->answer, arena->context,
                                     total->call->aggregator->result,
                                     (eddy_number){.integer = eddy_i256_of(number)}, err));
    return eddy_scalar_tie(arena, total->answer, err);
}

static eddy_status answer_count(eddy_total *total, const eddy_summary *summary, eddy_arena *arena,
                                eddy_error *err) {
    uint64_t valid = total->call->input->length - summary->null_count;
    switch (total->call->aggregator->aggregation) {
    case EDDY_COUNT:
        return answer_number(total, valid, arena, err);
    case EDDY_NULL_COUNT:
        return answer_number(total, summary->null_count, arena, err);
    case EDDY_ALL_NULL:
        return answer_number(total, valid == 0, arena, err);
    default:
        return answer_number(total, summary->null_count == 0, arena, err);
    }
}

// Stored sums are never used: writers leave out batches that overflow.
static eddy_status answer(eddy_total *total, eddy_arena *arena, eddy_error *err) {
    const eddy_aggregator *aggregator = total->call->aggregator;
    int aggregation = aggregator->aggregation;
    bool is_count = aggregation == EDDY_COUNT || aggregation == EDDY_NULL_COUNT ||
                    aggregation == EDDY_ALL_NULL || aggregation == EDDY_ALL_NON_NULL;
    bool is_extreme = (aggregation == EDDY_MIN || aggregation == EDDY_MAX) &&
                      aggregator->input->lane != EDDY_LANE_SPAN;
    if (!is_count && !is_extreme && aggregation != EDDY_NAN_COUNT)
        return EDDY_OK;
    eddy_summary summary;
    EDDY_TRY(eddy_summarize(&summary, total->call->input, arena, err));
    if (is_count && summary.has_null_count)
        return answer_count(total, &summary, arena, err);
    if (aggregation == EDDY_NAN_COUNT && summary.has_nan_count)
        return answer_number(total, summary.nan_count, arena, err);
    // NaN is the greatest value, and statistics leave it out.
    bool has_no_nan = summary.has_nan_count && summary.nan_count == 0;
    if (aggregation == EDDY_MIN && summary.min.is_exact &&
        (has_no_nan || !summary.min.value->is_null))
        total->answer = summary.min.value;
    else if (aggregation == EDDY_MAX && summary.max.is_exact && has_no_nan)
        total->answer = summary.max.value;
    return EDDY_OK;
}

eddy_status eddy_query_plan_totals(eddy_query *query, const eddy_select_list *list,
                                   eddy_error *err) {
    eddy_total *totals = eddy_arena_zeroed(&query->arena, list->aggregate_count, sizeof *totals);
    eddy_feed *feeds = eddy_arena_zeroed(&query->arena, list->aggregate_count, sizeof *feeds);
    if (totals == NULL || feeds == NULL)
        return eddy_fail_memory(err);
    const eddy_scan_options *options = &query->options;
    bool uses_statistics = query->stages.count == 0 && options->rows == NULL &&
                           options->deleted_row_count == 0 && !options->no_pruning;
    size_t feed_count = 0;
    for (size_t i = 0; i < list->aggregate_count; i++) {
        eddy_select_aggregate *call = list->aggregates[i];
        totals[i] = (eddy_total){.call = call, .state_offset = query->states_size};
        query->states_size += call->aggregator->state_size;
        if (uses_statistics)
            EDDY_TRY(answer(&totals[i], &query->arena, err));
        if (totals[i].answer != NULL)
            continue;
        eddy_feed *feed = &feeds[feed_count++];
        *feed = (eddy_feed){.aggregator = call->aggregator,
                            .state_offset = totals[i].state_offset,
                            .name = call->name};
        EDDY_TRY(
            eddy_lower_subject(&feed->term, &query->terms, call->aggregator, call->input, err));
    }
    query->totals = totals;
    query->total_count = list->aggregate_count;
    return eddy_plan_passes(&query->passes, &query->terms, feeds, feed_count, err);
}

void eddy_query_release_states(const eddy_query *query, void *states) {
    for (size_t i = 0; states != NULL && i < query->total_count; i++) {
        const eddy_total *total = &query->totals[i];
        eddy_aggregator_release_state(total->call->aggregator,
                                      (uint8_t *)states + total->state_offset);
    }
    eddy_free(query->file->context, states, query->states_size);
}

eddy_status eddy_query_merge_states(bool *is_settled, const eddy_query *query, void *states,
                                    const void *later, eddy_error *err) {
    *is_settled = true;
    for (size_t i = 0; i < query->passes.count; i++) {
        const eddy_pass *pass = &query->passes.items[i];
        for (size_t k = 0; k < pass->feeds.count; k++) {
            const eddy_feed *feed = &pass->feeds.items[k];
            EDDY_TRY(feed->aggregator->family->merge(
                feed->aggregator, (uint8_t *)states + feed->state_offset,
                (const uint8_t *)later + feed->state_offset, err));
            *is_settled &= eddy_feed_is_settled(feed, states);
        }
    }
    return EDDY_OK;
}

static eddy_status finish_total(const eddy_total *total, const uint8_t *states, eddy_arena *arena,
                                eddy_error *err) {
    const eddy_aggregator *aggregator = total->call->aggregator;
    eddy_scalar *value = total->answer;
    if (value == NULL) {
        EDDY_TRY(eddy_aggregator_finish(&value, aggregator, states + total->state_offset, err));
        EDDY_TRY(eddy_scalar_tie(arena, value, err));
    }
    eddy_array *row = NULL;
    EDDY_TRY(eddy_constant_new(&row, aggregator->result, value, 1, err));
    total->call->result = row;
    return eddy_array_tie(arena, row, err);
}

static eddy_status blame(eddy_status status, eddy_bytes column, eddy_error *err) {
    if (status != EDDY_OK)
        eddy_error_context(err, "column \"%.*s\"", EDDY_BYTES_ARGS(column));
    return status;
}

eddy_status eddy_query_finish_totals(eddy_array **columns, eddy_query *query, const void *states,
                                     eddy_error *err) {
    for (size_t i = 0; i < query->total_count; i++) {
        const eddy_total *total = &query->totals[i];
        EDDY_TRY(blame(finish_total(total, states, &query->arena, err), total->call->name, err));
    }
    for (size_t i = 0; i < query->output_count; i++) {
        const eddy_select_item *item = &query->outputs[i].item;
        EDDY_TRY(
            blame(eddy_array_materialize(&columns[i], item->array, query->options.strings, err),
                  item->name, err));
        EDDY_TRY(eddy_array_tie(&query->arena, columns[i], err));
    }
    return EDDY_OK;
}
