// Aggregates, as the engine sees them.
#pragma once

#include "array/reduce.h"
#include "eddy/aggregate.h"
#include "wire/protobuf_writer.h"

// Only SQL has these. They follow the public aggregations.
#define EDDY_DOUBLE_MEAN (EDDY_COUNT_DISTINCT + 1) // A double, whatever the input.
#define EDDY_SUM_DISTINCT (EDDY_COUNT_DISTINCT + 2)
#define EDDY_MEAN_DISTINCT (EDDY_COUNT_DISTINCT + 3)

// What an aggregate is given of its subject.
typedef enum eddy_reading {
    EDDY_READS_VALUES,
    EDDY_READS_VALIDITY, // As booleans that are never null.
    EDDY_READS_TRUTH,
} eddy_reading;

// An aggregate with its input type and its options. It is constant, so threads can share it.
typedef struct eddy_aggregator {
    const struct eddy_aggregate *family;
    const char *id;                 // As SQL spells it.
    int aggregation;                // An eddy_aggregation, or one of those above.
    eddy_aggregate_options options; // With the defaults filled in.
    eddy_context *context;
    const eddy_dtype *input;

    // The family's `bind` sets the rest.
    const eddy_dtype *result;
    size_t state_size; // A multiple of 8. A state starts zeroed, and may be moved.
    eddy_reading reading;
    unsigned needs;                      // Of eddy_needs.
    bool needs_keys;                     // Nested values come as their keys.
    bool masks_nans;                     // NaN comes as null.
    const struct eddy_aggregator *inner; // What the distinct values go to, unless they are counted.
} eddy_aggregator;

typedef struct eddy_spare {
    uint64_t flat[EDDY_BLOCK + EDDY_SLACK / 8];
    uint64_t packed[EDDY_BLOCK + EDDY_SLACK / 8];
    uint64_t companions[EDDY_BLOCK + EDDY_SLACK / 8];
} eddy_spare;

// A block of at least one row.
typedef struct eddy_portion {
    eddy_vector values;
    const uint64_t *repeats; // As a reducer gets them. Never with `groups`.
    const uint64_t *groups;  // For each row the index of its state, or NULL for state 0.
    const eddy_array *plain; // Nested values, spelt out: the block starts at row `plain_start`.
    size_t plain_start;
    eddy_spare *spare;
} eddy_portion;

// A result. One that is not of a fixed width, nor null, is a scalar, which the receiver owns.
typedef struct eddy_outcome {
    bool is_null;
    eddy_number number;
    eddy_scalar *scalar;
} eddy_outcome;

// A family of aggregates that share a state.
typedef struct eddy_aggregate {
    // The type rule: fails with EDDY_ETYPE where the aggregate does not apply. `arena` owns the
    // result's dtype. It may hand over to another family.
    eddy_status (*bind)(eddy_aggregator *self, eddy_arena *arena, eddy_error *err);
    // Optional: the lazy array to read in the input's place, or NULL for the input.
    eddy_status (*subject)(eddy_array **out, const eddy_aggregator *self, const eddy_array *input,
                           eddy_arena *arena, eddy_error *err);
    // It sees no groups.
    eddy_status (*add)(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err);
    // Optional: adds a portion that has groups. If it declines, `add` gets one row at a time.
    bool (*add_grouped)(const eddy_aggregator *self, void *states, const eddy_portion *portion);
    // Adds the rows behind `later`, which stays as it is.
    eddy_status (*merge)(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err);
    // `*out` starts zeroed.
    eddy_status (*finish)(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err);
    // Optional: whether no further row can change the result.
    bool (*is_settled)(const eddy_aggregator *self, const void *state);

    // For a state that owns memory. Any other is saved as its bytes, and must be harmless whatever
    // they are. `load` gets a zeroed state, which is released whether or not it succeeds.
    void (*release)(const eddy_aggregator *self, void *state);
    void (*save)(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state);
    eddy_status (*load)(void *state, const eddy_aggregator *self, eddy_bytes saved,
                        eddy_error *err);
} eddy_aggregate;

// The aggregator lives in `arena`. `options` may be NULL.
eddy_status eddy_aggregator_new(const eddy_aggregator **out, eddy_arena *arena,
                                const eddy_dtype *input, int aggregation,
                                const eddy_aggregate_options *options, eddy_error *err);

// The array to read for `input`, which is that or belongs to `arena`.
eddy_status eddy_aggregator_subject(const eddy_array **out, const eddy_aggregator *self,
                                    const eddy_array *input, eddy_arena *arena, eddy_error *err);

// Adds a portion without its `plain`. Nested values are read with cursors below `binding`.
eddy_status eddy_aggregator_add(const eddy_aggregator *self, void *states, eddy_portion portion,
                                const eddy_binding *binding, eddy_error *err);

eddy_status eddy_aggregator_finish(eddy_scalar **out, const eddy_aggregator *self,
                                   const void *state, eddy_error *err);

// A plain array with a row for each of `count` states.
eddy_status eddy_aggregator_finish_all(eddy_array **out, const eddy_aggregator *self,
                                       const void *states, size_t count, eddy_error *err);

static inline void *eddy_state_at(const eddy_aggregator *self, const void *states, size_t index) {
    return (uint8_t *)states + index * self->state_size;
}

static inline bool eddy_aggregator_is_settled(const eddy_aggregator *self, const void *state) {
    return self->family->is_settled != NULL && self->family->is_settled(self, state);
}

static inline void eddy_aggregator_release_state(const eddy_aggregator *self, void *state) {
    if (self->family->release != NULL)
        self->family->release(self, state);
}

// Of the rows of a vector, the one that `first` or `last` would give, or the count if none.
size_t eddy_end_row(const eddy_aggregator *self, const eddy_vector *values);

// Fails with EDDY_ELIMIT. With at most EDDY_MAX_ROWS rows, no count or narrow total can wrap.
eddy_status eddy_refuse_row_count(eddy_error *err);

// Fails with EDDY_ECORRUPT.
eddy_status eddy_refuse_partial(eddy_error *err);
