// The table of aggregates, and what is done for all of them on the way in and on the way out.
#include <math.h>

#include "array/predicate.h"
#include "base/options.h"
#include "encodings/finish/parts.h"
#include "encodings/repeat.h"
#include "functions/aggregates/families.h"

enum {
    DEFAULT_BYTE_LIMIT = 64,
    DEFAULT_BLOOM_BLOCKS = 256
};

static const struct {
    const char *id;
    const eddy_aggregate *family;
} AGGREGATES[] = {
    [EDDY_COUNT] = {"count", &eddy_tallies},
    [EDDY_SUM] = {"sum", &eddy_sums},
    [EDDY_MIN] = {"min", &eddy_extremes},
    [EDDY_MAX] = {"max", &eddy_extremes},
    [EDDY_MEAN] = {"mean", &eddy_sums},
    [EDDY_MIN_MAX] = {"min_max", &eddy_extremes},
    [EDDY_BOUNDED_MIN] = {"bounded_min", &eddy_extremes},
    [EDDY_BOUNDED_MAX] = {"bounded_max", &eddy_extremes},
    [EDDY_FIRST] = {"first", &eddy_ends},
    [EDDY_LAST] = {"last", &eddy_ends},
    [EDDY_NULL_COUNT] = {"null_count", &eddy_tallies},
    [EDDY_NAN_COUNT] = {"nan_count", &eddy_tallies},
    [EDDY_ALL_NULL] = {"all_null", &eddy_tallies},
    [EDDY_ALL_NON_NULL] = {"all_non_null", &eddy_tallies},
    [EDDY_ALL_NAN] = {"all_nan", &eddy_tallies},
    [EDDY_ALL_NON_NAN] = {"all_non_nan", &eddy_tallies},
    [EDDY_IS_CONSTANT] = {"is_constant", &eddy_orders},
    [EDDY_IS_SORTED] = {"is_sorted", &eddy_orders},
    [EDDY_ALL_NON_DISTINCT] = {"all_non_distinct", &eddy_tallies},
    [EDDY_UNCOMPRESSED_SIZE] = {"uncompressed_size_in_bytes", &eddy_sizes},
    [EDDY_BLOOM_FILTER] = {"bloom_filter", &eddy_blooms},
    [EDDY_COUNT_DISTINCT] = {"count distinct", &eddy_distincts},
    [EDDY_DOUBLE_MEAN] = {"avg", &eddy_sums},
    [EDDY_SUM_DISTINCT] = {"sum distinct", &eddy_distincts},
    [EDDY_MEAN_DISTINCT] = {"avg distinct", &eddy_distincts},
};

eddy_status eddy_refuse_input(const eddy_aggregator *self, const char *wanted, eddy_error *err) {
    return eddy_fail(err, EDDY_ETYPE, "%s needs %s, not %s", self->id, wanted,
                     eddy_dtype_describe(self->input).text);
}

eddy_status eddy_refuse_row_count(eddy_error *err) {
    return eddy_fail(err, EDDY_ELIMIT, "an aggregate has more rows than the limit of 2^62");
}

eddy_status eddy_refuse_partial(eddy_error *err) {
    return eddy_fail_corrupt(
        err, "a partial state is damaged, or is for another type, aggregate or options");
}

eddy_status eddy_aggregator_new(const eddy_aggregator **out, eddy_arena *arena,
                                const eddy_dtype *input, int aggregation,
                                const eddy_aggregate_options *options, eddy_error *err) {
    eddy_aggregator *self = eddy_arena_allocate(arena, sizeof *self);
    *out = self;
    if (self == NULL)
        return eddy_fail_memory(err);
    *self = (eddy_aggregator){
        .family = AGGREGATES[aggregation].family,
        .id = AGGREGATES[aggregation].id,
        .aggregation = aggregation,
        .context = arena->context,
        .input = input,
    };
    EDDY_TRY(eddy_options_copy(&self->options, sizeof self->options, options, err));
    self->options.skip_nans &= eddy_lane_is_float(input->lane);
    if (self->options.byte_limit == 0)
        self->options.byte_limit = DEFAULT_BYTE_LIMIT;
    if (self->options.bloom_blocks == 0)
        self->options.bloom_blocks = DEFAULT_BLOOM_BLOCKS;
    EDDY_TRY(eddy_dtype_tie(arena, eddy_dtype_retain(input), err));
    return self->family->bind(self, arena, err);
}

eddy_status eddy_aggregator_subject(const eddy_array **out, const eddy_aggregator *self,
                                    const eddy_array *input, eddy_arena *arena, eddy_error *err) {
    eddy_array *other = NULL;
    if (self->family->subject != NULL)
        EDDY_TRY(self->family->subject(&other, self, input, arena, err));
    *out = other != NULL ? other : input;
    return other != NULL ? eddy_array_tie(arena, other, err) : EDDY_OK;
}

static eddy_status add_ready(const eddy_aggregator *self, void *states, const eddy_portion *portion,
                             eddy_error *err) {
    const eddy_aggregate *family = self->family;
    if (portion->groups == NULL)
        return family->add(self, states, portion, err);
    if (family->add_grouped != NULL && family->add_grouped(self, states, portion))
        return EDDY_OK;
    eddy_portion one = {.plain = portion->plain, .spare = portion->spare};
    for (size_t row = 0; row < portion->values.count; row++) {
        one.values = eddy_vector_repeat(&portion->values, row, 1);
        one.plain_start = row;
        EDDY_TRY(family->add(self, eddy_state_at(self, states, portion->groups[row]), &one, err));
    }
    return EDDY_OK;
}

