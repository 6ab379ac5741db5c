// One split while a worker runs it.
#pragma once

#include "file/scan/worker.h"

typedef struct eddy_split_job {
    eddy_worker *worker;
    const eddy_query *query;
    eddy_context *context;
    eddy_binding scratch; // Owns all that lasts for this split only.
    eddy_selection selection;
    eddy_row_range stretch;
    bool closes_cursors; // After each group, so that the next reuses their memory while it is hot.
    uint64_t *asked;     // Listed rows in the order asked for, unless that is the file's.
    size_t asked_count;
    uint64_t *positions; // For those: where each selected row goes in the batch.
    eddy_array **columns;
    eddy_error *err;
} eddy_split_job;

eddy_split_job eddy_split_job_start(eddy_worker *worker, eddy_error *err);

void eddy_worker_close_cursors(eddy_worker *worker);

// The worker's machine for a stage, or for a group, whose indices follow those of the stages.
eddy_status eddy_split_job_machine(eddy_machine **out, eddy_split_job *job, size_t index,
                                   const eddy_program *program);

// filter.c: keeps the selected rows that pass.
eddy_status eddy_split_job_filter(eddy_split_job *job);

// outputs.c: makes the batch, or the states of the aggregates, for the selected rows.
eddy_status eddy_split_job_outputs(eddy_split_result *out, eddy_split_job *job);
