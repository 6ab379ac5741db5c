// The sum of each list.
#include <math.h>

#include "functions/nested/nested.h"
#include "functions/nested/walk.h"
#include "functions/rows.h"

// A node's options.
enum {
    SUM_SKIPS_NANS = 1,
    SUM_IS_CHECKED = 2
};

enum {
    EXTRA_DIGITS = 10
};

typedef struct summer {
    const eddy_call *call;
    eddy_vector values; // The batch, flat.
    // For each row: a double, an eddy_i256 for wide decimals, or else an eddy_i128, which 2^32
    // values of 64 bits cannot overflow.
    void *totals;
    uint64_t *has_value;
    eddy_block_bits overflowed;
} summer;

static void add_floats(const summer *self, const eddy_piece *piece) {
    bool skips_nans = eddy_function_options(self->call->node) & SUM_SKIPS_NANS;
    double total = ((double *)self->totals)[piece->row];
    for (size_t i = piece->first; i < (size_t)piece->first + piece->count; i++) {
        double value = eddy_float_at(self->values.data, self->values.lane, i);
        bool counts = eddy_bit_or_all(self->values.valid, i) && !(skips_nans && isnan(value));
        total += counts ? value : 0;
    }
    ((double *)self->totals)[piece->row] = total;
}

// The halves are summed apart, which needs no carry.
static eddy_i128 sum_integers(const eddy_vector *values, const eddy_piece *piece) {
    const uint64_t *integers = values->data;
    uint64_t bias = values->lane == EDDY_LANE_I64 ? (uint64_t)1 << 63 : 0;
    uint64_t low = 0;
    uint64_t high = 0;
    for (size_t i = piece->first; i < (size_t)piece->first + piece->count; i++) {
        uint64_t value = (integers[i] & (0 - (uint64_t)eddy_bit_or_all(values->valid, i))) ^ bias;
        low += value & UINT32_MAX;
        high += value >> 32;
    }
    return ((eddy_i128)high << 32) + low - (eddy_i128)bias * piece->count;
}

static void add_decimals(summer *self, const eddy_piece *piece) {
    eddy_i256 *total = (eddy_i256 *)self->totals + piece->row;
    if (self->values.lane <= EDDY_LANE_I64) {
        if (eddy_i256_add(total, *total, eddy_i256_of(sum_integers(&self->values, piece))))
            eddy_bit_put(self->overflowed.words, piece->row, true);
        return;
    }
    for (size_t i = piece->first; i < (size_t)piece->first + piece->count; i++) {
        if (eddy_bit_or_all(self->values.valid, i) &&
            eddy_i256_add(total, *total, eddy_i256_load(self->values.data, self->values.lane, i)))
            eddy_bit_put(self->overflowed.words, piece->row, true);
    }
}

// Makes integers 64 bits wide or more, and booleans integers.
static eddy_vector flatten_batch(eddy_vector values, void *storage, eddy_isa isa) {
    eddy_lane lane = eddy_vector_values(&values)->lane;
    if (lane == EDDY_LANE_BIT) {
        for (size_t i = 0; i < values.count; i++)
            ((uint64_t *)storage)[i] = eddy_bit_get(values.data, i);
        values.data = storage;
        values.lane = EDDY_LANE_U64;
        return values;
    }
    if (lane <= EDDY_LANE_I64)
        lane = eddy_lane_is_unsigned(lane) ? EDDY_LANE_U64 : EDDY_LANE_I64;
    eddy_vector_flatten(&values, lane, storage, isa);
    return values;
}

static void add_batch(summer *self, const eddy_walk *walk) {
    const eddy_dtype *result = self->call->node->dtype;
    self->values = flatten_batch(walk->values, self->call->spare[0], self->call->isa);
    const uint64_t *valid = self->values.valid;
    for (const eddy_piece *piece = walk->pieces; piece < walk->pieces + walk->piece_count;
         piece++) {
        if (valid != NULL && eddy_piece_find(piece, valid, true) == piece->count)
            continue;
        eddy_bit_put(self->has_value, piece->row, true);
        if (result->lane == EDDY_LANE_F64)
            add_floats(self, piece);
        else if (result->kind == EDDY_KIND_DECIMAL)
            add_decimals(self, piece);
        else
            ((eddy_i128 *)self->totals)[piece->row] += sum_integers(&self->values, piece);
    }
}

