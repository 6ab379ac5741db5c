// Running aggregates: passes over the selected rows, each of which feeds some of them.
#pragma once

#include "engine/selection.h"
#include "functions/aggregates/aggregator.h"

typedef struct eddy_feed {
    const eddy_aggregator *aggregator;
    eddy_term *term;
    size_t state_offset; // Among the states that a pass is run with.
    eddy_bytes name;     // For its user's messages.
    size_t output;       // Of the pass's program; planning sets it.
} eddy_feed;

typedef enum eddy_pass_kind {
    EDDY_PASS_COMPUTES,  // Runs the program on each block.
    EDDY_PASS_REDUCES,   // Its one term is a column or a constant, which the encodings reduce.
    EDDY_PASS_FINDS_END, // Runs it from one end until there is a row for `first` or `last`.
} eddy_pass_kind;

typedef struct eddy_pass {
    eddy_pass_kind kind;
    eddy_program program;
    EDDY_LIST(eddy_feed) feeds;
    EDDY_LIST(eddy_term *) terms;
} eddy_pass;

typedef EDDY_LIST(eddy_pass) eddy_passes;

// One thread's means to run a pass. Start it zeroed; it lives in the binding that it is run with.
typedef struct eddy_pass_runner {
    eddy_machine *machine;
    eddy_cursor *cursor;
} eddy_pass_runner;

// The term that an aggregate reads for `input`.
eddy_status eddy_lower_subject(eddy_term **out, eddy_terms *terms,
                               const eddy_aggregator *aggregator, const eddy_array *input,
                               eddy_error *err);

// The passes live in the terms' arena.
eddy_status eddy_plan_passes(eddy_passes *out, eddy_terms *terms, const eddy_feed *feeds,
                             size_t count, eddy_error *err);

// Whether the rows that a feed has not seen can neither change its result nor fail.
static inline bool eddy_feed_is_settled(const eddy_feed *feed, const void *states) {
    return !feed->term->can_fail &&
           eddy_aggregator_is_settled(feed->aggregator,
                                      (const uint8_t *)states + feed->state_offset);
}

eddy_status eddy_pass_run(const eddy_pass *pass, eddy_pass_runner *runner, eddy_binding *binding,
                          const eddy_selection *selection, void *states, eddy_error *err);

// The aggregate of all of an array, which is of the aggregator's input type. In accumulator.c.
eddy_status eddy_aggregate_whole(eddy_scalar **out, const eddy_aggregator *aggregator,
                                 const eddy_array *array, eddy_error *err);
