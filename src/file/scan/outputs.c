// The outputs of a split: each group of columns, or each pass of aggregates, is planned, fetched
// and run.
#include "encodings/finish.h"
#include "encodings/plain.h"
#include "engine/run.h"
#include "engine/selected_rows.h"
#include "file/arrow_fields.h"
#include "file/scan/job.h"
#include "file/scan/plan.h"

// Waking a thread takes about as long as making half this many values, and opening a column as
// making the others.
enum {
    LEAST_SHARED_VALUES = 96 << 10,
    VALUES_FOR_OPENING = 8 << 10
};

static eddy_status restore_order(eddy_builder *builder, const eddy_split_job *job) {
    EDDY_TRY(eddy_poll_for(job->context, builder->count, job->err));
    eddy_builder ordered;
    eddy_vector sorted = eddy_builder_vector(builder);
    eddy_status status =
        eddy_builder_init(&ordered, job->context, builder->lane, builder->count, job->err);
    if (status == EDDY_OK) {
        eddy_builder_blank(&ordered, builder->count, true);
        status =
            eddy_builder_scatter(&ordered, job->positions, &sorted, NULL, sorted.count, job->err);
    }
    eddy_builder_release(builder);
    *builder = ordered;
    return status;
}

static eddy_status finish_column(eddy_split_job *job, size_t item, eddy_builder *builder) {
    const eddy_output *output = &job->query->outputs[item];
    if (job->positions != NULL)
        EDDY_TRY(restore_order(builder, job));
    eddy_array **column = &job->columns[item];
    if (output->dictionary != NULL)
        return eddy_output_dictionary_column(column, output, builder, &job->scratch, job->err);
    const eddy_dtype *dtype = output->item.dtype;
    eddy_status status =
        eddy_plain_from_builder(column, builder, dtype, output->strings, &job->scratch, job->err);
    // A field with large offsets holds more than plain strings do.
    if (status == EDDY_ELIMIT && output->field != NULL && output->strings != EDDY_STRINGS_VIEW)
        status = eddy_plain_from_builder(column, builder, dtype, EDDY_STRINGS_VIEW, &job->scratch,
                                         job->err);
    return status;
}

static eddy_status compute_group(eddy_split_job *job, const eddy_group *group,
                                 eddy_machine *machine) {
    size_t count = group->program.output_count;
    eddy_builder *builders = eddy_arena_zeroed(&job->scratch.arena, count, sizeof *builders);
    if (builders == NULL)
        return eddy_fail_memory(job->err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++) {
        eddy_lane lane = job->query->outputs[group->items[i]].item.array->dtype->lane;
        status =
            eddy_builder_init(&builders[i], job->context, lane, job->selection.count, job->err);
    }
    if (status == EDDY_OK)
        status = eddy_selection_compute(&job->selection, machine, builders, count,
                                        job->context->isa, job->err);
    for (size_t i = 0; i < count; i++) {
        if (status == EDDY_OK)
            status = finish_column(job, group->items[i], &builders[i]);
        eddy_builder_release(&builders[i]);
    }
    return status;
}

// With a recorded field, a column may have to be finished twice, and that takes its views or spans.
static bool needs_no_machine(const eddy_split_job *job, const eddy_group *group) {
    const eddy_output *output = &job->query->outputs[group->items[0]];
    if (group->program.output_count != 1 || job->positions != NULL || output->field != NULL ||
        output->dictionary != NULL)
        return false;
    const eddy_array *array = output->item.array;
    const eddy_step *step = &group->program.steps[group->program.outputs[0]];
    bool is_only_read = step->op == EDDY_OP_LOAD && step->term->array == array;
    return array->encoding == &eddy_encoding_struct ||
           (is_only_read && eddy_selected_rows_suit(array->dtype, output->strings));
}

static eddy_status compute_selected(eddy_split_job *job, size_t item) {
    const eddy_output *output = &job->query->outputs[item];
    return eddy_selected_rows_compute(&job->columns[item], output->item.array, &job->selection,
                                      output->strings, &job->scratch, job->err);
}

static eddy_status run_machine(eddy_split_job *job, size_t index) {
    const eddy_query *query = job->query;
    const eddy_group *group = &query->groups.items[index];
    eddy_binding brief = {.reader = job->scratch.reader, .arena = {.context = job->context}};
    eddy_machine *machine = NULL;
    eddy_status status =
        job->closes_cursors
            ? eddy_machine_new(&machine, &group->program, &brief, job->err)
            : eddy_split_job_machine(&machine, job, query->stages.count + index, &group->program);
    if (status == EDDY_OK)
        status = compute_group(job, group, machine);
    eddy_arena_reset(&brief.arena);
    return status;
}

static eddy_status run_group(eddy_split_job *job, size_t index) {
    const eddy_query *query = job->query;
    const eddy_group *group = &query->groups.items[index];
    eddy_status status = needs_no_machine(job, group) ? compute_selected(job, group->items[0])
                                                      : run_machine(job, index);
    if (status != EDDY_OK && group->program.output_count == 1)
        eddy_error_context(job->err, "column \"%.*s\"",
                           EDDY_BYTES_ARGS(query->outputs[group->items[0]].item.name));
    return status;
}

// A batch that is too long for its fields is left for the scan to divide.
static eddy_status restore_fields(eddy_split_result *out, const eddy_split_job *job) {
    eddy_array *restored = NULL;
    eddy_status status = eddy_batch_restore(&restored, job->query, out->batch, job->err);
    if (status != EDDY_OK)
        return status == EDDY_ELIMIT ? EDDY_OK : status;
    eddy_array_release(out->batch);
    out->batch = restored;
    out->is_restored = true;
    return EDDY_OK;
}

