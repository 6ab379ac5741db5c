#include "engine/in_place.h"
#include "engine/machine_state.h"
#include "kernels/bits.h"
#include "kernels/logic.h"

// Spare room that loads may borrow, since no kernel runs while one does.
enum {
    SPARE_POSITIONS = 0,
    SPARE_SHIFTED = 1
};

enum {
    CACHE_LINE = 64,
    LINES_PER_STEP = 24
};

eddy_status eddy_machine_new(eddy_machine **out, const eddy_program *program, eddy_binding *binding,
                             eddy_error *err) {
    eddy_arena *arena = &binding->arena;
    eddy_machine *machine = eddy_arena_zeroed(
        arena, 1,
        sizeof *machine + program->step_count * sizeof(eddy_register) +
            program->slot_count * sizeof(eddy_slot) + program->record_count * sizeof(eddy_record));
    if (machine == NULL)
        return eddy_fail_memory(err);
    machine->program = program;
    machine->binding = binding;
    machine->depth = binding->depth;
    machine->registers = (eddy_register *)(machine + 1);
    machine->slots = (eddy_slot *)(machine->registers + program->step_count);
    machine->records = (eddy_record *)(machine->slots + program->slot_count);
    machine->call.isa = binding->reader->isa;
    machine->call.binding = binding;
    *out = machine;
    return EDDY_OK;
}

eddy_status eddy_machine_open_load(eddy_register *out, eddy_machine *machine, const eddy_term *term,
                                   eddy_error *err) {
    eddy_binding *binding = machine->binding;
    unsigned depth = binding->depth;
    binding->depth = machine->depth;
    eddy_cursor *cursor = NULL;
    eddy_status status = eddy_cursor_open_test(&cursor, eddy_term_source(term)->array,
                                               term->predicate, binding, err);
    binding->depth = depth;
    out->state = cursor;
    return status;
}

// Plain rows need no cursor: the register points at them.
static void point_at_rows(eddy_register *out, const eddy_machine *machine, const eddy_term *load) {
    const eddy_array *array = load->array;
    uint64_t start = machine->rows->start + load->offset;
    size_t count = machine->count;
    out->vector =
        eddy_vector_flat(load->lane, eddy_in_place_values(&out->bits, array, start, count), count);
    if (load->lane != EDDY_LANE_BIT)
        machine->binding->reader->counters.of[EDDY_COUNTER_VALUES_DECODED] += count;
    if (array->validity == NULL)
        return;
    const uint64_t *valid =
        eddy_in_place_bits(out->valid.words, EDDY_BLOCK_WORDS, array->validity, start, count);
    if (!eddy_bits_all(valid, count))
        out->vector.valid = eddy_bits_any(valid, count) ? valid : EDDY_NO_BITS.words;
}

static eddy_status run_load(eddy_register *out, eddy_machine *machine, const eddy_term *term,
                            const uint64_t *demand, eddy_error *err) {
    if (term->is_in_place && machine->kept == 0 && machine->rows->indices == NULL) {
        point_at_rows(out, machine, term);
        return EDDY_OK;
    }
    // A literal is still in its register, unless a block that skipped it left nulls there.
    if (term->is_literal && !term->has_nulls && out->state != NULL && out->vector.valid == NULL &&
        out->vector.form == EDDY_FORM_CONSTANT) {
        out->vector.count = machine->count;
        return EDDY_OK;
    }
    const eddy_term *load = eddy_term_source(term);
    if (out->state == NULL)
        EDDY_TRY(eddy_machine_open_load(out, machine, term, err));
    eddy_rows rows = *machine->rows;
    rows.target = out->target;
    rows.target_lane = out->target_lane;
    rows.prefers_codes = term->is_mapped && out->target == NULL;

    // Packing first and narrowing later costs a little work, which only some loads must not do.
    bool is_strict = demand != NULL && (term->raises || term->is_unguarded);
    if (machine->kept > 0 && !is_strict) {
        rows.start += load->offset;
        return eddy_cursor_select(&out->vector, out->state, &rows, machine->kept, err);
    }
    if (machine->kept > 0) {
        EDDY_TRY(eddy_machine_need(&machine->spare[SPARE_POSITIONS], machine, EDDY_LANE_I256, err));
        uint64_t *positions = machine->spare[SPARE_POSITIONS];
        rows.count = eddy_bit_kernels_for(machine->binding->reader->isa)
                         ->positions(positions, rows.demand, rows.count, rows.start);
        rows.indices = positions;
    }
    rows.demand = demand;
    if (load->offset != 0) {
        if (rows.indices != NULL)
            EDDY_TRY(
                eddy_machine_need(&machine->spare[SPARE_SHIFTED], machine, EDDY_LANE_I256, err));
        rows = eddy_rows_shifted(&rows, load->offset, machine->spare[SPARE_SHIFTED]);
    }
    return eddy_cursor_read(&out->vector, out->state, &rows, err);
}

