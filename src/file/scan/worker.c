// Running one split: choosing its rows, filtering them, and making the outputs for those left.
#include "file/scan/worker.h"

#include "base/sort.h"
#include "engine/run.h"
#include "file/scan/job.h"

// With more groups than this, their cursors would hold more memory than opening them again costs.
enum {
    MAX_OPEN_GROUPS = 256
};

void eddy_worker_init(eddy_worker *out, const eddy_query *query, eddy_exchange *exchange) {
    *out = (eddy_worker){.query = query};
    eddy_fetcher_init(&out->fetcher, query->file->context, eddy_file_allowance(query->file),
                      exchange);
    out->fetcher.skips_checksums = query->options.no_checksums;
    out->binding =
        (eddy_binding){.reader = &out->fetcher.reader, .arena = {.context = query->file->context}};
}

void eddy_worker_close_cursors(eddy_worker *worker) {
    eddy_kept_cursors_close(&worker->kept);
    eddy_arena_reset(&worker->binding.arena);
    worker->machines = NULL;
    worker->runners = NULL;
    worker->ranking = NULL;
}

void eddy_worker_release(eddy_worker *worker) {
    eddy_worker_close_cursors(worker);
    eddy_late_pruner_release(&worker->late);
    eddy_fetcher_release(&worker->fetcher);
}

eddy_split_job eddy_split_job_start(eddy_worker *worker, eddy_error *err) {
    eddy_context *context = worker->query->file->context;
    return (eddy_split_job){
        .worker = worker,
        .query = worker->query,
        .context = context,
        .scratch = {.reader = &worker->fetcher.reader, .arena = {.context = context}},
        .err = err,
    };
}

eddy_status eddy_split_job_machine(eddy_machine **out, eddy_split_job *job, size_t index,
                                   const eddy_program *program) {
    eddy_worker *worker = job->worker;
    if (worker->machines == NULL) {
        size_t count = job->query->stages.count + job->query->groups.count;
        worker->machines = (eddy_machine **)eddy_arena_zeroed(&worker->binding.arena, count,
                                                              sizeof(eddy_machine *));
        if (worker->machines == NULL)
            return eddy_fail_memory(job->err);
    }
    if (worker->machines[index] == NULL)
        EDDY_TRY(eddy_machine_new(&worker->machines[index], program, &worker->binding, job->err));
    *out = worker->machines[index];
    return EDDY_OK;
}

// Selects `asked` in file order, and notes where each row came from.
static eddy_status select_sorted(eddy_split_job *job) {
    size_t count = job->asked_count;
    uint64_t *sorted = eddy_arena_zeroed(&job->scratch.arena, 4 * count, sizeof *sorted);
    if (sorted == NULL)
        return eddy_fail_memory(job->err);
    job->positions = sorted + count;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = job->asked[i];
        job->positions[i] = i;
    }
    EDDY_TRY(eddy_poll_for(job->context, count, job->err));
    eddy_sort_tagged(sorted, job->positions, count, sorted + 2 * count);
    EDDY_TRY(eddy_poll_for(job->context, count, job->err));
    eddy_selection_release(&job->selection);
    return eddy_selection_of_rows(&job->selection, job->context, sorted, count, job->err);
}

static bool is_left_out(const eddy_query *query, uint64_t row) {
    const eddy_scan_options *options = &query->options;
    size_t deleted = eddy_lower_bound(options->deleted_rows, options->deleted_row_count, row);
    return (deleted < options->deleted_row_count && options->deleted_rows[deleted] == row) ||
           !eddy_row_ranges_touch(&query->open, row, row + 1);
}

