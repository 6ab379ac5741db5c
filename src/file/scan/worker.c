// Running one split: the filter's stages, and then the outputs for the rows that are left. Each of
// them is planned, fetched and run in turn.
#include "file/scan/worker.h"

#include "base/sort.h"
#include "encodings/finish.h"
#include "encodings/plain.h"
#include "engine/run.h"
#include "file/arrow_fields.h"
#include "file/scan/plan.h"

// With more groups than this, their cursors would hold more memory than opening them again costs.
enum {
    MAX_OPEN_GROUPS = 256
};

typedef struct job {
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
} job;

void eddy_worker_init(eddy_worker *out, const eddy_query *query, eddy_exchange *exchange) {
    *out = (eddy_worker){.query = query};
    eddy_fetcher_init(&out->fetcher, query->file->context, eddy_file_allowance(query->file),
                      exchange);
    out->fetcher.skips_checksums = query->options.no_checksums;
    out->binding =
        (eddy_binding){.reader = &out->fetcher.reader, .arena = {.context = query->file->context}};
}

static void close_cursors(eddy_worker *worker) {
    eddy_arena_reset(&worker->binding.arena);
    worker->machines = NULL;
    worker->runners = NULL;
}

void eddy_worker_release(eddy_worker *worker) {
    close_cursors(worker);
    eddy_late_pruner_release(&worker->late);
    eddy_fetcher_release(&worker->fetcher);
}

static eddy_status machine_for(eddy_machine **out, job *work, size_t index,
                               const eddy_program *program) {
    eddy_worker *worker = work->worker;
    if (worker->machines == NULL) {
        size_t count = work->query->stages.count + work->query->groups.count;
        worker->machines = (eddy_machine **)eddy_arena_zeroed(&worker->binding.arena, count,
                                                              sizeof(eddy_machine *));
        if (worker->machines == NULL)
            return eddy_fail_memory(work->err);
    }
    if (worker->machines[index] == NULL)
        EDDY_TRY(eddy_machine_new(&worker->machines[index], program, &worker->binding, work->err));
    *out = worker->machines[index];
    return EDDY_OK;
}

// Selects `asked` in file order, and notes where each row came from.
static eddy_status select_sorted(job *work) {
    size_t count = work->asked_count;
    uint64_t *sorted = eddy_arena_zeroed(&work->scratch.arena, 4 * count, sizeof *sorted);
    if (sorted == NULL)
        return eddy_fail_memory(work->err);
    work->positions = sorted + count;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = work->asked[i];
        work->positions[i] = i;
    }
    EDDY_TRY(eddy_poll_for(work->context, count, work->err));
    eddy_sort_tagged(sorted, work->positions, count, sorted + 2 * count);
    EDDY_TRY(eddy_poll_for(work->context, count, work->err));
    eddy_selection_release(&work->selection);
    return eddy_selection_of_rows(&work->selection, work->context, sorted, count, work->err);
}

static bool is_left_out(const eddy_query *query, uint64_t row) {
    const eddy_scan_options *options = &query->options;
    size_t deleted = eddy_lower_bound(options->deleted_rows, options->deleted_row_count, row);
    return (deleted < options->deleted_row_count && options->deleted_rows[deleted] == row) ||
           !eddy_row_ranges_touch(&query->open, row, row + 1);
}

static eddy_status select_listed(job *work, const eddy_split *split) {
    uint64_t *rows = eddy_arena_zeroed(&work->scratch.arena, split->listed_rows, sizeof *rows);
    if (rows == NULL)
        return eddy_fail_memory(work->err);
    size_t count = 0;
    for (size_t i = 0; i < split->listed_count; i++) {
        for (uint64_t row = split->listed[i].start; row < split->listed[i].stop; row++) {
            rows[count] = row;
            count += !is_left_out(work->query, row);
        }
    }
    if (count == 0)
        return EDDY_OK;
    if (eddy_is_ascending(rows, count))
        return eddy_selection_of_rows(&work->selection, work->context, rows, count, work->err);
    work->asked = rows;
    work->asked_count = count;
    return select_sorted(work);
}