static const uint64_t *or_all(const uint64_t *bits) {
    return bits != NULL ? bits : EDDY_ALL_BITS.words;
}

// A demand is one of the two constants wherever it can be, so that steps can tell at a glance.
static void run_narrow(eddy_register *out, const eddy_machine *machine, eddy_op op,
                       const uint64_t *demand, const eddy_vector *by) {
    uint64_t flip = op == EDDY_OP_WHERE_NOT_FALSE ? UINT64_MAX : 0;
    uint64_t invert = op == EDDY_OP_WHERE_TRUE ? 0 : UINT64_MAX;
    const eddy_logic_kernels *logic = eddy_logic_kernels_for(machine->binding->reader->isa);
    eddy_coverage coverage = logic->narrow(out->bits.words, or_all(demand), by->data,
                                           or_all(by->valid), flip, invert, machine->count);
    if (coverage == EDDY_COVERS_SOME)
        out->vector = eddy_vector_flat(EDDY_LANE_BIT, out->bits.words, machine->count);
    else
        out->vector = eddy_vector_constant_bit(coverage == EDDY_COVERS_ALL, machine->count);
}

static void run_logic(eddy_register *out, const eddy_machine *machine, const eddy_step *step) {
    const eddy_vector *left = eddy_step_argument(machine, step, 0);
    const eddy_vector *right = eddy_step_argument(machine, step, 1);
    const eddy_logic_kernels *logic = eddy_logic_kernels_for(machine->binding->reader->isa);
    logic->kleene(out->bits.words, out->valid.words, left->data, or_all(left->valid), right->data,
                  or_all(right->valid), step->op == EDDY_OP_OR ? UINT64_MAX : 0, EDDY_BLOCK_WORDS);
    out->vector = eddy_vector_flat(EDDY_LANE_BIT, out->bits.words, machine->count);
    if (left->valid != NULL || right->valid != NULL)
        out->vector.valid = out->valid.words;
}

static eddy_status run_test(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                            const uint64_t *demand, eddy_error *err) {
    const eddy_vector *argument = eddy_step_argument(machine, step, 0);
    bool is_done = false;
    if (argument->form == EDDY_FORM_CODED)
        EDDY_TRY(eddy_run_mapped(&is_done, out, machine, step, argument->valid, demand, err));
    if (is_done)
        return EDDY_OK;
    eddy_reader *reader = machine->binding->reader;
    eddy_predicate_test(&out->bits, step->term->predicate, argument, demand, reader->isa);
    reader->counters.of[EDDY_COUNTER_VALUES_TESTED] += machine->count;
    out->vector = eddy_vector_flat(EDDY_LANE_BIT, out->bits.words, machine->count);
    out->vector.valid = argument->valid;
    return EDDY_OK;
}

static void run_unary(eddy_register *out, const eddy_machine *machine, const eddy_step *step) {
    const eddy_vector *argument = eddy_step_argument(machine, step, 0);
    out->vector = eddy_vector_flat(EDDY_LANE_BIT, out->bits.words, machine->count);
    if (step->op == EDDY_OP_TRUTH) {
        out->vector.data = eddy_vector_truth(argument, out->bits.words);
        return;
    }
    if (step->op == EDDY_OP_VALID) {
        out->vector.data = or_all(argument->valid);
        return;
    }
    out->vector.valid = argument->valid;
    eddy_bit_kernels_for(machine->call.isa)->invert(out->bits.words, argument->data, EDDY_BLOCK);
}

