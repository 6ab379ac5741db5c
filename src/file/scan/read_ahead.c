#include "file/scan/read_ahead.h"

#include "file/scan/plan.h"
#include "io/remote/client.h"

enum {
    MAX_SPLITS_AHEAD = 1024,
    // After so many splits in a row have kept so many rows each, the next will hardly keep none.
    TRUSTED_STREAK = 4,
    MANY_ROWS = 32
};

typedef enum phase {
    PHASE_FILTER, // Only the filter's segments are wished for.
    PHASE_SCOUTING,
    PHASE_WISHED
} phase;

typedef struct upcoming {
    eddy_split split;
    eddy_selection selection;
    eddy_wish_list wishes;
    phase phase;
    bool is_done;
} upcoming;

// The prefetcher's lock guards all of it, but for the scout and the selection that it is filtering.
struct eddy_read_ahead {
    const eddy_query *query;
    eddy_prefetcher prefetcher;
    eddy_splitter splitter;
    eddy_worker planner;
    eddy_worker scout;
    bool is_scouting;
    size_t streak;
    uint64_t first; // A ring, from this split number up to `stop`.
    uint64_t stop;
    size_t capacity;
    upcoming ring[];
};

static size_t size_for(size_t capacity) {
    return sizeof(eddy_read_ahead) + capacity * sizeof(upcoming);
}

static upcoming *at(eddy_read_ahead *ahead, uint64_t number) {
    return &ahead->ring[number % ahead->capacity];
}

eddy_status eddy_read_ahead_new(eddy_read_ahead **out, const eddy_query *query, unsigned threads,
                                size_t running, eddy_error *err) {
    size_t capacity = MAX_SPLITS_AHEAD + running;
    eddy_read_ahead *ahead = *out = eddy_allocate(query->file->context, size_for(capacity));
    if (ahead == NULL)
        return eddy_fail_memory(err);
    *ahead = (eddy_read_ahead){.query = query, .capacity = capacity};
    eddy_prefetcher_init(&ahead->prefetcher, query->file->context);
    eddy_splitter_init(&ahead->splitter, query, threads);
    eddy_worker_init(&ahead->planner, query, NULL);
    eddy_worker_init(&ahead->scout, query, NULL);
    ahead->scout.fetcher.prefetcher = &ahead->prefetcher;
    ahead->scout.fetcher.skips_checksums = true; // What it computes is only a hint.
    return EDDY_OK;
}

static void retire_first(eddy_read_ahead *ahead) {
    upcoming *oldest = at(ahead, ahead->first++);
    eddy_wish_list_close(&oldest->wishes);
    eddy_selection_release(&oldest->selection);
}

void eddy_read_ahead_release(eddy_read_ahead *ahead) {
    if (ahead == NULL)
        return;
    while (ahead->first < ahead->stop)
        retire_first(ahead);
    eddy_worker_release(&ahead->scout);
    eddy_worker_release(&ahead->planner);
    eddy_prefetcher_release(&ahead->prefetcher);
    eddy_free(ahead->query->file->context, ahead, size_for(ahead->capacity));
}

eddy_prefetcher *eddy_read_ahead_prefetcher(eddy_read_ahead *ahead) {
    return &ahead->prefetcher;
}

static void wish_for(eddy_read_ahead *ahead, upcoming *next, const eddy_program *program) {
    eddy_fetcher *fetcher = &ahead->planner.fetcher;
    fetcher->wishes = &next->wishes;
    (void)eddy_plan_program(fetcher, program, &next->selection,
                            eddy_split_stretch(&next->split, &next->selection), NULL);
}

static void wish_for_outputs(eddy_read_ahead *ahead, upcoming *next) {
    const eddy_query *query = ahead->query;
    for (size_t i = 0; i < query->groups.count && next->selection.count > 0; i++)
        wish_for(ahead, next, &query->groups.items[i].program);
    for (size_t i = 0; i < query->passes.count && next->selection.count > 0; i++)
        wish_for(ahead, next, &query->passes.items[i].program);
    eddy_selection_release(&next->selection);
    next->phase = PHASE_WISHED;
}

// Returns whether the filter may leave any row out.
static bool wish_for_filter(eddy_read_ahead *ahead, upcoming *next) {
    const eddy_selection *rows = &next->selection;
    bool is_doubtful = false;
    for (size_t i = 0; i < ahead->query->stages.count && rows->count > 0; i++) {
        const eddy_stage *stage = &ahead->query->stages.items[i];
        if (!eddy_row_ranges_touch(&stage->doubtful, rows->start, rows->stop))
            continue;
        wish_for(ahead, next, &stage->program);
        is_doubtful = true;
    }
    return is_doubtful;
}

static void admit(eddy_read_ahead *ahead) {
    upcoming *next = at(ahead, ahead->stop++);
    *next = (upcoming){.split = eddy_splitter_next(&ahead->splitter)};
    eddy_wish_list_open(&next->wishes, &ahead->prefetcher);
    eddy_split_foresee_rows(&next->selection, ahead->query, &next->split);
    // A lookup has one split, and statistics have already said that it may well match.
    bool is_alone = ahead->stop == 1 && eddy_splitter_is_done(&ahead->splitter);
    bool is_scattered = next->selection.stop - next->selection.start > EDDY_MAX_SPLIT_ROWS;
    if (!wish_for_filter(ahead, next) || is_alone || is_scattered ||
        ahead->streak >= TRUSTED_STREAK)
        wish_for_outputs(ahead, next);
}

static bool has_room(const eddy_read_ahead *ahead, uint64_t splits, uint64_t bytes) {
    const eddy_prefetcher *prefetcher = &ahead->prefetcher;
    return !eddy_splitter_is_done(&ahead->splitter) && ahead->stop - ahead->first < splits &&
           prefetcher->held_bytes + prefetcher->waiting_bytes < bytes;
}

