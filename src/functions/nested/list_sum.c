// The sum of each list.
#include <math.h>

#include "functions/nested/nested.h"
#include "functions/nested/walk.h"
#include "functions/rows.h"
#include "kernels/bits.h"

// A node's options.
enum {
    SUM_SKIPS_NANS = 1,
    SUM_IS_CHECKED = 2
};

enum {
    EXTRA_DIGITS = 10,
    LONG_PIECE = 48 // From so many floats on, waiting for each addition takes most of the time.
};

typedef struct sum_state {
    eddy_walk *walk;
    eddy_i256 totals[EDDY_BLOCK];
    uint8_t has_value[EDDY_BLOCK];
    union {
        double doubles[EDDY_BLOCK];
        eddy_i128 running[EDDY_BLOCK + 1]; // The sum of a batch's integers before each of them.
        int64_t narrow_running[EDDY_BLOCK + 1]; // The same, if they have at most 32 bits.
    };
} sum_state;

typedef struct summer {
    const eddy_call *call;
    sum_state *state;
    eddy_vector values; // The batch, flat.
    bool is_narrow;     // It came without nulls, in at most 32 bits.
    // For each row: a double, an eddy_i256 for decimals, or else an eddy_i128, which 2^32 values of
    // 64 bits cannot overflow.
    void *totals;
    eddy_block_bits overflowed;
} summer;

static void widen_floats(double *restrict out, const float *restrict floats, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        out[i] = floats[i];
}

// The batch as doubles, with zeros for those that do not count.
static const double *addends(const summer *self) {
    const eddy_vector *values = &self->values;
    double *doubles = self->state->doubles;
    size_t count = values->count;
    bool skips_nans = eddy_function_options(self->call->node) & SUM_SKIPS_NANS;
    if (values->lane == EDDY_LANE_F64 && values->valid == NULL && !skips_nans)
        return values->data;
    if (values->lane == EDDY_LANE_F32) {
        widen_floats(doubles, values->data, count);
    } else {
        for (size_t i = 0; i < count; i++)
            doubles[i] = eddy_float_at(values->data, values->lane, i);
    }
    for (size_t i = 0; skips_nans && i < count; i++)
        doubles[i] = isnan(doubles[i]) ? 0 : doubles[i];
    for (size_t first = 0; values->valid != NULL && first < count; first += 64) {
        uint64_t nulls = ~values->valid[first / 64] & eddy_low_bits(count - first);
        for (; nulls != 0; nulls &= nulls - 1)
            doubles[first + (size_t)__builtin_ctzll(nulls)] = 0;
    }
    return doubles;
}

static inline double add_in_order(double total, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        total += values[i];
    return total;
}

// Each list is still added up in its order, but the additions of one overlap those of the other.
static void add_two_pieces(double *totals, const double *values, const eddy_piece *pieces) {
    const double *left = values + pieces[0].first;
    const double *right = values + pieces[1].first;
    double left_total = totals[pieces[0].row];
    double right_total = totals[pieces[1].row];
    size_t shared = EDDY_MIN(pieces[0].count, pieces[1].count);
#pragma GCC unroll 4
    for (size_t i = 0; i < shared; i++) {
        left_total += left[i];
        right_total += right[i];
    }
    totals[pieces[0].row] = add_in_order(left_total, left + shared, pieces[0].count - shared);
    totals[pieces[1].row] = add_in_order(right_total, right + shared, pieces[1].count - shared);
}

static void add_floats(const summer *self, const eddy_walk *walk) {
    const double *values = addends(self);
    double *totals = self->totals;
    size_t done = 0;
    if (walk->piece_count * LONG_PIECE <= self->values.count) {
        for (; done + 2 <= walk->piece_count; done += 2)
            add_two_pieces(totals, values, &walk->pieces[done]);
    }
    for (; done < walk->piece_count; done++) {
        eddy_piece piece = walk->pieces[done];
        totals[piece.row] = add_in_order(totals[piece.row], values + piece.first, piece.count);
    }
}

// Inlined with constants, so that the loop has no test.
static inline __attribute__((always_inline)) void accumulate(eddy_i128 *restrict running,
                                                             const uint64_t *restrict integers,
                                                             const uint64_t *valid, size_t count,
                                                             bool is_signed) {
    eddy_i128 total = 0;
    running[0] = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = integers[i] & (0 - (uint64_t)eddy_bit_or_all(valid, i));
        total += is_signed ? (eddy_i128)(int64_t)value : (eddy_i128)value;
        running[i + 1] = total;
    }
}

