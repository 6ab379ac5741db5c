// Aggregates that count the rows where something holds. That is a validity or a predicate, so it
// goes down to the encodings, and no value is decoded for it.
#include <math.h>

#include "functions/aggregates/families.h"

typedef struct tally {
    uint64_t counts[2]; // Of the rows where it does not hold, and of those where it does.
} tally;

// Which of the two counts an aggregate is about.
static bool counted_outcome(const eddy_aggregator *self) {
    int aggregation = self->aggregation;
    return aggregation == EDDY_COUNT || aggregation == EDDY_NAN_COUNT ||
           aggregation == EDDY_ALL_NULL || aggregation == EDDY_ALL_NON_NAN;
}

static bool is_about_nan(const eddy_aggregator *self) {
    return self->aggregation == EDDY_NAN_COUNT || self->aggregation == EDDY_ALL_NAN ||
           self->aggregation == EDDY_ALL_NON_NAN;
}

static bool is_pair(const eddy_dtype *dtype) {
    return dtype->kind == EDDY_KIND_STRUCT && dtype->field_count == 2 &&
           eddy_dtype_same_type(dtype->fields[0].dtype, dtype->fields[1].dtype);
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    (void)arena;
    int aggregation = self->aggregation;
    if (is_about_nan(self) && !eddy_lane_is_float(self->input->lane))
        return eddy_refuse_input(self, "floats", err);
    if (aggregation == EDDY_ALL_NON_DISTINCT && !is_pair(self->input))
        return eddy_refuse_input(self, "a struct of two fields of one type", err);
    bool is_test = is_about_nan(self) || aggregation == EDDY_ALL_NON_DISTINCT ||
                   (aggregation == EDDY_COUNT && self->options.skip_nans);
    bool is_count = aggregation == EDDY_COUNT || aggregation == EDDY_NULL_COUNT ||
                    aggregation == EDDY_NAN_COUNT;
    self->reading = is_test ? EDDY_READS_TRUTH : EDDY_READS_VALIDITY;
    self->result =
        is_count ? eddy_dtype_primitive(EDDY_U64, false) : eddy_dtype_bool(is_about_nan(self));
    self->state_size = sizeof(tally);
    self->needs = EDDY_NEEDS_COUNTS;
    return EDDY_OK;
}

static eddy_status compare_with_nan(eddy_array **out, const eddy_array *input,
                                    eddy_comparison comparison, eddy_arena *arena,
                                    eddy_error *err) {
    eddy_scalar *nan = NULL;
    EDDY_TRY(eddy_scalar_float(&nan, arena->context, input->dtype, NAN, err));
    EDDY_TRY(eddy_scalar_tie(arena, nan, err));
    eddy_array *nans = NULL;
    EDDY_TRY(eddy_array_constant(&nans, nan, input->length, err));
    EDDY_TRY(eddy_array_tie(arena, nans, err));
    return eddy_array_compare(out, input, comparison, nans, err);
}

static eddy_status not_distinct(eddy_array **out, const eddy_array *pair, eddy_arena *arena,
                                eddy_error *err) {
    eddy_array *sides[2];
    eddy_array *nulls[2];
    for (size_t i = 0; i < 2; i++) {
        EDDY_TRY(eddy_array_field(&sides[i], pair, i, err));
        EDDY_TRY(eddy_array_tie(arena, sides[i], err));
        EDDY_TRY(eddy_array_is_null(&nulls[i], sides[i], err));
        EDDY_TRY(eddy_array_tie(arena, nulls[i], err));
    }
    eddy_array *both_null = NULL;
    EDDY_TRY(eddy_array_and(&both_null, nulls[0], nulls[1], err));
    EDDY_TRY(eddy_array_tie(arena, both_null, err));
    eddy_array *equal = NULL;
    EDDY_TRY(eddy_array_compare(&equal, sides[0], EDDY_EQUAL, sides[1], err));
    EDDY_TRY(eddy_array_tie(arena, equal, err));
    return eddy_array_or(out, equal, both_null, err);
}

static eddy_status subject(eddy_array **out, const eddy_aggregator *self, const eddy_array *input,
                           eddy_arena *arena, eddy_error *err) {
    if (self->reading == EDDY_READS_VALIDITY)
        return EDDY_OK;
    if (self->aggregation == EDDY_ALL_NON_DISTINCT)
        return not_distinct(out, input, arena, err);
    return compare_with_nan(out, input, is_about_nan(self) ? EDDY_EQUAL : EDDY_LESS, arena, err);
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    (void)err;
    tally *sum = state;
    uint64_t holding = eddy_portion_count(portion, portion->values.data, self->context->isa);
    sum->counts[true] += holding;
    sum->counts[false] += eddy_portion_count(portion, NULL, self->context->isa) - holding;
    return EDDY_OK;
}

static bool add_grouped(const eddy_aggregator *self, void *states, const eddy_portion *portion) {
    (void)self;
    tally *tallies = states;
    const uint64_t *bits = portion->values.data;
    const uint64_t *groups = portion->groups;
    for (size_t start = 0, count = portion->values.count; start < count; start += 64) {
        uint64_t word = bits[start / 64];
        for (size_t row = start, stop = EDDY_MIN(start + 64, count); row < stop; row++, word >>= 1)
            tallies[groups[row]].counts[word & 1]++;
    }
    return true;
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    (void)self;
    for (size_t i = 0; i < 2; i++) {
        uint64_t *count = &((tally *)state)->counts[i];
        if (__builtin_add_overflow(*count, ((const tally *)later)->counts[i], count) ||
            *count > EDDY_MAX_ROWS)
            return eddy_refuse_row_count(err);
    }
    return EDDY_OK;
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    (void)err;
    uint64_t count = ((const tally *)state)->counts[counted_outcome(self)];
    *out = eddy_outcome_of(self->result->kind == EDDY_KIND_BOOL ? count == 0 : count);
    return EDDY_OK;
}

static bool is_settled(const eddy_aggregator *self, const void *state) {
    return self->result->kind == EDDY_KIND_BOOL &&
           ((const tally *)state)->counts[counted_outcome(self)] > 0;
}

const eddy_aggregate eddy_tallies = {
    .bind = bind,
    .subject = subject,
    .add = add,
    .add_grouped = add_grouped,
    .merge = merge,
    .finish = finish,
    .is_settled = is_settled,
};
