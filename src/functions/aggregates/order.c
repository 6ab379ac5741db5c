// is_constant and is_sorted: whether each row stands in one relation to the next.
#include "functions/aggregates/families.h"
#include "kernels/reduce.h"

typedef struct order_state {
    bool is_broken;
    eddy_held first; // Neither is set until there are rows.
    eddy_held last;
} order_state;

// The fields of a saved state.
enum {
    IS_BROKEN = 1,
    FIRST,
    LAST
};

// Which of a rise and a tie may lie between one row and the next. A fall never may.
static unsigned allowed_steps(const eddy_aggregator *self) {
    if (self->aggregation == EDDY_IS_CONSTANT)
        return EDDY_TIES;
    return self->options.strict ? EDDY_RISES : EDDY_RISES | EDDY_TIES;
}

static bool allows(const eddy_aggregator *self, int order) {
    return order <= 0 && (allowed_steps(self) & (order < 0 ? EDDY_RISES : EDDY_TIES)) != 0;
}

static bool may_follow(const eddy_aggregator *self, const eddy_cell *earlier,
                       const eddy_cell *later) {
    return allows(self, eddy_cell_order(earlier, later, self->input->lane));
}

// For a block whose valid rows all follow its `nulls`.
static bool values_keep_order(const eddy_aggregator *self, const eddy_portion *portion,
                              size_t nulls) {
    const eddy_vector *vector = &portion->values;
    size_t count = vector->count - nulls;
    if (count <= 1 || vector->form == EDDY_FORM_CONSTANT)
        return count <= 1 || allows(self, 0);
    eddy_isa isa = self->context->isa;
    const eddy_reduce_kernels *kernels = eddy_reduce_kernels_for(isa);
    eddy_lane lane = eddy_vector_values(vector)->lane;
    if (eddy_lane_is_integer(lane) && eddy_lane_fits_word(lane))
        return kernels->keeps_order(eddy_portion_valid_values(portion, isa), lane, count,
                                    allowed_steps(self));
    if (eddy_lane_fits_word(lane)) {
        const uint64_t *words = eddy_portion_words(portion, isa).values;
        uint64_t *keys = portion->spare->flat;
        for (size_t i = 0; i < count && lane != EDDY_LANE_BIT; i++)
            keys[i] = eddy_double_key(eddy_double_canonical(words[i]));
        return kernels->keeps_order(lane == EDDY_LANE_BIT ? words : keys, EDDY_LANE_U64, count,
                                    allowed_steps(self));
    }
    for (size_t row = nulls + 1; row < vector->count; row++) {
        size_t earlier = eddy_vector_slot(vector, row - 1);
        size_t later = eddy_vector_slot(vector, row);
        int order =
            earlier == later ? 0 : eddy_slot_order(eddy_vector_values(vector), earlier, later);
        if (!allows(self, order))
            return false;
    }
    return true;
}

static bool block_keeps_order(const eddy_aggregator *self, const eddy_portion *portion) {
    const eddy_vector *vector = &portion->values;
    size_t nulls = vector->count - eddy_vector_valid_count(vector, self->context->isa);
    if (!allows(self, 0) &&
        (nulls > 1 || eddy_portion_count(portion, NULL, self->context->isa) > vector->count))
        return false;
    if (nulls > 0 && nulls < vector->count &&
        (!allows(self, -1) || eddy_bits_next(vector->valid, 0, vector->count) != nulls))
        return false;
    return values_keep_order(self, portion, nulls);
}

// Adds rows that keep the order among themselves, and go from `first` to `last`.
static eddy_status append(const eddy_aggregator *self, order_state *rows, const eddy_cell *first,
                          const eddy_cell *last, eddy_error *err) {
    if (!rows->first.is_set)
        EDDY_TRY(eddy_hold(&rows->first, self->context, first, err));
    else
        rows->is_broken = !may_follow(self, &rows->last.cell, first);
    return eddy_hold(&rows->last, self->context, last, err);
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    order_state *rows = state;
    rows->is_broken = rows->is_broken || !block_keeps_order(self, portion);
    if (rows->is_broken)
        return EDDY_OK;
    eddy_cell first = eddy_cell_at(&portion->values, 0);
    eddy_cell last = eddy_cell_at(&portion->values, portion->values.count - 1);
    return append(self, rows, &first, &last, err);
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    order_state *rows = state;
    const order_state *other = later;
    rows->is_broken |= other->is_broken;
    if (rows->is_broken || !other->first.is_set)
        return EDDY_OK;
    return append(self, rows, &other->first.cell, &other->last.cell, err);
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    (void)err;
    const order_state *rows = state;
    *out = eddy_outcome_of(!rows->is_broken &&
                           (rows->first.is_set || self->aggregation == EDDY_IS_SORTED));
    return EDDY_OK;
}

static bool is_settled(const eddy_aggregator *self, const void *state) {
    (void)self;
    return ((const order_state *)state)->is_broken;
}

static void release(const eddy_aggregator *self, void *state) {
    order_state *rows = state;
    eddy_held_release(&rows->first, self->context);
    eddy_held_release(&rows->last, self->context);
}

static void save(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state) {
    (void)self;
    const order_state *rows = state;
    eddy_proto_put_uint(writer, IS_BROKEN, rows->is_broken);
    eddy_held_save(writer, FIRST, &rows->first);
    eddy_held_save(writer, LAST, &rows->last);
}

static eddy_status load(void *state, const eddy_aggregator *self, eddy_bytes saved,
                        eddy_error *err) {
    order_state *rows = state;
    eddy_proto_message message;
    EDDY_TRY(eddy_proto_parse(&message, saved, err));
    rows->is_broken = message.field[IS_BROKEN].value != 0;
    EDDY_TRY(eddy_held_load(&rows->first, self, &message, FIRST, err));
    return eddy_held_load(&rows->last, self, &message, LAST, err);
}

// Rows are all equal if their extremes are, and either none or all are null.
static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    (void)arena;
    self->result = eddy_dtype_bool(false);
    self->state_size = sizeof(order_state);
    self->needs = self->aggregation == EDDY_IS_SORTED ? EDDY_NEEDS_ORDER : EDDY_NEEDS_COUNTS;
    return eddy_require_order(self, err);
}

const eddy_aggregate eddy_orders = {
    .bind = bind,
    .add = add,
    .merge = merge,
    .finish = finish,
    .is_settled = is_settled,
    .release = release,
    .save = save,
    .load = load,
};
