// The inside of a machine, shared by the files that run its steps.
#pragma once

#include "engine/machine.h"

typedef struct eddy_mapping eddy_mapping;

typedef struct eddy_register {
    eddy_vector vector;
    void *state;           // A load's cursor, or a kernel's own state.
    eddy_mapping *mapping; // A step's results for the entries of a dictionary.
    void *target;
    eddy_lane target_lane;
    eddy_block_bits bits;
    eddy_block_bits valid;
} eddy_register;

typedef struct eddy_slot {
    void *storage;
    eddy_builder *builder;
} eddy_slot;

typedef struct eddy_failure {
    const eddy_step *step;
    eddy_status status;
    const char *reason;
} eddy_failure;

// Failures that wait for a user of their step to want the row.
typedef struct eddy_record {
    eddy_block_bits failed;
    eddy_failure *failures; // For each row; made when one first fails.
} eddy_record;

struct eddy_machine {
    const eddy_program *program;
    eddy_binding *binding;
    unsigned depth;
    eddy_register *registers;
    eddy_slot *slots;
    eddy_record *records;
    void *spare[2 * EDDY_MAX_STRICT_ARGUMENTS];
    uint64_t *sieve_bits;   // See sieve.h. Made on first need.
    const eddy_rows *rows;  // Of this run.
    eddy_bytes cold_target; // What this run has not yet prefetched of the latest target.
    size_t kept;
    size_t count;
    eddy_call
        call; // Kept from one call to the next, since clearing it costs as much as a small one.
};

// Makes `*storage`, if it is NULL, room for a block in `lane`.
static inline eddy_status eddy_machine_need(void **storage, eddy_machine *machine, eddy_lane lane,
                                            eddy_error *err) {
    if (*storage == NULL)
        *storage = eddy_arena_allocate(&machine->binding->arena, eddy_block_size(lane));
    return *storage != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static inline eddy_status eddy_machine_need_spares(eddy_call *call, eddy_machine *machine,
                                                   const eddy_step *step, eddy_error *err) {
    for (size_t i = 0; i < step->argument_count; i++) {
        EDDY_TRY(eddy_machine_need(&machine->spare[i], machine, EDDY_LANE_I256, err));
        call->spare[i] = machine->spare[i];
    }
    return EDDY_OK;
}

static inline const eddy_vector *eddy_step_argument(const eddy_machine *machine,
                                                    const eddy_step *step, size_t index) {
    return &machine->registers[step->arguments[index]].vector;
}

// The load that a LOAD or a LOAD_TEST reads.
static inline const eddy_term *eddy_term_source(const eddy_term *term) {
    return term->op == EDDY_OP_LOAD ? term : term->subject;
}

// Opens the cursor of such a term, as the register's state.
eddy_status eddy_machine_open_load(eddy_register *out, eddy_machine *machine, const eddy_term *term,
                                   eddy_error *err);

// In each, `demand` is NULL for all rows, and is not empty.
eddy_status eddy_run_call(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                          const uint64_t *demand, eddy_error *err);
eddy_status eddy_run_check(eddy_machine *machine, const eddy_step *step, const uint64_t *demand,
                           eddy_error *err);

// Runs a call or a test on the entries of its arguments' dictionaries, if it can and that pays.
// `valid` has the rows where all arguments are, and `live` those of them that are wanted.
eddy_status eddy_run_mapped(bool *is_done, eddy_register *out, eddy_machine *machine,
                            const eddy_step *step, const uint64_t *valid, const uint64_t *live,
                            eddy_error *err);
