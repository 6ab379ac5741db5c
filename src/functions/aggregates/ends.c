// first and last. The state is one held cell.
#include "functions/aggregates/families.h"

size_t eddy_end_row(const eddy_aggregator *self, const eddy_vector *values) {
    const uint64_t *valid = self->options.keep_nulls ? NULL : values->valid;
    if (self->aggregation == EDDY_FIRST)
        return valid == NULL ? 0 : eddy_bits_next(valid, 0, values->count);
    if (valid != NULL && !eddy_bits_any(valid, values->count))
        return values->count;
    size_t row = values->count - 1;
    while (!eddy_bit_or_all(valid, row))
        row--;
    return row;
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    (void)arena, (void)err;
    self->result = eddy_dtype_with_nullable(self->input, true);
    self->state_size = sizeof(eddy_held);
    self->needs = EDDY_NEEDS_ORDER;
    return EDDY_OK;
}

static bool is_settled(const eddy_aggregator *self, const void *state) {
    return self->aggregation == EDDY_FIRST && ((const eddy_held *)state)->is_set;
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    if (is_settled(self, state))
        return EDDY_OK;
    size_t row = eddy_end_row(self, &portion->values);
    if (row == portion->values.count)
        return EDDY_OK;
    return eddy_hold_row(state, self->context, portion, row, err);
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    const eddy_held *other = later;
    if (is_settled(self, state) || !other->is_set)
        return EDDY_OK;
    return eddy_hold(state, self->context, &other->cell, err);
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    return eddy_held_finish(out, self, state, err);
}

static void release(const eddy_aggregator *self, void *state) {
    eddy_held_release(state, self->context);
}

static void save(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state) {
    (void)self;
    eddy_held_save(writer, 1, state);
}

static eddy_status load(void *state, const eddy_aggregator *self, eddy_bytes saved,
                        eddy_error *err) {
    eddy_proto_message message;
    EDDY_TRY(eddy_proto_parse(&message, saved, err));
    return eddy_held_load(state, self, &message, 1, err);
}

const eddy_aggregate eddy_ends = {
    .bind = bind,
    .add = add,
    .merge = merge,
    .finish = finish,
    .is_settled = is_settled,
    .release = release,
    .save = save,
    .load = load,
};