static eddy_status add_nested(const eddy_aggregator *self, void *states, eddy_portion *portion,
                              eddy_binding *brief, eddy_error *err) {
    eddy_builder *spans = NULL;
    EDDY_TRY(eddy_builder_new(&spans, brief, EDDY_LANE_SPAN, portion->values.count, err));
    EDDY_TRY(eddy_builder_append(spans, &portion->values, err));
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_plain_from_builder(&plain, spans, eddy_dtype_with_nullable(self->input, true),
                                     EDDY_STRINGS_VIEW, brief, err));
    EDDY_TRY(eddy_array_tie(&brief->arena, plain, err));
    portion->plain = plain;
    if (self->needs_keys) {
        const uint64_t *valid = portion->values.valid;
        EDDY_TRY(eddy_keys_of(&portion->values, plain, &brief->arena, err));
        portion->values.valid = valid;
    }
    return add_ready(self, states, portion, err);
}

eddy_status eddy_aggregator_add(const eddy_aggregator *self, void *states, eddy_portion portion,
                                const eddy_binding *binding, eddy_error *err) {
    static const eddy_predicate IS_NOT_NAN = {.kind = EDDY_PREDICATE_FLOAT_RANGE,
                                              .floats = {-INFINITY, INFINITY, false}};
    eddy_block_bits numbers;
    if (self->masks_nans) {
        eddy_predicate_test(&numbers, &IS_NOT_NAN, &portion.values, NULL, self->context->isa);
        portion.values.valid =
            eddy_bits_all(numbers.words, portion.values.count) ? NULL : numbers.words;
    }
    if (self->reading != EDDY_READS_VALUES || self->input->lane != EDDY_LANE_SPAN)
        return add_ready(self, states, &portion, err);
    eddy_binding brief = {.reader = binding->reader,
                          .arena = {.context = binding->reader->context},
                          .depth = binding->depth};
    eddy_status status = add_nested(self, states, &portion, &brief, err);
    eddy_arena_reset(&brief.arena);
    return status;
}

eddy_status eddy_aggregator_finish(eddy_scalar **out, const eddy_aggregator *self,
                                   const void *state, eddy_error *err) {
    *out = NULL;
    eddy_outcome outcome = {0};
    EDDY_TRY(self->family->finish(&outcome, self, state, err));
    *out = outcome.scalar;
    if (outcome.is_null)
        return eddy_scalar_null(out, self->context, self->result, err);
    if (outcome.scalar != NULL)
        return EDDY_OK;
    return eddy_scalar_from_number(out, self->context, self->result, outcome.number, err);
}

static eddy_status finish_numbers(eddy_array **out, const eddy_aggregator *self, const void *states,
                                  size_t count, eddy_binding *binding, eddy_error *err) {
    eddy_lane lane = self->result->lane;
    eddy_builder *rows = NULL;
    EDDY_TRY(eddy_builder_new(&rows, binding, lane, count, err));
    eddy_builder_blank(rows, count, false);
    for (size_t i = 0; i < count; i++) {
        eddy_outcome outcome = {0};
        EDDY_TRY(self->family->finish(&outcome, self, eddy_state_at(self, states, i), err));
        eddy_bit_put((uint64_t *)rows->valid.data, i, !outcome.is_null);
        if (lane == EDDY_LANE_BIT)
            eddy_bit_put((uint64_t *)rows->values.data, i, outcome.number.integer.limbs[0] != 0);
        else
            memcpy(rows->values.data + i * eddy_lane_size(lane), &outcome.number,
                   eddy_lane_size(lane));
    }
    return eddy_plain_from_builder(out, rows, self->result, EDDY_STRINGS_DEFAULT, binding, err);
}

// The results are spelt out as the elements of one list.
static eddy_status finish_scalars(eddy_array **out, const eddy_aggregator *self, const void *states,
                                  size_t count, eddy_arena *arena, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_list(&dtype, self->context, self->result, false, err));
    EDDY_TRY(eddy_dtype_tie(arena, dtype, err));
    eddy_scalar *list = NULL;
    EDDY_TRY(eddy_scalar_allocate(&list, self->context, dtype, count, 0, err));
    EDDY_TRY(eddy_scalar_tie(arena, list, err));
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(
            eddy_aggregator_finish(&list->items[i], self, eddy_state_at(self, states, i), err));
    eddy_array *plain = NULL;
    EDDY_TRY(eddy_plain_from_scalar(&plain, list, err));
    *out = eddy_array_retain(plain->children[0]);
    eddy_array_release(plain);
    return EDDY_OK;
}

eddy_status eddy_aggregator_finish_all(eddy_array **out, const eddy_aggregator *self,
                                       const void *states, size_t count, eddy_error *err) {
    *out = NULL;
    eddy_reader reader = {.context = self->context, .isa = self->context->isa};
    eddy_binding binding = {.reader = &reader, .arena = {.context = self->context}};
    eddy_status status = self->result->lane < EDDY_LANE_VIEW
                             ? finish_numbers(out, self, states, count, &binding, err)
                             : finish_scalars(out, self, states, count, &binding.arena, err);
    eddy_arena_reset(&binding.arena);
    return status;
}
