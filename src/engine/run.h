// Running the engine over whole arrays.
#pragma once

#include "engine/machine.h"

// A reader that can open any array. End it with eddy_reader_finish().
eddy_reader eddy_reader_start(eddy_context *context);

// Moves the reader's counts to its context.
void eddy_reader_finish(eddy_reader *reader);

// One part of one array, compiled and bound.
typedef struct eddy_job {
    eddy_reader reader;
    eddy_binding binding;
    eddy_program program;
    eddy_machine *machine;
} eddy_job;

// End the job whether or not this succeeds.
eddy_status eddy_job_start(eddy_job *out, const eddy_array *array, eddy_part part, eddy_error *err);

// Gives back `status`.
eddy_status eddy_job_end(eddy_job *ended, eddy_status status);

// Computes every row into new buffers, in the shape that eddy_plain_from_builder() gives.
eddy_status eddy_array_materialize(eddy_array **out, const eddy_array *array, eddy_strings strings,
                                   eddy_error *err);
