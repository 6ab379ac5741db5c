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

// A block's worth of a selection, as eddy_machine_run() takes it.
typedef struct eddy_piece {
    eddy_rows rows;
    size_t kept;
    uint64_t position; // Of the next piece: a row from `start`, or a place in `indices`.
} eddy_piece;

// Starts from a zeroed piece, and returns false after the last.
bool eddy_selection_next(eddy_piece *next, const eddy_selection *selection, eddy_isa isa);

// Keeps the rows where the machine's one output, which is never null, is true.
eddy_status eddy_selection_filter(eddy_selection *selection, eddy_machine *machine,
                                  eddy_context *context, eddy_error *err);

// Appends each of `count` outputs to its builder.
eddy_status eddy_selection_compute(const eddy_selection *selection, eddy_machine *machine,
                                   eddy_builder *builders, size_t count, eddy_isa isa,
                                   eddy_error *err);