static eddy_status select_listed(eddy_split_job *job, const eddy_split *split) {
    uint64_t *rows = eddy_arena_zeroed(&job->scratch.arena, split->listed_rows, sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(job->err);
    size_t count = 0;
    for (size_t i = 0; i < split->listed_count; i++) {
        for (uint64_t row = split->listed[i].start; row < split->listed[i].stop; row++) {
            rows[count] = row;
            count += !is_left_out(job->query, row);
        }
    }
    if (count == 0)
        return EDDY_OK;
    if (eddy_is_ascending(rows, count))
        return eddy_selection_of_rows(&job->selection, job->context, rows, count, job->err);
    job->asked = rows;
    job->asked_count = count;
    return select_sorted(job);
}

static eddy_status select_run(eddy_split_job *job, eddy_row_range rows) {
    eddy_selection *selection = &job->selection;
    *selection = eddy_selection_of(rows.start, rows.stop);
    const eddy_row_ranges *open = &job->query->open;
    for (size_t i = eddy_row_ranges_find(open, rows.start);
         i + 1 < open->count && open->items[i].stop < rows.stop; i++)
        EDDY_TRY(eddy_selection_remove(selection, job->context, open->items[i].stop,
                                       open->items[i + 1].start, job->err));
    const uint64_t *deleted = job->query->options.deleted_rows;
    size_t deleted_count = job->query->options.deleted_row_count;
    for (size_t i = eddy_lower_bound(deleted, deleted_count, rows.start);
         i < deleted_count && deleted[i] < rows.stop; i++)
        EDDY_TRY(
            eddy_selection_remove(selection, job->context, deleted[i], deleted[i] + 1, job->err));
    return eddy_selection_settle(selection, job->context, job->err);
}

// The first rows are those first asked for, which need not be first in the file.
static eddy_status apply_limit(eddy_split_job *job, uint64_t limit) {
    eddy_selection *selection = &job->selection;
    if (job->asked == NULL || selection->count == 0) {
        eddy_selection_truncate(selection, limit);
        return EDDY_OK;
    }
    if (selection->count == job->asked_count && selection->count <= limit)
        return EDDY_OK;
    size_t count = 0;
    for (size_t i = 0; i < job->asked_count && count < limit; i++) {
        uint64_t row = job->asked[count] = job->asked[i];
        count += eddy_selection_count_in(selection, row, row + 1, job->context->isa) > 0;
    }
    job->asked_count = count;
    return select_sorted(job);
}

static eddy_status run_job(eddy_split_result *out, eddy_split_job *job, const eddy_split *split,
                           uint64_t limit) {
    eddy_worker *worker = job->worker;
    eddy_selection *selection = &job->selection;
    EDDY_TRY(split->listed != NULL ? select_listed(job, split) : select_run(job, split->rows));
    if (selection->count > 0)
        EDDY_TRY(eddy_prune_late(&worker->late, job->query, selection,
                                 &worker->fetcher.reader.counters, job->err));
    if (selection->count == 0)
        return EDDY_OK;
    job->stretch = eddy_split_stretch(split, selection);
    bool is_only_split =
        job->stretch.stop - job->stretch.start == selection->stop - selection->start;
    job->closes_cursors = is_only_split || job->query->groups.count > MAX_OPEN_GROUPS;
    // A cursor that moves back starts to keep many chunks open.
    if (selection->start < worker->position)
        eddy_worker_close_cursors(worker);
    worker->position = selection->stop;
    eddy_fetcher_move_to(&worker->fetcher, selection->start, selection->stop);

    eddy_status status = eddy_split_job_filter(job);
    if (status != EDDY_OK) {
        eddy_error_context(job->err, "the filter");
        return status;
    }
    EDDY_TRY(apply_limit(job, limit));
    if (selection->count == 0)
        return EDDY_OK;
    worker->fetcher.reader.kept_cursors = job->closes_cursors ? NULL : &worker->kept;
    status = eddy_split_job_outputs(out, job);
    worker->fetcher.reader.kept_cursors = NULL;
    eddy_kept_cursors_end_batch(&worker->kept);
    return status;
}

// Makes sure that the files under a split have not changed while it ran.
static eddy_status vouch(eddy_split_job *job, const eddy_split *split, eddy_status status) {
    const eddy_file *file = job->query->file;
    if (split->listed == NULL)
        return eddy_file_vouch(file, split->rows.start, split->rows.stop, status, job->err);
    if (file->container_count == 1)
        return eddy_source_vouch(file->containers[0]->source, status, job->err);
    bool *is_checked = eddy_arena_zeroed(&job->scratch.arena, file->container_count, sizeof(bool));
    if (is_checked == NULL)
        return eddy_fail_memory(job->err);
    for (size_t i = 0; i < split->listed_count && status != EDDY_ECANCELED; i++) {
        for (size_t k = eddy_file_container_at(file, split->listed[i].start);
             file->starts[k] < split->listed[i].stop; k++) {
            if (!is_checked[k])
                EDDY_TRY(eddy_source_vouch(file->containers[k]->source, EDDY_OK, job->err));
            is_checked[k] = true;
        }
    }
    return status;
}

eddy_status eddy_worker_run(eddy_split_result *out, eddy_worker *worker, const eddy_split *split,
                            uint64_t limit, eddy_error *err) {
    *out = (eddy_split_result){.rows_through = split->rows_through};
    const eddy_file *file = worker->query->file;
    eddy_reader *reader = &worker->fetcher.reader;
    eddy_split_job job = eddy_split_job_start(worker, err);
    eddy_status status = eddy_poll(file->context, err);
    if (status == EDDY_OK)
        status = vouch(&job, split, run_job(out, &job, split, limit));
    if (status != EDDY_OK)
        eddy_worker_close_cursors(worker);
    size_t first = eddy_file_container_at(file, job.selection.start);
    if ((status == EDDY_ECORRUPT || status == EDDY_EUNSUPPORTED) &&
        job.selection.stop <= file->starts[first + 1])
        eddy_error_context(err, "%s", file->containers[first]->source->name);

    for (size_t i = 0; job.columns != NULL && i < job.query->output_count; i++)
        eddy_array_release(job.columns[i]);
    eddy_selection_release(&job.selection);
    eddy_arena_reset(&job.scratch.arena);
    eddy_counters_add(&out->counters, &reader->counters);
    eddy_reader_finish(reader);
    return status;
}

void eddy_split_foresee_rows(eddy_selection *out, const eddy_query *query,
                             const eddy_split *split) {
    eddy_context *context = query->file->context;
    eddy_split_job job = {.query = query, .context = context, .scratch.arena.context = context};
    bool was_helping = eddy_watch_set_helping(true);
    eddy_status status =
        split->listed != NULL ? select_listed(&job, split) : select_run(&job, split->rows);
    eddy_watch_set_helping(was_helping);
    eddy_arena_reset(&job.scratch.arena);
    *out = job.selection;
    if (status != EDDY_OK)
        out->count = 0;
}

eddy_status eddy_worker_scout(eddy_selection *selection, eddy_counters *reads, eddy_worker *worker,
                              const eddy_split *split) {
    eddy_error ignored;
    eddy_split_job job = eddy_split_job_start(worker, &ignored);
    job.selection = *selection;
    job.stretch = eddy_split_stretch(split, selection);
    eddy_status status = eddy_split_job_filter(&job);
    *selection = job.selection;
    // Splits are scouted as they arrive, in no order.
    eddy_worker_close_cursors(worker);
    eddy_fetcher_move_to(&worker->fetcher, 0, 0);
    eddy_counters *counted = &worker->fetcher.reader.counters;
    reads->of[EDDY_COUNTER_READS] = counted->of[EDDY_COUNTER_READS];
    reads->of[EDDY_COUNTER_BYTES_READ] = counted->of[EDDY_COUNTER_BYTES_READ];
    *counted = (eddy_counters){0};
    return status;
}

void eddy_split_result_release(eddy_split_result *result, const eddy_query *query) {
    eddy_query_release_states(query, result->states);
    eddy_array_release(result->batch);
    *result = (eddy_split_result){0};
}