static void accumulate_narrow(int64_t *restrict running, const int64_t *restrict integers,
                              size_t count) {
    int64_t total = 0;
    running[0] = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        total += integers[i];
        running[i + 1] = total;
    }
}

// With running sums, a list takes one subtraction, and no loop whose end is hard to foresee.
static void find_running_sums(const summer *self) {
    const eddy_vector *values = &self->values;
    eddy_i128 *running = self->state->running;
    bool is_signed = values->lane == EDDY_LANE_I64;
    if (self->is_narrow)
        accumulate_narrow(self->state->narrow_running, values->data, values->count);
    else if (values->valid != NULL)
        accumulate(running, values->data, values->valid, values->count, is_signed);
    else if (is_signed)
        accumulate(running, values->data, NULL, values->count, true);
    else
        accumulate(running, values->data, NULL, values->count, false);
}

static inline eddy_i128 sum_integers(const summer *self, const eddy_piece *piece) {
    if (self->is_narrow) {
        const int64_t *narrow = self->state->narrow_running + piece->first;
        return narrow[piece->count] - narrow[0];
    }
    const eddy_i128 *running = self->state->running + piece->first;
    return running[piece->count] - running[0];
}

static void add_decimals(summer *self, const eddy_piece *piece) {
    eddy_i256 *total = (eddy_i256 *)self->totals + piece->row;
    if (self->values.lane <= EDDY_LANE_I64) {
        if (eddy_i256_add(total, *total, eddy_i256_of(sum_integers(self, piece))))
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
    self->is_narrow =
        valid == NULL && eddy_lane_size(eddy_vector_values(&walk->values)->lane) <= sizeof(int32_t);
    const eddy_piece *end = walk->pieces + walk->piece_count;
    uint8_t *has_value = self->state->has_value;
    for (const eddy_piece *piece = walk->pieces; piece < end; piece++)
        has_value[piece->row] |=
            valid == NULL || eddy_piece_find(piece, valid, true) < piece->count;
    if (result->lane == EDDY_LANE_F64) {
        add_floats(self, walk);
        return;
    }
    if (self->values.lane <= EDDY_LANE_I64)
        find_running_sums(self);
    if (result->kind == EDDY_KIND_DECIMAL) {
        for (const eddy_piece *piece = walk->pieces; piece < end; piece++)
            add_decimals(self, piece);
        return;
    }
    eddy_i128 *totals = self->totals;
    for (const eddy_piece *piece = walk->pieces; piece < end; piece++)
        totals[piece->row] += sum_integers(self, piece);
}

// Returns whether every total fits the result, as nearly always.
static bool store_integers(const summer *self) {
    const eddy_i128 *totals = self->totals;
    uint64_t *results = self->call->storage;
    uint64_t signs = self->call->node->dtype->lane == EDDY_LANE_U64 ? 0 : UINT64_MAX;
    size_t count = self->call->count;
    uint64_t lost = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t low = (uint64_t)totals[row];
        lost |= (uint64_t)(totals[row] >> 64) ^ ((0 - (low >> 63)) & signs);
        results[row] = low;
    }
    return lost == 0;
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
        .state = state,
        .totals = is_float ? memset(call->storage, 0, call->count * sizeof(double))
                           : memset(state->totals, 0, call->count * total_size),
    };
    memset(state->has_value, 0, call->count);
    eddy_walk_start(state->walk, &call->arguments[0], call->count, call->live);
    EDDY_TRY(eddy_walk_next(state->walk, err));
    while (state->walk->piece_count > 0) {
        add_batch(&self, state->walk);
        EDDY_TRY(eddy_walk_next(state->walk, err));
    }
    eddy_bit_kernels_for(call->isa)->from_bytes(call->valid_storage, state->has_value, call->count);
    bool is_stored = is_float || (result->kind != EDDY_KIND_DECIMAL && store_integers(&self));
    for (size_t row = 0; row < call->count && !is_stored; row++) {
        if (store_total(&self, row))
            continue;
        if (eddy_function_options(call->node) & SUM_IS_CHECKED)
            eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow in list_sum");
        else
            eddy_bit_put(call->valid_storage, row, false);
    }
    *out = eddy_vector_flat(result->lane, call->storage, call->count);
    out->valid = call->valid_storage;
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