static eddy_status select_run(job *work, eddy_row_range rows) {
    eddy_selection *selection = &work->selection;
    *selection = eddy_selection_of(rows.start, rows.stop);
    const eddy_row_ranges *open = &work->query->open;
    for (size_t i = eddy_row_ranges_find(open, rows.start);
         i + 1 < open->count && open->items[i].stop < rows.stop; i++)
        EDDY_TRY(eddy_selection_remove(selection, work->context, open->items[i].stop,
                                       open->items[i + 1].start, work->err));
    const uint64_t *deleted = work->query->options.deleted_rows;
    size_t deleted_count = work->query->options.deleted_row_count;
    for (size_t i = eddy_lower_bound(deleted, deleted_count, rows.start);
         i < deleted_count && deleted[i] < rows.stop; i++)
        EDDY_TRY(
            eddy_selection_remove(selection, work->context, deleted[i], deleted[i] + 1, work->err));
    return eddy_selection_settle(selection, work->context, work->err);
}

static eddy_status run_filter(job *work) {
    eddy_fetcher *fetcher = &work->worker->fetcher;
    eddy_selection *selection = &work->selection;
    for (size_t i = 0; i < work->query->stages.count && selection->count > 0; i++) {
        const eddy_stage *stage = &work->query->stages.items[i];
        if (!eddy_row_ranges_touch(&stage->doubtful, selection->start, selection->stop))
            continue;
        eddy_machine *machine = NULL;
        EDDY_TRY(eddy_plan_program(fetcher, &stage->program, selection, work->stretch, work->err));
        EDDY_TRY(eddy_fetch_pending(fetcher, work->err));
        EDDY_TRY(machine_for(&machine, work, i, &stage->program));
        EDDY_TRY(eddy_selection_filter(selection, machine, work->context, work->err));
    }
    return EDDY_OK;
}

// The first rows are those first asked for, which need not be first in the file.
static eddy_status apply_limit(job *work, uint64_t limit) {
    eddy_selection *selection = &work->selection;
    if (work->asked == NULL || selection->count == 0) {
        eddy_selection_truncate(selection, limit);
        return EDDY_OK;
    }
    if (selection->count == work->asked_count && selection->count <= limit)
        return EDDY_OK;
    size_t count = 0;
    for (size_t i = 0; i < work->asked_count && count < limit; i++) {
        uint64_t row = work->asked[count] = work->asked[i];
        count += eddy_selection_count_in(selection, row, row + 1, work->context->isa) > 0;
    }
    work->asked_count = count;
    return select_sorted(work);
}

static eddy_status restore_order(eddy_builder *builder, const job *work) {
    EDDY_TRY(eddy_poll_for(work->context, builder->count, work->err));
    eddy_builder ordered;
    eddy_vector sorted = eddy_builder_vector(builder);
    eddy_status status =
        eddy_builder_init(&ordered, work->context, builder->lane, builder->count, work->err);
    if (status == EDDY_OK) {
        eddy_builder_blank(&ordered, builder->count, true);
        status =
            eddy_builder_scatter(&ordered, work->positions, &sorted, NULL, sorted.count, work->err);
    }
    eddy_builder_release(builder);
    *builder = ordered;
    return status;
}

static eddy_status finish_column(job *work, size_t item, eddy_builder *builder) {
    const eddy_output *output = &work->query->outputs[item];
    if (work->asked != NULL)
        EDDY_TRY(restore_order(builder, work));
    eddy_array **column = &work->columns[item];
    if (output->dictionary != NULL)
        return eddy_output_dictionary_column(column, output, builder, &work->scratch, work->err);
    const eddy_dtype *dtype = output->item.dtype;
    eddy_status status =
        eddy_plain_from_builder(column, builder, dtype, output->strings, &work->scratch, work->err);
    // A field with large offsets holds more than plain strings do.
    if (status == EDDY_ELIMIT && output->field != NULL && output->strings != EDDY_STRINGS_VIEW)
        status = eddy_plain_from_builder(column, builder, dtype, EDDY_STRINGS_VIEW, &work->scratch,
                                         work->err);
    return status;
}

static eddy_status compute_group(job *work, const eddy_group *group, eddy_machine *machine) {
    size_t count = group->program.output_count;
    eddy_builder *builders = eddy_arena_zeroed(&work->scratch.arena, count, sizeof *builders);
    if (builders == NULL)
        return eddy_fail_memory(work->err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        eddy_lane lane = work->query->outputs[group->items[i]].item.array->dtype->lane;
        status =
            eddy_builder_init(&builders[i], work->context, lane, work->selection.count, work->err);
    }
    if (status == EDDY_OK)
        status = eddy_selection_compute(&work->selection, machine, builders, count,
                                        work->context->isa, work->err);
    for (size_t i = 0; i < count; i++) {
        if (status == EDDY_OK)
            status = finish_column(work, group->items[i], &builders[i]);
        eddy_builder_release(&builders[i]);
    }
    return status;
}

