// From terms to steps, in the order written, each under the demand that reaches it.
//
// A scope is a stretch of steps under one demand. A term computed in a scope that is still open can
// be used again. One that is needed after its scope has closed is computed once more, for all
// wanted rows, and is shared from then on; its failures are put off into a record, which each user
// checks under its own demand. So every term is computed a bounded number of times, and no failure
// surfaces in a row that nobody wants.
#include "engine/program.h"

// A load is cheap to repeat, and repeating it keeps blocks that nobody wants from being decoded.
enum {
    LOAD_COPIES = 4
};

// Terms that cannot be shared can multiply; this many steps for each term ends that.
enum {
    STEPS_PER_TERM = 32,
    SPARE_STEPS = 1 << 16
};

typedef struct scope {
    uint32_t id;
    uint32_t demand;
    uint32_t record;
    size_t floor; // Scopes below this one, the first aside, have a demand unrelated to ours.
} scope;

typedef struct frame {
    eddy_term *term;
    size_t outer_depth; // The number of scopes to return to.
    size_t depth;       // The number with the term's own.
    size_t branch_depth;
    bool is_shared;
    size_t next; // The operand to start, and how many are done.
    uint32_t *steps;
    uint32_t step; // An AND or OR's result so far.
} frame;

typedef struct scheduler {
    eddy_terms *terms;
    unsigned program;
    EDDY_LIST(eddy_step) steps;
    EDDY_LIST(scope) scopes;
    EDDY_LIST(frame) frames;
    uint32_t scope_count;
    uint32_t record_count;
    eddy_error *err;
} scheduler;

static const scope *top_scope(const scheduler *state) {
    return &state->scopes.items[state->scopes.count - 1];
}

// Adds a step under `within`. The arguments are copied.
static eddy_status emit(uint32_t *out, scheduler *state, const scope *within, eddy_step step) {
    if (state->steps.count >
        EDDY_MIN(STEPS_PER_TERM * state->terms->count + SPARE_STEPS, INT32_MAX))
        return eddy_fail(state->err, EDDY_ELIMIT,
                         "the expression repeats a lazy take or filter under more conditions than "
                         "the limit allows; compute that array first");
    if (step.argument_count > 0) {
        uint32_t *arguments =
            eddy_arena_allocate(state->terms->arena, step.argument_count * sizeof *arguments);
        if (arguments == NULL)
            return eddy_fail_memory(state->err);
        memcpy(arguments, step.arguments, step.argument_count * sizeof *arguments);
        step.arguments = arguments;
    }
    *out = (uint32_t)state->steps.count;
    step.demand = within->demand;
    step.record = within->record;
    step.source = step.op == EDDY_OP_MASK ? state->steps.items[step.arguments[1]].source : *out;
    return eddy_list_push(state->terms->arena, &state->steps, state->err, step);
}

static eddy_status open_scope(scheduler *state, scope opened) {
    opened.id = state->scope_count++;
    return eddy_list_push(state->terms->arena, &state->scopes, state->err, opened);
}

static eddy_status narrow(scheduler *state, eddy_op op, uint32_t by) {
    scope narrower = *top_scope(state);
    eddy_step step = {.op = op, .lane = EDDY_LANE_BIT, .argument_count = 1, .arguments = &by};
    EDDY_TRY(emit(&narrower.demand, state, top_scope(state), step));
    return open_scope(state, narrower);
}

static eddy_placement *placement_of(const scheduler *state, eddy_term *term) {
    if (term->placement.program != state->program)
        term->placement = (eddy_placement){.program = state->program};
    return &term->placement;
}

static bool is_in_open_scope(const scheduler *state, const eddy_placement *placement) {
    size_t depth = placement->depth;
    return placement->copies > 0 && depth < state->scopes.count &&
           state->scopes.items[depth].id == placement->scope &&
           (depth == 0 || depth >= top_scope(state)->floor);
}