static void run_mask(eddy_register *out, const eddy_machine *machine, const eddy_step *step) {
    const uint64_t *keep = eddy_step_argument(machine, step, 0)->data;
    out->vector = *eddy_step_argument(machine, step, 1);
    if (keep != EDDY_ALL_BITS.words)
        out->vector.valid = eddy_block_and(out->valid.words, out->vector.valid, keep);
}

// The branch that is written in every row, before the others are blended in. A constant number is
// best, as it would have to be spelt out to be blended.
static size_t first_branch(const eddy_machine *machine, const eddy_step *step) {
    for (size_t i = 0; i < step->argument_count && step->lane < EDDY_LANE_BIT; i += 2) {
        if (eddy_step_argument(machine, step, i)->data != EDDY_NO_BITS.words &&
            eddy_step_argument(machine, step, i + 1)->form == EDDY_FORM_CONSTANT)
            return i;
    }
    return 0;
}

static eddy_status merge_branches(eddy_builder *builder, const eddy_machine *machine,
                                  const eddy_step *step, eddy_error *err) {
    eddy_builder_clear(builder);
    size_t first = first_branch(machine, step);
    for (size_t turn = 0; turn < step->argument_count; turn += 2) {
        size_t i = (first + turn) % step->argument_count;
        const uint64_t *take = eddy_step_argument(machine, step, i)->data;
        const eddy_vector *value = eddy_step_argument(machine, step, i + 1);
        if (take == EDDY_NO_BITS.words)
            continue;
        if (builder->count == 0)
            EDDY_TRY(eddy_builder_append(builder, value, err));
        else
            EDDY_TRY(eddy_builder_blend(builder, value, take, machine->spare[0], err));
    }
    return EDDY_OK;
}

static eddy_status run_case(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                            eddy_error *err) {
    eddy_slot *slot = &machine->slots[step->slot];
    if (slot->builder == NULL)
        EDDY_TRY(eddy_builder_new(&slot->builder, machine->binding, step->lane, EDDY_BLOCK, err));
    EDDY_TRY(eddy_machine_need(&machine->spare[0], machine, EDDY_LANE_I256, err));
    // For this block, the builder works in the final place if there is one.
    uint8_t *own_values = slot->builder->values.data;
    if (out->target != NULL && out->target_lane == step->lane && step->lane != EDDY_LANE_BIT)
        slot->builder->values.data = out->target;
    eddy_status status = merge_branches(slot->builder, machine, step, err);
    out->vector = eddy_builder_vector(slot->builder);
    slot->builder->values.data = own_values;
    EDDY_TRY(status);
    // Later steps keep pointers to bitmaps for longer than the slot is ours.
    if (out->vector.valid != NULL)
        out->vector.valid = memcpy(out->valid.words, out->vector.valid, sizeof out->valid);
    if (step->lane == EDDY_LANE_BIT)
        out->vector.data = memcpy(out->bits.words, out->vector.data, sizeof out->bits);
    return EDDY_OK;
}

static eddy_status run_step(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                            const uint64_t *demand, eddy_error *err) {
    switch (step->op) {
    case EDDY_OP_LOAD:
    case EDDY_OP_LOAD_TEST:
        return run_load(out, machine, step->term, demand, err);
    case EDDY_OP_CALL:
        EDDY_TRY(eddy_reader_tick(machine->binding->reader, err));
        return eddy_run_call(out, machine, step, demand, err);
    case EDDY_OP_CHECK:
        return eddy_run_check(machine, step, demand, err);
    case EDDY_OP_CASE:
        return run_case(out, machine, step, err);
    case EDDY_OP_ROOT:
    case EDDY_OP_TRUE:
    case EDDY_OP_FALSE:
        out->vector = eddy_vector_constant_bit(step->op != EDDY_OP_FALSE, machine->count);
        break;
    case EDDY_OP_TEST:
        return run_test(out, machine, step, demand, err);
    case EDDY_OP_NOT:
    case EDDY_OP_TRUTH:
    case EDDY_OP_VALID:
        run_unary(out, machine, step);
        break;
    case EDDY_OP_AND:
    case EDDY_OP_OR:
        run_logic(out, machine, step);
        break;
    case EDDY_OP_MASK:
        run_mask(out, machine, step);
        break;
    case EDDY_OP_WHERE_TRUE:
    case EDDY_OP_WHERE_NOT_TRUE:
    case EDDY_OP_WHERE_NOT_FALSE:
        run_narrow(out, machine, step->op, demand, eddy_step_argument(machine, step, 0));
        break;
    }
    return EDDY_OK;
}

