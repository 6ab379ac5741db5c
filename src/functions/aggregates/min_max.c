// Least and greatest values. Numbers of up to 64 bits have a small state, and the rest hold cells.
#include "base/utf8.h"
#include "functions/aggregates/families.h"
#include "functions/rows.h"
#include "kernels/reduce.h"
#include "types/unicode.h"

enum {
    LEAST,
    GREATEST,
    SIDES
};

static bool wants(const eddy_aggregator *self, int side) {
    bool is_max = self->aggregation == EDDY_MAX || self->aggregation == EDDY_BOUNDED_MAX;
    return self->aggregation == EDDY_MIN_MAX || is_max == (side == GREATEST);
}

static eddy_status side_scalar(eddy_scalar **out, const eddy_aggregator *self,
                               const eddy_held *held, eddy_error *err) {
    eddy_outcome outcome;
    EDDY_TRY(eddy_held_finish(&outcome, self, held, err));
    *out = outcome.scalar;
    if (outcome.is_null)
        return eddy_refuse_partial(err);
    if (*out != NULL)
        return EDDY_OK;
    return eddy_scalar_from_number(out, self->context, self->input, outcome.number, err);
}

static eddy_status finish_cut(eddy_outcome *out, const eddy_aggregator *self, eddy_cell cell,
                              eddy_error *err) {
    bool is_utf8 = self->input->storage->kind == EDDY_KIND_UTF8;
    cell.bytes.size = self->options.byte_limit;
    while (is_utf8 && cell.bytes.size > 0 &&
           eddy_utf8_is_continuation(cell.bytes.data[cell.bytes.size]))
        cell.bytes.size--;
    eddy_held cut = {0};
    EDDY_TRY(eddy_hold(&cut, self->context, &cell, err));
    if (self->aggregation == EDDY_BOUNDED_MAX) {
        eddy_bytes *bytes = &cut.cell.bytes;
        bytes->size = eddy_raise_prefix((uint8_t *)bytes->data, bytes->size, is_utf8);
        cut.cell.is_null = bytes->size == 0;
    }
    eddy_status status = eddy_held_finish(out, self, &cut, err);
    eddy_held_release(&cut, self->context);
    return status;
}

static eddy_status finish_cells(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                                eddy_error *err) {
    const eddy_held *sides = state;
    const eddy_held *only = &sides[wants(self, LEAST) ? LEAST : GREATEST];
    bool is_bound = self->aggregation == EDDY_BOUNDED_MIN || self->aggregation == EDDY_BOUNDED_MAX;
    if (is_bound && self->input->lane == EDDY_LANE_VIEW &&
        only->cell.bytes.size > self->options.byte_limit)
        return finish_cut(out, self, only->cell, err);
    if (self->aggregation != EDDY_MIN_MAX || !only->is_set)
        return eddy_held_finish(out, self, only, err);

    eddy_scalar *both[SIDES] = {NULL, NULL};
    eddy_status status = EDDY_OK;
    for (int side = 0; side < SIDES && status == EDDY_OK; side++)
        status = side_scalar(&both[side], self, &sides[side], err);
    if (status == EDDY_OK)
        status = eddy_scalar_nested(&out->scalar, self->context, self->result, both, SIDES, err);
    eddy_scalar_release(both[LEAST]);
    eddy_scalar_release(both[GREATEST]);
    return status;
}

// Numbers become unsigned keys that ascend with them. The least is kept with its bits flipped, so
// that both sides start at zero and only grow.
typedef struct key_state {
    uint64_t sides[SIDES];
    uint64_t has_rows;
} key_state;

// -0.0 is below 0.0, so that the result does not depend on the order of the rows.
static uint64_t key_of(uint64_t word, eddy_lane lane) {
    if (eddy_lane_is_float(lane))
        return eddy_double_key(word);
    return eddy_lane_is_unsigned(lane) ? word : word ^ EDDY_SIGN_BIT;
}

static eddy_number number_of(uint64_t key, eddy_lane lane) {
    eddy_number number = {.integer = {{0}}};
    uint64_t word = eddy_lane_is_unsigned(lane) ? key : key ^ EDDY_SIGN_BIT;
    double value = eddy_word_as_double(key >= EDDY_SIGN_BIT ? word : ~key);
    if (lane == EDDY_LANE_BIT)
        number.integer.limbs[0] = word & 1;
    else if (lane == EDDY_LANE_F16)
        number.f16 = eddy_half_from_double(value);
    else if (lane == EDDY_LANE_F32)
        number.f32 = (float)value;
    else if (lane == EDDY_LANE_F64)
        number.f64 = value;
    else
        number = eddy_number_at(&word, lane, 0);
    return number;
}

