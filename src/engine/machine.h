// Machines: a program bound to one thread's cursors and registers.
#pragma once

#include "array/builder.h"
#include "engine/program.h"

typedef struct eddy_machine eddy_machine;

// It lives in `binding`. A cursor is opened only when a block first needs it.
eddy_status eddy_machine_new(eddy_machine **out, const eddy_program *program, eddy_binding *binding,
                             eddy_error *err);

// Runs one block. If `kept` is not 0, that many rows of consecutive ones are in demand, and the
// program runs on those alone, packed together. The target of `rows` is not used.
eddy_status eddy_machine_run(eddy_machine *machine, const eddy_rows *rows, size_t kept,
                             eddy_error *err);

// Offers the target of `rows` to an output, for the next run only.
void eddy_machine_aim(eddy_machine *machine, size_t output, const eddy_rows *rows);

// Lasts until the next run.
const eddy_vector *eddy_machine_output(const eddy_machine *machine, size_t output);