// Whether a narrower demand could save work or avoid a failure.
static bool needs_own_demand(const scheduler *state, eddy_term *term) {
    const eddy_placement *placement = placement_of(state, term);
    bool is_shared = placement->shared_step != 0 && placement->record == 0;
    return !term->is_free && !is_shared && !is_in_open_scope(state, placement);
}

static eddy_status use_shared(uint32_t *out, scheduler *state, const eddy_placement *placement) {
    if (placement->record != 0)
        EDDY_TRY(emit(
            out, state, top_scope(state),
            (eddy_step){.op = EDDY_OP_CHECK, .lane = EDDY_LANE_BIT, .checked = placement->record}));
    *out = placement->shared_step;
    return EDDY_OK;
}

static bool is_logic(const eddy_term *term) {
    return term->op == EDDY_OP_AND || term->op == EDDY_OP_OR;
}

// Gives the term's step if it has one that serves here. Otherwise gives 0 and pushes a frame.
static eddy_status start(uint32_t *out, scheduler *state, eddy_term *term) {
    eddy_placement *placement = placement_of(state, term);
    *out = is_in_open_scope(state, placement) ? placement->step : 0;
    if (*out != 0)
        return EDDY_OK;
    if (placement->shared_step != 0)
        return use_shared(out, state, placement);

    frame pushed = {.term = term, .outer_depth = state->scopes.count};
    bool is_spent = placement->copies >= (term->argument_count == 0 ? LOAD_COPIES : 1);
    pushed.is_shared = state->scopes.count > 1 && !term->raises && !term->is_unguarded &&
                       (term->is_free || is_spent);
    if (pushed.is_shared) {
        placement->record = term->can_fail ? ++state->record_count : 0;
        EDDY_TRY(
            open_scope(state, (scope){.record = placement->record, .floor = state->scopes.count}));
    }
    pushed.depth = state->scopes.count;
    if (is_logic(term)) {
        EDDY_TRY(eddy_term_operands(state->terms, term, state->err));
    } else if (term->argument_count > 0) {
        pushed.steps =
            eddy_arena_zeroed(state->terms->arena, term->argument_count + 1, sizeof *pushed.steps);
        if (pushed.steps == NULL)
            return eddy_fail_memory(state->err);
    }
    return eddy_list_push(state->terms->arena, &state->frames, state->err, pushed);
}

// Opens the scope in which a frame's next operand is wanted.
static eddy_status prepare(scheduler *state, frame *top, eddy_term *operand) {
    const eddy_term *term = top->term;
    size_t index = top->next;
    if (term->op == EDDY_OP_CASE && index % 2 == 1) {
        top->branch_depth = state->scopes.count;
        return narrow(state, EDDY_OP_WHERE_TRUE, top->steps[index - 1]);
    }
    if (index == 0 || !needs_own_demand(state, operand))
        return EDDY_OK;
    if (term->op == EDDY_OP_MASK)
        return narrow(state, EDDY_OP_WHERE_TRUE, top->steps[0]);
    if (is_logic(term))
        return narrow(state,
                      term->op == EDDY_OP_AND ? EDDY_OP_WHERE_NOT_FALSE : EDDY_OP_WHERE_NOT_TRUE,
                      top->step);
    return EDDY_OK;
}

static eddy_status accept_in_case(scheduler *state, frame *top, size_t index, uint32_t step) {
    if (index + 1 == top->term->argument_count) {
        top->steps[index] = top_scope(state)->demand;
        top->steps[index + 1] = step;
        return EDDY_OK;
    }
    top->steps[index] = step;
    if (index % 2 == 0)
        return EDDY_OK;
    uint32_t condition = top->steps[index - 1];
    top->steps[index - 1] = top_scope(state)->demand;
    state->scopes.count = top->branch_depth;
    return narrow(state, EDDY_OP_WHERE_NOT_TRUE, condition);
}

