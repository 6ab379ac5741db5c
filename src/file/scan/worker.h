// A worker: one thread's cursors and segments, which it keeps from one split to the next.
#pragma once

#include "encodings/finish/kept_cursors.h"
#include "engine/machine.h"
#include "file/scan/late_pruning.h"
#include "file/scan/offers.h"
#include "file/scan/splits.h"

typedef struct eddy_worker {
    const eddy_query *query;
    eddy_fetcher fetcher;
    eddy_binding binding;
    eddy_machine **machines;           // For each stage and then each group; made on first use.
    eddy_pass_runner *runners;         // For each pass, likewise.
    struct eddy_ranked_stage *ranking; // The stages, in the order that has proved best.
    eddy_kept_cursors kept;
    eddy_board *board; // If set, the columns of its next split may be offered there.
    uint64_t position; // The end of the latest split.
    eddy_late_pruner late;
} eddy_worker;

// What a split gives: a batch, which is NULL if no row passed, or the states of aggregates.
typedef struct eddy_split_result {
    eddy_array *batch;
    bool is_restored; // The batch is laid out as the query's Arrow fields.
    void *states;
    eddy_counters counters;
    uint64_t rows_through; // As in the split.
} eddy_split_result;

// The worker must not move afterwards.
void eddy_worker_init(eddy_worker *out, const eddy_query *query, eddy_exchange *exchange);
void eddy_worker_release(eddy_worker *worker);

// Computes at most `limit` rows. Release the result whether or not this succeeds.
eddy_status eddy_worker_run(eddy_split_result *out, eddy_worker *worker, const eddy_split *split,
                            uint64_t limit, eddy_error *err);

// Computes columns of another worker's split until none is left, and gives the counts of that work.
void eddy_worker_assist(eddy_counters *out, eddy_worker *worker, eddy_board *board,
                        eddy_offer *offer);

// The run of rows around a split's selection that the scan goes through.
static inline eddy_row_range eddy_split_stretch(const eddy_split *split,
                                                const eddy_selection *selection) {
    return split->listed != NULL ? (eddy_row_range){selection->start, selection->stop}
                                 : split->stretch;
}

// These two are for reading ahead, and explain no failure.

// The rows that a split starts with, or none after a failure. It never asks the host.
void eddy_split_foresee_rows(eddy_selection *out, const eddy_query *query, const eddy_split *split);

// Keeps those that pass the filter. Of its work, only the reads are counted, and in `reads` alone.
eddy_status eddy_worker_scout(eddy_selection *selection, eddy_counters *reads, eddy_worker *worker,
                              const eddy_split *split);

void eddy_split_result_release(eddy_split_result *result, const eddy_query *query);

// A batch of the query's dtype, from computed columns.
eddy_status eddy_batch_new(eddy_array **out, const eddy_query *query, eddy_array *const *columns,
                           uint64_t length, eddy_error *err);