// Splits come in once half of the room is free, so that neighbours can share requests.
static void admit_many(eddy_read_ahead *ahead) {
    // A scan with a limit may end at any split, so its reach grows with how far it has come.
    uint64_t splits = MAX_SPLITS_AHEAD;
    if (ahead->query->options.has_limit)
        splits = EDDY_MIN(2 + 8 * ahead->first, splits);
    // While filters are scouted, half of the budget is left for outputs.
    bool scouts = ahead->query->stages.count > 0 && ahead->streak < TRUSTED_STREAK;
    uint64_t bytes = scouts ? ahead->prefetcher.budget / 2 : ahead->prefetcher.budget;
    if (!has_room(ahead, splits / 2 + 1, bytes / 2))
        return;
    while (has_room(ahead, splits, bytes))
        admit(ahead);
}

static bool has_arrived(upcoming *split) {
    return !eddy_wish_list_is_awaited(&split->wishes) &&
           split->wishes.sent_count == split->wishes.wishes.count;
}

// Lets go of the lock meanwhile. After a failure the split's worker will meet it too.
static void scout(eddy_read_ahead *ahead, upcoming *next) {
    ahead->is_scouting = true;
    next->phase = PHASE_SCOUTING;
    eddy_signal_unlock(&ahead->prefetcher.signal);
    eddy_requests_advance(ahead->prefetcher.context);
    eddy_counters reads = {0};
    if (eddy_worker_scout(&next->selection, &reads, &ahead->scout, &next->split) != EDDY_OK)
        next->selection.count = 0;
    eddy_signal_lock(&ahead->prefetcher.signal);
    eddy_counters_add(&ahead->prefetcher.counters, &reads);
    ahead->streak = next->selection.count >= MANY_ROWS ? ahead->streak + 1 : 0;
    ahead->is_scouting = false;
    wish_for_outputs(ahead, next);
    eddy_requests_announce(ahead->prefetcher.context);
}

// Does what can be done without waiting, but scouts at most one split. Returns whether it did.
static bool advance(eddy_read_ahead *ahead) {
    admit_many(ahead);
    upcoming *ready = NULL;
    for (uint64_t number = ahead->first; number < ahead->stop && ready == NULL; number++) {
        upcoming *next = at(ahead, number);
        if (next->phase != PHASE_FILTER)
            continue;
        if (ahead->streak >= TRUSTED_STREAK)
            wish_for_outputs(ahead, next);
        else if (!ahead->is_scouting && has_arrived(next))
            ready = next;
    }
    // The outputs of splits that are scouted in a row are sent for together, and so share requests.
    if (ready != NULL)
        scout(ahead, ready);
    else if (!ahead->is_scouting)
        eddy_prefetcher_send(&ahead->prefetcher);
    return ready != NULL;
}

// A split whose filter does not fit in the budget cannot be scouted, and has to go on without.
static bool can_start(eddy_read_ahead *ahead, upcoming *own) {
    if (own->phase == PHASE_SCOUTING || (ahead->is_scouting && !has_arrived(own)) ||
        eddy_wish_list_is_awaited(&own->wishes))
        return false;
    if (own->phase == PHASE_FILTER && !has_arrived(own))
        wish_for_outputs(ahead, own);
    return own->phase == PHASE_WISHED;
}

// Called, and returns, with the lock held.
static eddy_status await(eddy_read_ahead *ahead, upcoming *own, eddy_error *err) {
    eddy_context *context = ahead->prefetcher.context;
    for (;;) {
        size_t seen = eddy_requests_news(context);
        bool has_scouted = advance(ahead);
        if (!has_scouted && can_start(ahead, own))
            return EDDY_OK;
        eddy_signal_unlock(&ahead->prefetcher.signal);
        if (!has_scouted)
            eddy_requests_await_news(context, seen);
        eddy_status status = eddy_poll(context, err);
        eddy_signal_lock(&ahead->prefetcher.signal);
        EDDY_TRY(status);
    }
}

// The latest split that is done stays, since the next often shares segments with it.
static void retire_done(eddy_read_ahead *ahead) {
    while (ahead->first + 1 < ahead->stop && at(ahead, ahead->first)->is_done &&
           at(ahead, ahead->first + 1)->is_done)
        retire_first(ahead);
}

eddy_status eddy_read_ahead_run(eddy_split_result *out, eddy_read_ahead *ahead, eddy_worker *worker,
                                uint64_t number, uint64_t limit, eddy_error *err) {
    *out = (eddy_split_result){0};
    eddy_prefetcher *prefetcher = &ahead->prefetcher;
    eddy_signal_lock(&prefetcher->signal);
    while (ahead->stop <= number)
        admit(ahead);
    upcoming *own = at(ahead, number);
    own->wishes.is_urgent = true;
    eddy_status status = await(ahead, own, err);
    eddy_signal_unlock(&prefetcher->signal);
    if (status != EDDY_OK)
        return status;
    eddy_requests_advance(prefetcher->context);
    status = eddy_worker_run(out, worker, &own->split, limit, err);

    eddy_counters reads = {0};
    eddy_signal_lock(&prefetcher->signal);
    if (out->batch == NULL && out->states == NULL)
        ahead->streak = 0;
    own->is_done = true;
    retire_done(ahead);
    eddy_prefetcher_count(prefetcher, &reads);
    eddy_signal_unlock(&prefetcher->signal);
    eddy_context_add_counters(prefetcher->context, &reads);
    eddy_counters_add(&out->counters, &reads);
    return status;
}