static eddy_status fetch_groups(const eddy_split_job *job, size_t first, size_t stop) {
    eddy_fetcher *fetcher = &job->worker->fetcher;
    for (size_t i = first; i < stop; i++)
        EDDY_TRY(eddy_plan_program(fetcher, &job->query->groups.items[i].program, &job->selection,
                                   job->stretch, job->err));
    return eddy_fetch_pending(fetcher, job->err);
}

// Its segments are still in cache when they are decoded.
static eddy_status fetch_and_run_group(eddy_split_job *job, size_t index) {
    EDDY_TRY(fetch_groups(job, index, index + 1));
    return run_group(job, index);
}

static void run_offered_groups(eddy_split_job *job, eddy_board *board, eddy_offer *offer) {
    for (size_t group = 0; eddy_offer_take(&group, offer);) {
        if (fetch_and_run_group(job, group) != EDDY_OK)
            eddy_board_report_failure(board, offer, group, job->err);
    }
}

void eddy_worker_assist(eddy_counters *out, eddy_worker *worker, eddy_board *board,
                        eddy_offer *offer) {
    eddy_error error;
    const eddy_split_job *host = offer->job;
    eddy_split_job job = eddy_split_job_start(worker, &error);
    job.selection = host->selection;
    job.stretch = host->stretch;
    job.positions = host->positions;
    job.columns = host->columns;
    job.closes_cursors = true;
    eddy_worker_close_cursors(worker);
    eddy_fetcher_move_to(&worker->fetcher, job.selection.start, job.selection.stop);
    run_offered_groups(&job, board, offer);
    eddy_arena_reset(&job.scratch.arena);
    atomic_fetch_add(&offer->spent, worker->fetcher.reader.allowance.spent);
    *out = worker->fetcher.reader.counters;
    eddy_reader_finish(&worker->fetcher.reader);
}

static eddy_status share_groups(eddy_counters *of_guests, eddy_split_job *job) {
    eddy_board *board = job->worker->board;
    eddy_offer offer = {.job = job, .part_count = job->query->groups.count};
    eddy_board_post(board, &offer);
    run_offered_groups(job, board, &offer);
    eddy_status status = eddy_board_withdraw(board, &offer, job->context, job->err);
    *of_guests = offer.counters;
    EDDY_TRY(status);
    // The expansion limit is on the batch, whichever threads made it.
    return eddy_allowance_spend(&job->worker->fetcher.reader.allowance, offer.spent,
                                "the other columns of a batch", job->err);
}

static bool is_worth_sharing(const eddy_split_job *job) {
    size_t count = job->query->groups.count;
    return job->worker->board != NULL && count > 1 &&
           count * (job->selection.count + VALUES_FOR_OPENING) >= LEAST_SHARED_VALUES;
}

static eddy_status run_groups(eddy_split_result *out, eddy_split_job *job) {
    size_t count = job->query->groups.count;
    bool prefers_batches = job->query->file->prefers_batches;
    if (!prefers_batches && is_worth_sharing(job))
        return share_groups(&out->counters, job);
    // Threads that work through the same segments share the reading of a batch, too.
    bool fetches_at_once = prefers_batches || job->worker->fetcher.exchange != NULL;
    if (fetches_at_once)
        EDDY_TRY(fetch_groups(job, 0, count));
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(fetches_at_once ? run_group(job, i) : fetch_and_run_group(job, i));
    return EDDY_OK;
}

static eddy_status make_batch(eddy_split_result *out, eddy_split_job *job) {
    const eddy_query *query = job->query;
    job->columns = (eddy_array **)eddy_arena_zeroed(&job->scratch.arena, query->output_count,
                                                    sizeof(eddy_array *));
    if (job->columns == NULL)
        return eddy_fail_memory(job->err);
    EDDY_TRY(run_groups(out, job));
    EDDY_TRY(eddy_batch_new(&out->batch, query, job->columns, job->selection.count, job->err));
    return query->workers_restore ? restore_fields(out, job) : EDDY_OK;
}

static eddy_status run_passes(eddy_split_result *out, eddy_split_job *job) {
    eddy_worker *worker = job->worker;
    const eddy_passes *passes = &job->query->passes;
    for (size_t i = 0; i < passes->count; i++)
        EDDY_TRY(eddy_plan_program(&worker->fetcher, &passes->items[i].program, &job->selection,
                                   job->stretch, job->err));
    EDDY_TRY(eddy_fetch_pending(&worker->fetcher, job->err));
    out->states = eddy_allocate_zeroed(job->context, job->query->states_size);
    if (worker->runners == NULL)
        worker->runners =
            eddy_arena_zeroed(&worker->binding.arena, passes->count, sizeof *worker->runners);
    if (out->states == NULL || worker->runners == NULL)
        return eddy_fail_memory(job->err);
    for (size_t i = 0; i < passes->count; i++) {
        const eddy_pass *pass = &passes->items[i];
        eddy_status status = eddy_pass_run(pass, &worker->runners[i], &worker->binding,
                                           &job->selection, out->states, job->err);
        if (status != EDDY_OK && pass->program.output_count == 1)
            eddy_error_context(job->err, "column \"%.*s\"",
                               EDDY_BYTES_ARGS(pass->feeds.items[0].name));
        EDDY_TRY(status);
    }
    return EDDY_OK;
}

eddy_status eddy_split_job_outputs(eddy_split_result *out, eddy_split_job *job) {
    return job->query->is_aggregate ? run_passes(out, job) : make_batch(out, job);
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
