#include "file/scan/scan.h"

#include "arrow/export.h"
#include "file/arrow_fields.h"

eddy_status eddy_scan_new(eddy_scan **out, const eddy_file *file, const eddy_scan_options *options,
                          eddy_error *err) {
    *out = NULL;
    eddy_scan *scan = eddy_allocate_zeroed(file->context, sizeof *scan);
    if (scan == NULL)
        return eddy_fail_memory(err);
    eddy_status status = eddy_query_compile(&scan->query, file, options, err);
    if (status != EDDY_OK) {
        eddy_scan_release(scan);
        return status;
    }
    const eddy_scan_options *chosen = &scan->query.options;
    scan->rows_left = chosen->has_limit ? chosen->limit : UINT64_MAX;
    eddy_watch_init(&scan->watch, chosen->cancel);
    scan->reporter = (eddy_reporter){.sink = chosen->progress, .user = chosen->progress_user};
    scan->rows_asked = eddy_query_rows_asked(&scan->query);
    *out = scan;
    return EDDY_OK;
}

void eddy_scan_release(eddy_scan *scan) {
    if (scan == NULL)
        return;
    eddy_context *context = eddy_context_retain(scan->query.file->context);
    eddy_pipeline_release(scan->pipeline);
    eddy_watch_release(&scan->watch);
    eddy_array_release(scan->held);
    eddy_query_release(&scan->query);
    eddy_free(context, scan, sizeof *scan);
    eddy_context_release(context);
}

const eddy_dtype *eddy_scan_dtype(const eddy_scan *scan) {
    return scan->query.dtype;
}

eddy_status eddy_scan_schema(struct ArrowSchema *out, const eddy_scan *scan, eddy_error *err) {
    const eddy_query *query = &scan->query;
    eddy_context *context = query->file->context;
    out->release = NULL;
    eddy_arrow_column *columns = eddy_allocate(context, query->output_count * sizeof *columns);
    if (columns == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < query->output_count; i++)
        columns[i] =
            (eddy_arrow_column){query->outputs[i].field, query->outputs[i].dictionary != NULL};
    eddy_status status = eddy_arrow_table_schema(out, context, query->dtype, query->options.strings,
                                                 columns, query->metadata, err);
    eddy_free(context, columns, query->output_count * sizeof *columns);
    return status;
}

static eddy_progress progress_at(const eddy_scan *scan, uint64_t rows_done) {
    return (eddy_progress){rows_done, scan->rows_asked, scan->counters.of[EDDY_COUNTER_BYTES_READ]};
}

static eddy_status next_result(eddy_split_result *out, eddy_scan *scan, uint64_t limit) {
    *out = (eddy_split_result){0};
    // Helpers may have results ready, so that this thread runs no split and is not otherwise asked.
    EDDY_TRY(eddy_poll(scan->query.file->context, &scan->error));
    eddy_status status = eddy_pipeline_next(out, scan->pipeline, limit, &scan->error);
    eddy_counters_add(&scan->counters, &out->counters);
    if (status == EDDY_OK)
        eddy_reporter_update(&scan->reporter, progress_at(scan, out->rows_through));
    return status;
}

static eddy_status next_rows(eddy_array **out, eddy_scan *scan) {
    while (*out == NULL && !eddy_pipeline_is_done(scan->pipeline)) {
        eddy_split_result result;
        eddy_status status = next_result(&result, scan, scan->rows_left);
        if (status == EDDY_OK && result.batch != NULL)
            *out = eddy_array_retain(result.batch);
        scan->is_restored = result.is_restored;
        eddy_split_result_release(&result, &scan->query);
        EDDY_TRY(status);
    }
    if (*out != NULL && scan->query.options.has_limit)
        scan->rows_left -= (*out)->length;
    scan->is_finished = *out == NULL || scan->rows_left == 0;
    return EDDY_OK;
}

// Splits are merged in file order, so a float sum is the same on any number of threads.
static eddy_status merge_splits(uint8_t *total, eddy_scan *scan) {
    eddy_status status = EDDY_OK;
    bool is_settled = false;
    while (status == EDDY_OK && !is_settled && !eddy_pipeline_is_done(scan->pipeline)) {
        eddy_split_result result;
        status = next_result(&result, scan, UINT64_MAX);
        if (status == EDDY_OK && result.states != NULL)
            status = eddy_query_merge_states(&is_settled, &scan->query, total, result.states,
                                             &scan->error);
        eddy_split_result_release(&result, &scan->query);
    }
    return status;
}

