#include "engine/sieve.h"

#include "engine/machine_state.h"
#include "kernels/bits.h"
#include "kernels/logic.h"

// Each step has a bitmap of this many rows, and all of them should stay in cache.
enum {
    ROWS = 32 * EDDY_BLOCK,
    WORDS = ROWS / 64,
    MAX_STEPS = 32
};

// No step has nulls, except that the last may be a mask. None can fail, so order does not matter.
static bool is_sieve_step(const eddy_step *step, bool is_last) {
    switch (step->op) {
    case EDDY_OP_LOAD:
        return step->lane == EDDY_LANE_BIT && !step->term->has_nulls && !step->term->can_fail;
    case EDDY_OP_LOAD_TEST:
        return !step->term->can_fail;
    case EDDY_OP_MASK:
        return is_last;
    case EDDY_OP_NOT:
    case EDDY_OP_AND:
    case EDDY_OP_OR:
    case EDDY_OP_WHERE_TRUE:
    case EDDY_OP_WHERE_NOT_TRUE:
    case EDDY_OP_WHERE_NOT_FALSE:
        return true;
    default:
        return false;
    }
}

bool eddy_machine_is_sieve(const eddy_machine *machine) {
    const eddy_program *program = machine->program;
    size_t last = program->step_count - 1;
    bool is_sieve = last < MAX_STEPS && program->output_count == 1 && program->outputs[0] == last;
    for (size_t i = 1; i <= last && is_sieve; i++)
        is_sieve = is_sieve_step(&program->steps[i], i == last);
    return is_sieve;
}

static uint64_t *bits_of(const eddy_machine *machine, size_t step) {
    return machine->sieve_bits + step * WORDS;
}

static size_t words_in_blocks(size_t count) {
    return eddy_divide_up(count, EDDY_BLOCK) * EDDY_BLOCK_WORDS;
}

static eddy_status sift_load(eddy_machine *machine, size_t index, uint64_t start, size_t count,
                             eddy_error *err) {
    const eddy_step *step = &machine->program->steps[index];
    uint64_t *bits = bits_of(machine, index);
    memcpy(bits, bits_of(machine, step->demand), words_in_blocks(count) * sizeof *bits);
    eddy_register *load = &machine->registers[index];
    if (load->state == NULL)
        EDDY_TRY(eddy_machine_open_load(load, machine, step->term, err));
    return eddy_cursor_sift(bits, load->state, start + eddy_term_source(step->term)->offset, count,
                            err);
}

static void run_logic(const eddy_machine *machine, size_t index, size_t words) {
    const eddy_step *step = &machine->program->steps[index];
    eddy_isa isa = machine->binding->reader->isa;
    uint64_t *out = bits_of(machine, index);
    const uint64_t *left = bits_of(machine, step->arguments[0]);
    if (step->op == EDDY_OP_NOT || step->op == EDDY_OP_WHERE_NOT_TRUE) {
        eddy_bit_kernels_for(isa)->invert(out, left, 64 * words);
        left = out;
    }
    if (step->op == EDDY_OP_NOT)
        return;
    bool is_binary = step->op == EDDY_OP_AND || step->op == EDDY_OP_OR;
    const uint64_t *right = bits_of(machine, is_binary ? step->arguments[1] : step->demand);
    eddy_logic_kernels_for(isa)->combine(out, left, right, step->op == EDDY_OP_OR ? UINT64_MAX : 0,
                                         words);
}

// Runs at most ROWS rows. With NULL for `wanted`, all are.
static eddy_status run(eddy_vector *out, eddy_machine *machine, const uint64_t *wanted,
                       uint64_t start, size_t count, eddy_error *err) {
    const eddy_program *program = machine->program;
    if (machine->sieve_bits == NULL)
        machine->sieve_bits =
            eddy_arena_allocate(&machine->binding->arena, program->step_count * (ROWS / 8));
    if (machine->sieve_bits == NULL)
        return eddy_fail_memory(err);
    size_t words = words_in_blocks(count);
    if (wanted != NULL)
        memcpy(bits_of(machine, 0), wanted, words * sizeof *wanted);
    else
        memset(bits_of(machine, 0), 0xff, words * sizeof *wanted);

    *out = eddy_vector_flat(EDDY_LANE_BIT, bits_of(machine, program->outputs[0]), count);
    uint64_t steps_run = 0;
    for (size_t i = 1; i < program->step_count; i++) {
        const eddy_step *step = &program->steps[i];
        bool is_wanted = eddy_bits_next(bits_of(machine, step->demand), 0, count) < count;
        steps_run += is_wanted;
        if (!is_wanted && step->op != EDDY_OP_MASK) {
            memset(bits_of(machine, i), 0, words * sizeof *wanted);
        } else if (step->op == EDDY_OP_LOAD || step->op == EDDY_OP_LOAD_TEST) {
            EDDY_TRY(sift_load(machine, i, start, count, err));
        } else if (step->op == EDDY_OP_MASK) {
            out->valid = bits_of(machine, step->arguments[0]);
            out->data = bits_of(machine, step->arguments[1]);
        } else {
            run_logic(machine, i, words);
        }
    }
    eddy_reader *reader = machine->binding->reader;
    reader->counters.of[EDDY_COUNTER_STEPS_RUN] += steps_run * (words / EDDY_BLOCK_WORDS);
    return eddy_reader_tick(reader, err);
}

eddy_status eddy_sieve_filter(uint64_t *wanted, eddy_machine *machine, uint64_t start,
                              uint64_t count, eddy_error *err) {
    const eddy_logic_kernels *logic = eddy_logic_kernels_for(machine->binding->reader->isa);
    for (uint64_t done = 0; done < count; done += ROWS, wanted += WORDS) {
        eddy_vector passes;
        EDDY_TRY(run(&passes, machine, wanted, start + done, EDDY_MIN(count - done, ROWS), err));
        logic->combine(wanted, wanted, passes.data, 0, words_in_blocks(passes.count));
        if (passes.valid != NULL)
            logic->combine(wanted, wanted, passes.valid, 0, words_in_blocks(passes.count));
    }
    return EDDY_OK;
}

eddy_status eddy_sieve_compute(eddy_builder *out, eddy_machine *machine, uint64_t start,
                               uint64_t count, eddy_error *err) {
    for (uint64_t done = 0; done < count; done += ROWS) {
        eddy_vector values;
        EDDY_TRY(run(&values, machine, NULL, start + done, EDDY_MIN(count - done, ROWS), err));
        EDDY_TRY(eddy_builder_append(out, &values, err));
    }
    return EDDY_OK;
}
