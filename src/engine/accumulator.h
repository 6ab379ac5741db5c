// The inside of an accumulator.
#pragma once

#include "engine/aggregate.h"

struct eddy_accumulator {
    eddy_arena arena; // Owns the aggregator. The accumulator holds a reference to its context.
    const eddy_aggregator *aggregator;
    void *states;
    size_t group_count;
    size_t capacity;
    uint64_t added_rows;
    bool is_spoilt; // Some rows of a failed call may have been added.
};

// Fails if it is spoilt.
eddy_status eddy_accumulator_check(const eddy_accumulator *accumulator, eddy_error *err);

// One array read block by block, and the group of each of its rows.
typedef struct eddy_grouping {
    const eddy_accumulator *accumulator;
    eddy_reader reader;
    eddy_binding binding;
    eddy_terms terms;
    uint64_t length;
    eddy_program programs[2];
    eddy_machine *groups; // If NULL, each row's group is its own number.
    eddy_machine *values; // May be NULL.
    uint64_t *storage;

    // The latest block: its rows, and for those that have a group, packed together, the rest.
    eddy_rows rows;
    size_t kept;
    const uint64_t *ids;
} eddy_grouping;

// Starts on `length` rows, whose `groups` may be NULL. It must not move afterwards, and must be
// ended whether or not this succeeds.
eddy_status eddy_grouping_start(eddy_grouping *out, const eddy_accumulator *accumulator,
                                const eddy_array *groups, uint64_t length, eddy_error *err);

// Has each block compute `term`, one of the grouping's own `terms`, for the rows with a group.
eddy_status eddy_grouping_read(eddy_grouping *grouping, eddy_term *term, eddy_error *err);

// Moves to the next block in which a row has a group. At the end, `kept` is 0.
eddy_status eddy_grouping_next(eddy_grouping *grouping, eddy_error *err);

// Returns `status`.
eddy_status eddy_grouping_end(eddy_grouping *grouping, eddy_status status);