// Hands a frame the step of the operand that it started last.
static eddy_status accept(scheduler *state, frame *top, uint32_t step) {
    size_t index = top->next++;
    if (top->term->op == EDDY_OP_CASE)
        return accept_in_case(state, top, index, step);
    if (!is_logic(top->term)) {
        top->steps[index] = step;
        return EDDY_OK;
    }
    if (index == 0) {
        top->step = step;
        return EDDY_OK;
    }
    uint32_t pair[] = {top->step, step};
    eddy_step both = {
        .op = top->term->op, .lane = EDDY_LANE_BIT, .argument_count = 2, .arguments = pair};
    return emit(&top->step, state, &state->scopes.items[top->depth - 1], both);
}

static eddy_status finish(uint32_t *out, scheduler *state) {
    const frame *top = &state->frames.items[--state->frames.count];
    eddy_term *term = top->term;
    state->scopes.count = top->depth;
    *out = top->step;
    if (!is_logic(term)) {
        uint32_t count = (uint32_t)term->argument_count + (term->op == EDDY_OP_CASE);
        eddy_step step = {.op = term->op,
                          .lane = term->lane,
                          .term = term,
                          .argument_count = count,
                          .arguments = top->steps};
        EDDY_TRY(emit(out, state, top_scope(state), step));
    }
    state->scopes.count = top->outer_depth;
    eddy_placement *placement = &term->placement;
    if (top->is_shared) {
        placement->shared_step = *out;
        return use_shared(out, state, placement);
    }
    placement->copies++;
    placement->step = *out;
    placement->depth = state->scopes.count - 1;
    placement->scope = top_scope(state)->id;
    return EDDY_OK;
}

static eddy_status place(uint32_t *out, scheduler *state, eddy_term *term) {
    EDDY_TRY(start(out, state, term));
    while (state->frames.count > 0) {
        frame *top = &state->frames.items[state->frames.count - 1];
        if (*out != 0)
            EDDY_TRY(accept(state, top, *out));
        bool has_operands = is_logic(top->term);
        if (top->next == (has_operands ? top->term->operand_count : top->term->argument_count)) {
            EDDY_TRY(finish(out, state));
            continue;
        }
        eddy_term *operand = (has_operands ? top->term->operands : top->term->arguments)[top->next];
        EDDY_TRY(prepare(state, top, operand));
        EDDY_TRY(start(out, state, operand));
    }
    return EDDY_OK;
}

static bool needs_slot(const eddy_step *step) {
    return step->op == EDDY_OP_CASE || (step->op == EDDY_OP_CALL && step->lane != EDDY_LANE_BIT);
}

// A slot is free again after the last step that reads it, so a long chain stays in cache.
static eddy_status assign_slots(eddy_program *program, eddy_step *steps, eddy_arena *arena,
                                eddy_error *err) {
    uint32_t *last_use = eddy_arena_zeroed(arena, 2 * program->step_count, sizeof *last_use);
    if (last_use == NULL)
        return eddy_fail_memory(err);
    for (uint32_t i = 0; i < program->step_count; i++) {
        for (size_t k = 0; k < steps[i].argument_count; k++)
            last_use[steps[steps[i].arguments[k]].source] = i;
    }
    for (size_t i = 0; i < program->output_count; i++)
        last_use[steps[program->outputs[i]].source] = UINT32_MAX;

    uint32_t *next_free = last_use + program->step_count;
    uint32_t first_free[EDDY_LANE_SPAN + 1] = {0}; // By lane. Slot 0 is not used.
    program->slot_count = 1;
    for (uint32_t i = 0; i < program->step_count; i++) {
        if (needs_slot(&steps[i])) {
            uint32_t *first = &first_free[steps[i].lane];
            steps[i].slot = *first != 0 ? *first : (uint32_t)program->slot_count++;
            *first = next_free[*first];
        }
        for (size_t k = 0; k < steps[i].argument_count; k++) {
            uint32_t source = steps[steps[i].arguments[k]].source;
            if (last_use[source] != i || steps[source].slot == 0)
                continue;
            last_use[source] = 0;
            next_free[steps[source].slot] = first_free[steps[source].lane];
            first_free[steps[source].lane] = steps[source].slot;
        }
    }
    return EDDY_OK;
}

