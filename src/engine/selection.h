// Selections: the rows that are still wanted, and running machines over them.
#pragma once

#include "engine/machine.h"

// Without `bits` or `indices`, every row from `start` up to `stop`.
typedef struct eddy_selection {
    uint64_t start;
    uint64_t stop;
    uint64_t count;
    uint64_t *bits;    // One for each of those rows, in whole blocks.
    uint64_t *indices; // Or the rows themselves, ascending.
    bool has_repeats;
    eddy_buffer storage;
} eddy_selection;

static inline eddy_selection eddy_selection_of(uint64_t start, uint64_t stop) {
    return (eddy_selection){.start = start, .stop = stop, .count = stop - start};
}

// Copies some ascending rows; there must be at least one.
eddy_status eddy_selection_of_rows(eddy_selection *out, eddy_context *context, const uint64_t *rows,
                                   size_t count, eddy_error *err);

void eddy_selection_release(eddy_selection *selection);

// How many rows from `start` up to `stop` are selected.
uint64_t eddy_selection_count_in(const eddy_selection *selection, uint64_t start, uint64_t stop,
                                 eddy_isa isa);

// Leaves out the rows from `start` up to `stop`. Call eddy_selection_settle() after the last.
eddy_status eddy_selection_remove(eddy_selection *selection, eddy_context *context, uint64_t start,
                                  uint64_t stop, eddy_error *err);

// Keeps only the first `count` rows.
void eddy_selection_truncate(eddy_selection *selection, uint64_t count);

// Counts the rows again, and lists them if they are few.
eddy_status eddy_selection_settle(eddy_selection *selection, eddy_context *context,
                                  eddy_error *err);

// Keeps the rows where the machine's one output, which is never null, is true.
eddy_status eddy_selection_filter(eddy_selection *selection, eddy_machine *machine,
                                  eddy_context *context, eddy_error *err);

// Appends each of `count` outputs to its builder.
eddy_status eddy_selection_compute(const eddy_selection *selection, eddy_machine *machine,
                                   eddy_builder *builders, size_t count, eddy_isa isa,
                                   eddy_error *err);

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