// The target is seldom in cache, and the step that writes it would do little but wait. So each slow
// step before that one starts as many fetches as the CPU can have under way.
static void warm_target(eddy_machine *machine, const eddy_step *step) {
    if ((step->op != EDDY_OP_LOAD && step->op != EDDY_OP_LOAD_TEST && step->op != EDDY_OP_CALL) ||
        step->term->is_free)
        return;
    eddy_bytes *cold = &machine->cold_target;
    size_t size = EDDY_MIN(cold->size, (size_t)LINES_PER_STEP * CACHE_LINE);
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(cold->data + at, 0, 2);
    *cold = (eddy_bytes){cold->data + size, cold->size - size};
}

eddy_status eddy_machine_run(eddy_machine *machine, const eddy_rows *rows, size_t kept,
                             eddy_error *err) {
    EDDY_TRY(eddy_reader_tick(machine->binding->reader, err));
    const eddy_program *program = machine->program;
    eddy_register *registers = machine->registers;
    machine->rows = rows;
    machine->kept = kept;
    machine->count = kept > 0 ? kept : rows->count;
    registers[0].vector = eddy_vector_constant_bit(true, machine->count);
    if (kept == 0 && rows->demand != NULL)
        run_narrow(&registers[0], machine, EDDY_OP_WHERE_TRUE, rows->demand, &registers[0].vector);
    for (size_t i = 1; i < program->record_count; i++)
        machine->records[i].failed = EDDY_NO_BITS;

    eddy_status status = EDDY_OK;
    uint64_t steps_run = 0;
    for (size_t i = 1; i < program->step_count && status == EDDY_OK; i++) {
        const eddy_step *step = &program->steps[i];
        const uint64_t *demand = registers[step->demand].vector.data;
        if (demand != EDDY_NO_BITS.words) {
            if (machine->cold_target.size > 0 && registers[i].target == NULL)
                warm_target(machine, step);
            status = run_step(&registers[i], machine, step,
                              demand == EDDY_ALL_BITS.words ? NULL : demand, err);
            steps_run++;
        } else if (step->lane == EDDY_LANE_BIT) {
            registers[i].vector = eddy_vector_constant_bit(false, machine->count);
        } else {
            registers[i].vector = eddy_vector_all_null(step->lane, machine->count);
        }
        registers[i].target = NULL;
    }
    machine->cold_target.size = 0;
    machine->binding->reader->counters.of[EDDY_COUNTER_STEPS_RUN] += steps_run;
    return status;
}

void eddy_machine_aim(eddy_machine *machine, size_t output, const eddy_rows *rows) {
    if (rows->target == NULL)
        return;
    const eddy_program *program = machine->program;
    uint32_t step = program->steps[program->outputs[output]].source;
    eddy_register *source = &machine->registers[step];
    // A builder changes views and spans in place, which another output may still need.
    bool is_safe = program->output_count == 1 || rows->target_lane < EDDY_LANE_BIT;
    // A cursor of strings or nested values takes a target of integers as a wish for another answer.
    is_safe &= program->steps[step].lane < EDDY_LANE_VIEW || rows->target_lane >= EDDY_LANE_VIEW;
    source->target = is_safe ? rows->target : NULL;
    source->target_lane = rows->target_lane;
    machine->cold_target =
        (eddy_bytes){rows->target, rows->count << eddy_lane_log2(rows->target_lane)};
}

const eddy_vector *eddy_machine_output(const eddy_machine *machine, size_t output) {
    return &machine->registers[machine->program->outputs[output]].vector;
}