static bool is_load(const eddy_term *term) {
    return term->op == EDDY_OP_LOAD || term->op == EDDY_OP_LOAD_TEST;
}

// A load, or a call on different loads: nothing in it is shared or has a demand of its own.
static bool is_shallow(const eddy_term *term) {
    if (term->op != EDDY_OP_CALL || term->argument_count > EDDY_MAX_STRICT_ARGUMENTS)
        return is_load(term);
    for (size_t i = 0; i < term->argument_count; i++) {
        if (!is_load(term->arguments[i]) || term->arguments[i]->uses > 1)
            return false;
    }
    return true;
}

// One operation at a time is how most programs use arrays, and on a few rows the general way would
// cost more than the work.
static eddy_status schedule_shallow(eddy_program *out, eddy_arena *arena, const eddy_term *term,
                                    eddy_error *err) {
    static const uint32_t NUMBERS[] = {1, 2, 3, 4, 5};
    _Static_assert(EDDY_COUNT_OF(NUMBERS) > EDDY_MAX_STRICT_ARGUMENTS, "a number for each step");
    uint32_t last = (uint32_t)term->argument_count + 1;
    eddy_step *steps = eddy_arena_allocate(arena, (last + 1) * sizeof *steps);
    if (steps == NULL)
        return eddy_fail_memory(err);
    steps[0] = (eddy_step){.op = EDDY_OP_ROOT, .lane = EDDY_LANE_BIT};
    for (uint32_t i = 1; i <= last; i++) {
        const eddy_term *own = i < last ? term->arguments[i - 1] : term;
        steps[i] = (eddy_step){.op = own->op, .lane = own->lane, .term = own, .source = i};
    }
    steps[last].arguments = NUMBERS;
    steps[last].argument_count = last - 1;
    steps[last].slot = needs_slot(&steps[last]);
    *out = (eddy_program){
        .steps = steps,
        .step_count = last + 1,
        .outputs = &NUMBERS[last - 1],
        .output_count = 1,
        .slot_count = 2,
        .record_count = 1,
    };
    return EDDY_OK;
}

eddy_status eddy_schedule(eddy_program *out, eddy_terms *terms, eddy_term *const *outputs,
                          size_t count, eddy_error *err) {
    if (count == 1 && is_shallow(outputs[0]))
        return schedule_shallow(out, terms->arena, outputs[0], err);
    scheduler state = {.terms = terms, .program = ++terms->program_count, .err = err};
    uint32_t *steps = eddy_arena_zeroed(terms->arena, count, sizeof *steps);
    if (steps == NULL)
        return eddy_fail_memory(err);
    uint32_t root = 0;
    EDDY_TRY(open_scope(&state, (scope){0}));
    EDDY_TRY(emit(&root, &state, top_scope(&state),
                  (eddy_step){.op = EDDY_OP_ROOT, .lane = EDDY_LANE_BIT}));
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(place(&steps[i], &state, outputs[i]));
    *out = (eddy_program){
        .steps = state.steps.items,
        .step_count = state.steps.count,
        .outputs = steps,
        .output_count = count,
        .record_count = state.record_count + 1,
    };
    return assign_slots(out, state.steps.items, terms->arena, err);
}

eddy_status eddy_compile(eddy_program *out, eddy_terms *terms, const eddy_array *array,
                         eddy_part part, eddy_error *err) {
    eddy_term *term = NULL;
    EDDY_TRY(eddy_lower(&term, terms, array, part, err));
    return eddy_schedule(out, terms, &term, 1, err);
}