static eddy_status run_group(job *work, size_t index) {
    const eddy_query *query = work->query;
    const eddy_group *group = &query->groups.items[index];
    eddy_binding brief = {.reader = work->scratch.reader, .arena = {.context = work->context}};
    eddy_machine *machine = NULL;
    eddy_status status =
        work->closes_cursors
            ? eddy_machine_new(&machine, &group->program, &brief, work->err)
            : machine_for(&machine, work, query->stages.count + index, &group->program);
    if (status == EDDY_OK)
        status = compute_group(work, group, machine);
    eddy_arena_reset(&brief.arena);
    if (status != EDDY_OK && group->program.output_count == 1)
        eddy_error_context(work->err, "column \"%.*s\"",
                           EDDY_BYTES_ARGS(query->outputs[group->items[0]].item.name));
    return status;
}

// A batch that is too long for its fields is left for the scan to divide.
static eddy_status restore_fields(eddy_split_result *out, const job *work) {
    eddy_array *restored = NULL;
    eddy_status status = eddy_batch_restore(&restored, work->query, out->batch, work->err);
    if (status != EDDY_OK)
        return status == EDDY_ELIMIT ? EDDY_OK : status;
    eddy_array_release(out->batch);
    out->batch = restored;
    out->is_restored = true;
    return EDDY_OK;
}

static eddy_status run_outputs(eddy_split_result *out, job *work) {
    const eddy_query *query = work->query;
    eddy_fetcher *fetcher = &work->worker->fetcher;
    for (size_t i = 0; i < query->groups.count; i++)
        EDDY_TRY(eddy_plan_program(fetcher, &query->groups.items[i].program, &work->selection,
                                   work->stretch, work->err));
    EDDY_TRY(eddy_fetch_pending(fetcher, work->err));
    work->columns = (eddy_array **)eddy_arena_zeroed(&work->scratch.arena, query->output_count,
                                                     sizeof(eddy_array *));
    if (work->columns == NULL)
        return eddy_fail_memory(work->err);
    for (size_t i = 0; i < query->groups.count; i++)
        EDDY_TRY(run_group(work, i));
    EDDY_TRY(eddy_batch_new(&out->batch, query, work->columns, work->selection.count, work->err));
    return query->workers_restore ? restore_fields(out, work) : EDDY_OK;
}