// Returns whether the row's total fits the result.
static bool store_total(const summer *self, size_t row) {
    const eddy_dtype *result = self->call->node->dtype;
    if (result->kind != EDDY_KIND_DECIMAL) {
        eddy_i128 total = ((const eddy_i128 *)self->totals)[row];
        ((uint64_t *)self->call->storage)[row] = (uint64_t)total;
        return result->lane == EDDY_LANE_U64 ? total == (uint64_t)total : total == (int64_t)total;
    }
    const eddy_i256 *total = (const eddy_i256 *)self->totals + row;
    size_t size = eddy_lane_size(result->lane);
    memcpy((uint8_t *)self->call->storage + row * size, total, size);
    return !eddy_bit_get(&self->overflowed, row) &&
           eddy_i256_fits_precision(*total, (unsigned)result->precision);
}

typedef struct sum_state {
    eddy_walk *walk;
    eddy_i256 totals[EDDY_BLOCK];
} sum_state;

static eddy_status start_state(eddy_call *call, eddy_error *err) {
    sum_state *state = eddy_arena_allocate(&call->binding->arena, sizeof *state);
    if (state == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_walk_new(&state->walk, call->binding, eddy_whole_source, NULL, err));
    *call->state = state;
    return EDDY_OK;
}

static eddy_status sum_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    if (*call->state == NULL)
        EDDY_TRY(start_state(call, err));
    sum_state *state = *call->state;
    const eddy_dtype *result = call->node->dtype;
    bool is_float = result->lane == EDDY_LANE_F64;
    size_t total_size = result->kind == EDDY_KIND_DECIMAL ? sizeof(eddy_i256) : sizeof(eddy_i128);
    summer self = {
        .call = call,
        .totals = is_float ? memset(call->storage, 0, call->count * sizeof(double))
                           : memset(state->totals, 0, call->count * total_size),
        .has_value = memset(call->valid_storage, 0, sizeof(eddy_block_bits)),
    };
    eddy_walk_start(state->walk, &call->arguments[0], call->count, call->live);
    EDDY_TRY(eddy_walk_next(state->walk, err));
    while (state->walk->piece_count > 0) {
        add_batch(&self, state->walk);
        EDDY_TRY(eddy_walk_next(state->walk, err));
    }
    for (size_t row = 0; row < call->count && !is_float; row++) {
        if (store_total(&self, row))
            continue;
        if (eddy_function_options(call->node) & SUM_IS_CHECKED)
            eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow in list_sum");
        else
            eddy_bit_put(self.has_value, row, false);
    }
    *out = eddy_vector_flat(result->lane, call->storage, call->count);
    out->valid = self.has_value;
    return EDDY_OK;
}

static const eddy_function SUM = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.list.sum",
    .null_class = EDDY_CLASS_ADDS_NULLS,
    .run = sum_run,
};

static eddy_status sum_dtype(const eddy_dtype **out, eddy_context *context,
                             const eddy_dtype *element, eddy_error *err) {
    if (element->kind == EDDY_KIND_DECIMAL)
        return eddy_dtype_decimal(out, context,
                                  EDDY_MIN(element->precision + EXTRA_DIGITS, EDDY_MAX_PRECISION),
                                  element->scale, true, err);
    if (element->kind != EDDY_KIND_PRIMITIVE && element->lane != EDDY_LANE_BIT)
        return eddy_fail(err, EDDY_ETYPE, "list_sum needs a list of numbers, not of %s",
                         eddy_dtype_describe(element).text);
    bool is_unsigned = element->lane == EDDY_LANE_BIT || eddy_lane_is_unsigned(element->lane);
    eddy_ptype integer = is_unsigned ? EDDY_U64 : EDDY_I64;
    *out = eddy_dtype_primitive(eddy_dtype_is_float(element) ? EDDY_F64 : integer, true);
    return EDDY_OK;
}

static eddy_status sum_node(eddy_array **out, const eddy_array *list, uint64_t options,
                            eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_expect_list(list->dtype, "list_sum", err));
    const eddy_dtype *element = list->dtype->storage->element;
    eddy_function_parts parts = {
        .function = &SUM,
        .arguments = (eddy_array *const *)&list,
        .argument_count = 1,
        .options = options,
        .can_fail = (options & SUM_IS_CHECKED) && !eddy_dtype_is_float(element),
    };
    EDDY_TRY(sum_dtype(&parts.dtype, list->context, element, err));
    eddy_status status = eddy_function_node(out, &parts, err);
    eddy_dtype_release(parts.dtype);
    return status;
}

eddy_status eddy_array_list_sum(eddy_array **out, const eddy_array *list, bool skip_nans,
                                eddy_error *err) {
    return sum_node(out, list, skip_nans ? SUM_SKIPS_NANS : 0, err);
}

eddy_status eddy_array_list_sum_checked(eddy_array **out, const eddy_array *list, eddy_error *err) {
    return sum_node(out, list, SUM_IS_CHECKED, err);
}
