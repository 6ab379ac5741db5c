// Sieves: programs that are only logic on tests and boolean columns, run many blocks at a time.
//
// Their kernels are so quick that stepping through a program for each block would cost as much.
#pragma once

#include "engine/machine.h"

bool eddy_machine_is_sieve(const eddy_machine *machine);

// `wanted` has a bit for each of `count` rows from `start`, in whole blocks, and loses those of the
// rows that are not true.
eddy_status eddy_sieve_filter(uint64_t *wanted, eddy_machine *machine, uint64_t start,
                              uint64_t count, eddy_error *err);

// Appends the output for `count` rows from `start`.
eddy_status eddy_sieve_compute(eddy_builder *out, eddy_machine *machine, uint64_t start,
                               uint64_t count, eddy_error *err);
