// Running aggregates over the outputs of a machine.
#pragma once

#include "engine/selection.h"

// One aggregate's progress.
typedef struct eddy_accumulator {
    const eddy_aggregate *aggregate;
    const eddy_dtype *input;
    void *state;
} eddy_accumulator;

// The part of its input that an aggregate is given.
static inline eddy_part eddy_aggregate_part(const eddy_aggregate *aggregate) {
    return aggregate->needs_only_validity ? EDDY_PART_VALIDITY : EDDY_PART_VALUE;
}

// Adds each of `count` outputs to its accumulator.
eddy_status eddy_selection_aggregate(const eddy_selection *selection, eddy_machine *machine,
                                     const eddy_accumulator *accumulators, size_t count,
                                     eddy_context *context, eddy_error *err);