static void offer_key(key_state *best, uint64_t key) {
    best->sides[LEAST] = EDDY_MAX(best->sides[LEAST], ~key);
    best->sides[GREATEST] = EDDY_MAX(best->sides[GREATEST], key);
    best->has_rows = true;
}

static void offer_value(key_state *best, const eddy_aggregator *self, const void *value,
                        eddy_lane lane) {
    double as_float = eddy_lane_is_float(lane) ? eddy_float_at(value, lane, 0) : 0;
    uint64_t word =
        eddy_lane_is_float(lane) ? eddy_load_u64(&as_float) : eddy_integer_at(value, lane, 0);
    offer_key(best, key_of(word, self->input->lane));
}

static eddy_status add_keys(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                            eddy_error *err) {
    (void)err;
    const eddy_vector *vector = &portion->values;
    eddy_isa isa = self->context->isa;
    size_t count = eddy_vector_valid_count(vector, isa);
    eddy_lane lane = eddy_vector_values(vector)->lane;
    if (count == 0)
        return EDDY_OK;
    if (lane == EDDY_LANE_BIT) {
        eddy_block_bits truth;
        eddy_vector trues = {.count = vector->count,
                             .valid = eddy_vector_truth(vector, truth.words)};
        size_t true_count = eddy_vector_valid_count(&trues, isa);
        offer_key(state, key_of(true_count > 0, lane));
        offer_key(state, key_of(true_count == count, lane));
    } else if (vector->form == EDDY_FORM_CONSTANT) {
        offer_value(state, self, vector->data, lane);
    } else if (!eddy_lane_fits_word(lane)) {
        eddy_words words = eddy_portion_words(portion, isa);
        for (size_t i = 0; i < words.count; i++)
            offer_key(state, key_of(words.values[i], self->input->lane));
    } else {
        const void *packed = eddy_portion_valid_values(portion, isa);
        for (int side = 0; side < SIDES; side++) {
            if (!wants(self, side))
                continue;
            uint64_t bits = eddy_reduce_kernels_for(isa)->extreme(packed, lane, count, side);
            eddy_number number = {.integer = {{0}}};
            memcpy(&number, &bits, sizeof bits);
            offer_value(state, self, &number, lane);
        }
    }
    return EDDY_OK;
}

static bool add_grouped_keys(const eddy_aggregator *self, void *states,
                             const eddy_portion *portion) {
    key_state *all = states;
    eddy_words words = eddy_portion_words(portion, self->context->isa);
    if (eddy_lane_is_float(self->input->lane)) {
        for (size_t i = 0; i < words.count; i++)
            offer_key(&all[words.companions[i]], eddy_double_key(words.values[i]));
        return true;
    }
    uint64_t flip = key_of(0, self->input->lane);
    for (size_t i = 0; i < words.count; i++)
        offer_key(&all[words.companions[i]], words.values[i] ^ flip);
    return true;
}

static eddy_status merge_keys(const eddy_aggregator *self, void *state, const void *later,
                              eddy_error *err) {
    (void)self, (void)err;
    const key_state *other = later;
    if (other->has_rows) {
        offer_key(state, ~other->sides[LEAST]);
        offer_key(state, other->sides[GREATEST]);
    }
    return EDDY_OK;
}

static eddy_status finish_keys(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                               eddy_error *err) {
    const key_state *best = state;
    eddy_held sides[SIDES] = {{.is_set = best->has_rows != 0}, {.is_set = best->has_rows != 0}};
    sides[LEAST].cell.number = number_of(~best->sides[LEAST], self->input->lane);
    sides[GREATEST].cell.number = number_of(best->sides[GREATEST], self->input->lane);
    return finish_cells(out, self, sides, err);
}

static const eddy_aggregate KEY_EXTREMES = {
    .add = add_keys,
    .add_grouped = add_grouped_keys,
    .merge = merge_keys,
    .finish = finish_keys,
};

static bool beats(int order, int side) {
    return side == GREATEST ? order > 0 : order < 0;
}

