// The filter of a split: each conjunct in turn is planned, fetched and run on the rows still left.
#include "file/scan/job.h"
#include "file/scan/plan.h"

typedef struct eddy_ranked_stage {
    size_t index;
    uint64_t seen; // Rows, since it last changed places.
    uint64_t passed;
} ranked_stage;

static eddy_status start_ranking(eddy_worker *worker, eddy_error *err) {
    size_t count = worker->query->stages.count;
    worker->ranking = eddy_arena_zeroed(&worker->binding.arena, count, sizeof *worker->ranking);
    if (worker->ranking == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        worker->ranking[i].index = i;
    return EDDY_OK;
}

static bool passes_far_fewer(const ranked_stage *later, const ranked_stage *earlier) {
    return later->seen >= EDDY_BLOCK && earlier->seen >= EDDY_BLOCK &&
           (double)later->passed / (double)later->seen <
               0.5 * (double)earlier->passed / (double)earlier->seen;
}

// A conjunct that rejects more rows moves ahead of its like. Only counts decide, never times, and
// one that can fail neither moves nor is passed, so on a sound file the outcome stays the same.
static void improve_ranking(ranked_stage *ranking, const eddy_query *query) {
    for (size_t i = query->stages.count - 1; i > 0; i--) {
        const eddy_stage *earlier = &query->stages.items[ranking[i - 1].index];
        const eddy_stage *later = &query->stages.items[ranking[i].index];
        if (!eddy_stages_may_swap(earlier, later) ||
            !passes_far_fewer(&ranking[i], &ranking[i - 1]))
            continue;
        ranked_stage rising = ranking[i];
        ranking[i] = (ranked_stage){.index = ranking[i - 1].index};
        ranking[i - 1] = rising;
    }
}

static eddy_status run_stage(eddy_split_job *job, ranked_stage *ranked) {
    eddy_fetcher *fetcher = &job->worker->fetcher;
    eddy_selection *selection = &job->selection;
    const eddy_stage *stage = &job->query->stages.items[ranked->index];
    ranked->seen += selection->count;
    if (eddy_row_ranges_touch(&stage->doubtful, selection->start, selection->stop)) {
        eddy_machine *machine = NULL;
        EDDY_TRY(eddy_plan_program(fetcher, &stage->program, selection, job->stretch, job->err));
        EDDY_TRY(eddy_fetch_pending(fetcher, job->err));
        EDDY_TRY(eddy_split_job_machine(&machine, job, ranked->index, &stage->program));
        EDDY_TRY(eddy_selection_filter(selection, machine, job->context, job->err));
    }
    ranked->passed += selection->count;
    return EDDY_OK;
}

eddy_status eddy_split_job_filter(eddy_split_job *job) {
    const eddy_query *query = job->query;
    eddy_worker *worker = job->worker;
    if (query->stages.count == 0)
        return EDDY_OK;
    if (worker->ranking == NULL)
        EDDY_TRY(start_ranking(worker, job->err));
    for (size_t i = 0; i < query->stages.count && job->selection.count > 0; i++)
        EDDY_TRY(run_stage(job, &worker->ranking[i]));
    // Reading ahead counts on the order that was compiled.
    if (!query->file->has_remote)
        improve_ranking(worker->ranking, query);
    return EDDY_OK;
}
