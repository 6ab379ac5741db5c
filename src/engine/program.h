// Programs: flat lists of steps, compiled once and run by any number of threads.
#pragma once

#include "engine/term.h"

// A step's result is the register with the step's number. Step 0 is EDDY_OP_ROOT.
typedef struct eddy_step {
    eddy_op op;
    eddy_lane lane;
    const eddy_term *term;
    uint32_t demand; // The step that says which rows are wanted. With none, this one is skipped.
    uint32_t argument_count;
    // A CASE has, for each branch, the rows that take it and then its value.
    const uint32_t *arguments;
    uint32_t record;  // If not 0, failures are put off into this record, and not raised.
    uint32_t checked; // The record that a CHECK looks at.
    uint32_t source;  // The step whose storage holds the values: itself, unless it is a mask.
    uint32_t slot;    // The storage of a CALL or CASE, which steps that never overlap share.
} eddy_step;

typedef struct eddy_program {
    const eddy_step *steps;
    size_t step_count;
    const uint32_t *outputs;
    size_t output_count;
    size_t slot_count;
    size_t record_count; // Record 0 is not used.
} eddy_program;

// Orders the work that `outputs` need. The program lives in the terms' arena.
eddy_status eddy_schedule(eddy_program *out, eddy_terms *terms, eddy_term *const *outputs,
                          size_t count, eddy_error *err);

// Lowers and schedules one part of one array.
eddy_status eddy_compile(eddy_program *out, eddy_terms *terms, const eddy_array *array,
                         eddy_part part, eddy_error *err);
