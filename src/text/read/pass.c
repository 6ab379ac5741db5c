#include "text/read/pass.h"

#include "base/signal.h"
#include "base/threads.h"

enum {
    MAX_THREADS = 256,
    CHUNKS_PER_THREAD = 4
};

typedef struct slot {
    eddy_text_result result;
    eddy_arena arena;
    bool is_ready;
} slot;

typedef struct helper {
    eddy_task task;
    eddy_text_pass *pass;
    bool is_active;
} helper;

// The signal's lock guards all that changes, but for the input and the slots that are running.
struct eddy_text_pass {
    eddy_arena arena;
    eddy_text_input *input;
    const eddy_text_parser *parser;
    const eddy_text_job *job;
    bool is_survey;
    eddy_signal signal;
    bool is_cutting; // A thread has the input.
    bool has_ended;
    slot *slots; // A ring, from chunk number `taken` up to `started`.
    size_t slot_count;
    uint64_t taken;
    uint64_t started;
    bool is_lent; // Chunk `taken` is with the caller.
    helper *helpers;
    unsigned helper_count;
};

static bool has_room(const eddy_text_pass *pass) {
    return !pass->has_ended && pass->started - pass->taken < pass->slot_count;
}

static eddy_status parse(eddy_text_result *result, const eddy_text_pass *pass) {
    eddy_text_chunk *chunk = &result->chunk;
    EDDY_TRY(eddy_text_chunk_check(&result->not_utf8_line, pass->job, chunk, &result->error));
    if (pass->is_survey)
        return pass->parser->survey(&result->survey, pass->job, chunk, &result->error);
    eddy_status status = pass->parser->convert(&result->batch, pass->job, chunk, &result->error);
    eddy_arena_reset(chunk->arena); // The next chunk on this thread finds the memory in cache.
    return status;
}

// Does one chunk, if it can. Called, and returns, with the lock held.
static bool work(eddy_text_pass *pass) {
    if (pass->is_cutting || !has_room(pass))
        return false;
    slot *claimed = &pass->slots[pass->started++ % pass->slot_count];
    eddy_text_result *result = &claimed->result;
    eddy_text_input *input = pass->input;
    pass->is_cutting = true;
    eddy_signal_unlock(&pass->signal);

    result->status =
        eddy_text_input_next(&result->chunk, input, pass->parser, pass->job, &result->error);
    result->read = input->offset - EDDY_MIN(input->rest.size, input->offset);
    result->chunk.arena = &claimed->arena;

    eddy_signal_lock(&pass->signal);
    pass->is_cutting = false;
    pass->has_ended |= result->status != EDDY_OK || result->chunk.is_last;
    eddy_signal_notify(&pass->signal);
    eddy_signal_unlock(&pass->signal);

    if (result->status == EDDY_OK)
        result->status = parse(result, pass);

    eddy_signal_lock(&pass->signal);
    claimed->is_ready = true;
    eddy_signal_notify(&pass->signal);
    return true;
}

static void help(eddy_task *task) {
    helper *self = (helper *)task;
    eddy_text_pass *pass = self->pass;
    eddy_signal_lock(&pass->signal);
    // When the ring is full the consumer is the slower, and a writer can use this thread.
    while (has_room(pass)) {
        if (!work(pass))
            eddy_signal_wait(&pass->signal);
    }
    self->is_active = false;
    eddy_signal_unlock(&pass->signal);
}

static void call_helpers(eddy_text_pass *pass) {
    for (unsigned i = 0; i < pass->helper_count && has_room(pass); i++) {
        if (pass->helpers[i].is_active)
            continue;
        pass->helpers[i].is_active = true;
        eddy_threads_submit(pass->job->context->threads, &pass->helpers[i].task,
                            pass->helper_count);
    }
}

eddy_status eddy_text_pass_new(eddy_text_pass **out, eddy_text_input *input,
                               const eddy_text_parser *parser, const eddy_text_job *job,
                               bool is_survey, eddy_error *err) {
    *out = NULL;
    uint64_t chunks = eddy_divide_up(input->source->size, job->chunk_size);
    unsigned threads = EDDY_MIN(job->options->threads, MAX_THREADS);
    threads = (unsigned)EDDY_MAX(EDDY_MIN(threads, chunks), 1);
    size_t slot_count = threads > 1 ? (size_t)CHUNKS_PER_THREAD * threads : 1;
    eddy_arena arena = {.context = job->context};
    eddy_text_pass *pass = eddy_arena_allocate(&arena, sizeof *pass);
    slot *slots = eddy_arena_zeroed(&arena, slot_count, sizeof *slots);
    helper *helpers = eddy_arena_zeroed(&arena, threads - 1, sizeof *helpers);
    if (pass == NULL || slots == NULL || helpers == NULL) {
        eddy_arena_reset(&arena);
        return eddy_fail_memory(err);
    }
    *pass = (eddy_text_pass){
        .arena = arena,
        .input = input,
        .parser = parser,
        .job = job,
        .is_survey = is_survey,
        .slots = slots,
        .slot_count = slot_count,
        .helpers = helpers,
        .helper_count = threads - 1,
    };
    eddy_signal_init(&pass->signal);
    for (size_t i = 0; i < slot_count; i++)
        slots[i].arena.context = job->context;
    for (unsigned i = 0; i < pass->helper_count; i++)
        helpers[i] = (helper){.task = {.run = help}, .pass = pass};
    *out = pass;
    return EDDY_OK;
}

static void empty_slot(slot *used) {
    eddy_buffer_release(&used->result.chunk.text);
    eddy_array_release(used->result.batch);
    eddy_arena_reset(&used->arena);
    used->result = (eddy_text_result){0};
    used->is_ready = false;
}

bool eddy_text_pass_is_orphaned(const eddy_text_pass *pass) {
    return pass != NULL && pass->helper_count > 0 && eddy_task_is_orphaned(&pass->helpers[0].task);
}

void eddy_text_pass_release(eddy_text_pass *pass) {
    if (pass == NULL)
        return;
    eddy_signal_lock(&pass->signal);
    pass->has_ended = true;
    eddy_signal_notify(&pass->signal);
    eddy_signal_unlock(&pass->signal);
    for (unsigned i = 0; i < pass->helper_count; i++)
        eddy_threads_withdraw(pass->arena.context->threads, &pass->helpers[i].task);
    for (size_t i = 0; i < pass->slot_count; i++)
        empty_slot(&pass->slots[i]);
    eddy_signal_release(&pass->signal);
    eddy_arena arena = pass->arena;
    eddy_arena_reset(&arena);
}

eddy_text_result *eddy_text_pass_next(eddy_text_pass *pass) {
    if (pass->is_lent)
        empty_slot(&pass->slots[pass->taken % pass->slot_count]);
    eddy_signal_lock(&pass->signal);
    pass->taken += pass->is_lent;
    pass->is_lent = true;
    slot *next = &pass->slots[pass->taken % pass->slot_count];
    call_helpers(pass);
    while (!next->is_ready) {
        if (!work(pass))
            eddy_signal_wait(&pass->signal);
    }
    eddy_signal_unlock(&pass->signal);
    return &next->result;
}