static eddy_status aggregate_row(eddy_array **out, eddy_scan *scan) {
    eddy_query *query = &scan->query;
    eddy_split_result total = {.states =
                                   eddy_allocate_zeroed(query->file->context, query->states_size)};
    eddy_array **columns =
        (eddy_array **)eddy_arena_zeroed(&query->arena, query->output_count, sizeof(eddy_array *));
    eddy_status status = total.states != NULL && columns != NULL ? merge_splits(total.states, scan)
                                                                 : eddy_fail_memory(&scan->error);
    if (status == EDDY_OK)
        status = eddy_query_finish_totals(columns, query, total.states, &scan->error);
    if (status == EDDY_OK)
        status = eddy_batch_new(out, query, columns, 1, &scan->error);
    eddy_split_result_release(&total, query);
    scan->is_finished = true;
    return status;
}

static eddy_status advance(eddy_array **out, eddy_scan *scan) {
    if (!scan->is_prepared) {
        EDDY_TRY(eddy_poll(scan->query.file->context, &scan->error));
        EDDY_TRY(eddy_query_prepare(&scan->query, &scan->counters, &scan->error));
        scan->is_prepared = true;
        EDDY_TRY(eddy_pipeline_new(&scan->pipeline, &scan->query, &scan->watch, &scan->error));
    }
    EDDY_TRY(scan->query.is_aggregate ? aggregate_row(out, scan) : next_rows(out, scan));
    if (scan->is_finished)
        eddy_reporter_finish(&scan->reporter, progress_at(scan, scan->rows_asked));
    return EDDY_OK;
}

// Ends the scan's work, and repeats its failure if it has one.
static eddy_status settle(eddy_scan *scan, eddy_error *err) {
    if (scan->is_finished || scan->error.status != EDDY_OK) {
        scan->is_finished = true;
        eddy_pipeline_release(scan->pipeline);
        scan->pipeline = NULL;
    }
    if (scan->error.status != EDDY_OK && err != NULL)
        *err = scan->error;
    return scan->error.status;
}

static eddy_status next_part(eddy_array **out, eddy_scan *scan) {
    EDDY_TRY(eddy_batch_restore_part(out, &scan->query, scan->held, scan->held_start,
                                     &scan->part_rows, &scan->error));
    scan->is_restored = true;
    scan->held_start += (*out)->length;
    if (scan->held_start == scan->held->length) {
        eddy_array_release(scan->held);
        scan->held = NULL;
    }
    return EDDY_OK;
}

eddy_status eddy_scan_next(eddy_array **out, eddy_scan *scan, eddy_error *err) {
    *out = NULL;
    if (scan->held != NULL && scan->error.status == EDDY_OK) {
        scan->error.status = next_part(out, scan);
    } else if (!scan->is_finished && scan->rows_left > 0) {
        eddy_watch *outer = eddy_watch_enter(&scan->watch);
        scan->error.status = advance(out, scan);
        eddy_watch_enter(outer);
    }
    return settle(scan, err);
}

eddy_status eddy_scan_next_arrow(struct ArrowArray *out, eddy_scan *scan, eddy_error *err) {
    out->release = NULL;
    if (!scan->is_prepared)
        scan->query.workers_restore = scan->query.has_fields;
    eddy_array *batch = NULL;
    EDDY_TRY(eddy_scan_next(&batch, scan, err));
    if (batch != NULL && scan->query.has_fields && !scan->is_restored) {
        scan->held = batch;
        scan->held_start = 0;
        scan->part_rows = batch->length;
        EDDY_TRY(eddy_scan_next(&batch, scan, err));
    }
    if (batch != NULL)
        scan->error.status = eddy_batch_export(out, &scan->query, batch, &scan->error);
    eddy_array_release(batch);
    return settle(scan, err);
}

uint64_t eddy_scan_counter(const eddy_scan *scan, eddy_counter counter) {
    return (unsigned)counter < EDDY_COUNTER_COUNT ? scan->counters.of[counter] : 0;
}