// The block has a valid row.
static size_t extreme_row(const eddy_vector *vector, int side) {
    size_t best = vector->valid == NULL ? 0 : eddy_bits_next(vector->valid, 0, vector->count);
    size_t best_slot = eddy_vector_slot(vector, best);
    for (size_t row = best + 1; row < vector->count && vector->form != EDDY_FORM_CONSTANT; row++) {
        size_t slot = eddy_vector_slot(vector, row);
        if (slot != best_slot && eddy_bit_or_all(vector->valid, row) &&
            beats(eddy_slot_order(eddy_vector_values(vector), slot, best_slot), side)) {
            best = row;
            best_slot = slot;
        }
    }
    return best;
}

static bool improves(const eddy_aggregator *self, const eddy_held *sides, int side,
                     const eddy_cell *cell) {
    return !sides[side].is_set ||
           beats(eddy_cell_order(cell, &sides[side].cell, self->input->lane), side);
}

static eddy_status add_cells(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                             eddy_error *err) {
    eddy_held *sides = state;
    eddy_isa isa = self->context->isa;
    size_t count = eddy_vector_valid_count(&portion->values, isa);
    eddy_lane lane = eddy_vector_values(&portion->values)->lane;
    for (int side = 0; side < SIDES && count > 0; side++) {
        if (!wants(self, side))
            continue;
        // Decimals often come in narrow lanes.
        if (count > 1 && eddy_lane_fits_word(lane)) {
            const void *packed = eddy_portion_valid_values(portion, isa);
            uint64_t bits = eddy_reduce_kernels_for(isa)->extreme(packed, lane, count, side);
            eddy_cell cell = {.number = eddy_number_at(&bits, lane, 0)};
            if (improves(self, sides, side, &cell))
                EDDY_TRY(eddy_hold(&sides[side], self->context, &cell, err));
            continue;
        }
        size_t row = extreme_row(&portion->values, side);
        eddy_cell cell = eddy_cell_at(&portion->values, row);
        if (improves(self, sides, side, &cell))
            EDDY_TRY(eddy_hold_row(&sides[side], self->context, portion, row, err));
    }
    return EDDY_OK;
}

static eddy_status merge_cells(const eddy_aggregator *self, void *state, const void *later,
                               eddy_error *err) {
    eddy_held *sides = state;
    const eddy_held *others = later;
    for (int side = 0; side < SIDES; side++) {
        if (others[side].is_set && improves(self, sides, side, &others[side].cell))
            EDDY_TRY(eddy_hold(&sides[side], self->context, &others[side].cell, err));
    }
    return EDDY_OK;
}

static void release_cells(const eddy_aggregator *self, void *state) {
    for (int side = 0; side < SIDES; side++)
        eddy_held_release((eddy_held *)state + side, self->context);
}

static void save_cells(eddy_proto_writer *writer, const eddy_aggregator *self, const void *state) {
    (void)self;
    for (int side = 0; side < SIDES; side++)
        eddy_held_save(writer, 1 + side, (const eddy_held *)state + side);
}

static eddy_status load_cells(void *state, const eddy_aggregator *self, eddy_bytes saved,
                              eddy_error *err) {
    eddy_proto_message message;
    EDDY_TRY(eddy_proto_parse(&message, saved, err));
    for (int side = 0; side < SIDES; side++)
        EDDY_TRY(eddy_held_load((eddy_held *)state + side, self, &message, 1 + side, err));
    return EDDY_OK;
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    EDDY_TRY(eddy_require_order(self, err));
    bool has_keys = eddy_lane_fits_word(self->input->lane);
    self->family = has_keys ? &KEY_EXTREMES : &eddy_extremes;
    self->state_size = has_keys ? sizeof(key_state) : SIDES * sizeof(eddy_held);
    self->masks_nans = self->options.skip_nans;
    self->result = eddy_dtype_with_nullable(self->input, true);
    if (self->aggregation != EDDY_MIN_MAX)
        return EDDY_OK;
    const eddy_dtype *side = eddy_dtype_with_nullable(self->input, false);
    eddy_field fields[] = {{eddy_bytes_of("min"), side}, {eddy_bytes_of("max"), side}};
    EDDY_TRY(eddy_dtype_struct(&self->result, self->context, fields, SIDES, true, err));
    return eddy_dtype_tie(arena, self->result, err);
}

const eddy_aggregate eddy_extremes = {
    .bind = bind,
    .add = add_cells,
    .merge = merge_cells,
    .finish = finish_cells,
    .release = release_cells,
    .save = save_cells,
    .load = load_cells,
};
