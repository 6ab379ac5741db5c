// The inside of a machine, shared by the files that run its steps.
#pragma once

#include "engine/machine.h"

typedef struct eddy_register {
    eddy_vector vector;
    void *state; // A load's cursor, or a kernel's own state.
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
    const eddy_rows *rows; // Of this run.
    size_t kept;
    size_t count;
};

// Makes `*storage`, if it is NULL, room for a block in `lane`.
static inline eddy_status eddy_machine_need(void **storage, eddy_machine *machine, eddy_lane lane,
                                            eddy_error *err) {
    if (*storage == NULL)
        *storage = eddy_arena_allocate(&machine->binding->arena, eddy_block_size(lane));
    return *storage != NULL ? EDDY_OK : eddy_fail_memory(err);
}

static inline const eddy_vector *eddy_step_argument(const eddy_machine *machine,
                                                    const eddy_step *step, size_t index) {
    return &machine->registers[step->arguments[index]].vector;
}

// In each, `demand` is NULL for all rows, and is not empty.
eddy_status eddy_run_call(eddy_register *out, eddy_machine *machine, const eddy_step *step,
                          const uint64_t *demand, eddy_error *err);
eddy_status eddy_run_check(eddy_machine *machine, const eddy_step *step, const uint64_t *demand,
                           eddy_error *err);