static eddy_status run_passes(eddy_split_result *out, job *work) {
    eddy_worker *worker = work->worker;
    const eddy_passes *passes = &work->query->passes;
    for (size_t i = 0; i < passes->count; i++)
        EDDY_TRY(eddy_plan_program(&worker->fetcher, &passes->items[i].program, &work->selection,
                                   work->stretch, work->err));
    EDDY_TRY(eddy_fetch_pending(&worker->fetcher, work->err));
    out->states = eddy_allocate_zeroed(work->context, work->query->states_size);
    if (worker->runners == NULL)
        worker->runners =
            eddy_arena_zeroed(&worker->binding.arena, passes->count, sizeof *worker->runners);
    if (out->states == NULL || worker->runners == NULL)
        return eddy_fail_memory(work->err);
    for (size_t i = 0; i < passes->count; i++) {
        const eddy_pass *pass = &passes->items[i];
        eddy_status status = eddy_pass_run(pass, &worker->runners[i], &worker->binding,
                                           &work->selection, out->states, work->err);
        if (status != EDDY_OK && pass->program.output_count == 1)
            eddy_error_context(work->err, "column \"%.*s\"",
                               EDDY_BYTES_ARGS(pass->feeds.items[0].name));
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

static eddy_status run_job(eddy_split_result *out, job *work, const eddy_split *split,
                           uint64_t limit) {
    eddy_worker *worker = work->worker;
    eddy_selection *selection = &work->selection;
    EDDY_TRY(split->listed != NULL ? select_listed(work, split) : select_run(work, split->rows));
    if (selection->count > 0)
        EDDY_TRY(eddy_prune_late(&worker->late, work->query, selection,
                                 &worker->fetcher.reader.counters, work->err));
    if (selection->count == 0)
        return EDDY_OK;
    work->stretch = eddy_split_stretch(split, selection);
    bool is_only_split =
        work->stretch.stop - work->stretch.start == selection->stop - selection->start;
    work->closes_cursors = is_only_split || work->query->groups.count > MAX_OPEN_GROUPS;
    // A cursor that moves back starts to keep many chunks open.
    if (selection->start < worker->position)
        close_cursors(worker);
    worker->position = selection->stop;
    eddy_fetcher_move_to(&worker->fetcher, selection->start, selection->stop);

    eddy_status status = run_filter(work);
    if (status != EDDY_OK) {
        eddy_error_context(work->err, "the filter");
        return status;
    }
    EDDY_TRY(apply_limit(work, limit));
    if (selection->count == 0)
        return EDDY_OK;
    return work->query->is_aggregate ? run_passes(out, work) : run_outputs(out, work);
}

// Makes sure that the files under a split have not changed while it ran.
static eddy_status vouch(job *work, const eddy_split *split, eddy_status status) {
    const eddy_file *file = work->query->file;
    if (split->listed == NULL)
        return eddy_file_vouch(file, split->rows.start, split->rows.stop, status, work->err);
    if (file->container_count == 1)
        return eddy_source_vouch(file->containers[0]->source, status, work->err);
    bool *is_checked = eddy_arena_zeroed(&work->scratch.arena, file->container_count, sizeof(bool));
    if (is_checked == NULL)
        return eddy_fail_memory(work->err);
    for (size_t i = 0; i < split->listed_count && status != EDDY_ECANCELED; i++) {
        for (size_t k = eddy_file_container_at(file, split->listed[i].start);
             file->starts[k] < split->listed[i].stop; k++) {
            if (!is_checked[k])
                EDDY_TRY(eddy_source_vouch(file->containers[k]->source, EDDY_OK, work->err));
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
    job work = {
        .worker = worker,
        .query = worker->query,
        .context = file->context,
        .scratch = {.reader = reader, .arena = {.context = file->context}},
        .err = err,
    };
    eddy_status status = eddy_poll(file->context, err);
    if (status == EDDY_OK)
        status = vouch(&work, split, run_job(out, &work, split, limit));
    if (status != EDDY_OK)
        close_cursors(worker);
    size_t first = eddy_file_container_at(file, work.selection.start);
    if ((status == EDDY_ECORRUPT || status == EDDY_EUNSUPPORTED) &&
        work.selection.stop <= file->starts[first + 1])
        eddy_error_context(err, "%s", file->containers[first]->source->name);

    for (size_t i = 0; work.columns != NULL && i < work.query->output_count; i++)
        eddy_array_release(work.columns[i]);
    eddy_selection_release(&work.selection);
    eddy_arena_reset(&work.scratch.arena);
    out->counters = reader->counters;
    eddy_reader_finish(reader);
    return status;
}

void eddy_split_foresee_rows(eddy_selection *out, const eddy_query *query,
                             const eddy_split *split) {
    eddy_context *context = query->file->context;
    job work = {.query = query, .context = context, .scratch.arena.context = context};
    bool was_helping = eddy_watch_set_helping(true);
    eddy_status status =
        split->listed != NULL ? select_listed(&work, split) : select_run(&work, split->rows);
    eddy_watch_set_helping(was_helping);
    eddy_arena_reset(&work.scratch.arena);
    *out = work.selection;
    if (status != EDDY_OK)
        out->count = 0;
}

eddy_status eddy_worker_scout(eddy_selection *selection, eddy_counters *reads, eddy_worker *worker,
                              const eddy_split *split) {
    eddy_error ignored;
    job work = {
        .worker = worker,
        .query = worker->query,
        .context = worker->query->file->context,
        .selection = *selection,
        .stretch = eddy_split_stretch(split, selection),
        .err = &ignored,
    };
    eddy_status status = run_filter(&work);
    *selection = work.selection;
    // Splits are scouted as they arrive, in no order.
    close_cursors(worker);
    eddy_fetcher_move_to(&worker->fetcher, 0, 0);
    eddy_counters *counted = &worker->fetcher.reader.counters;
    reads->of[EDDY_COUNTER_READS] = counted->of[EDDY_COUNTER_READS];
    reads->of[EDDY_COUNTER_BYTES_READ] = counted->of[EDDY_COUNTER_BYTES_READ];
    *counted = (eddy_counters){0};
    return status;
}

eddy_status eddy_batch_new(eddy_array **out, const eddy_query *query, eddy_array *const *columns,
                           uint64_t length, eddy_error *err) {
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_struct,
        .dtype = query->dtype,
        .length = length,
        .children = columns,
        .child_count = query->output_count,
        .is_checked = true,
    };
    return eddy_array_make(out, query->file->context, &parts, err);
}

void eddy_split_result_release(eddy_split_result *result, const eddy_query *query) {
    eddy_query_release_states(query, result->states);
    eddy_array_release(result->batch);
    *result = (eddy_split_result){0};
}
