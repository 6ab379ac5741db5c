// Sums and means.
#include <math.h>

#include "functions/aggregates/families.h"
#include "functions/exact.h"
#include "kernels/reduce.h"

enum {
    SUM_EXTRA_DIGITS = 10,
    MEAN_EXTRA_DIGITS = 4,
    // Enough for the total of EDDY_MAX_ROWS values of 256 bits, with a mean's extra digits.
    LIMBS = 6
};

// States are small, so that those of many groups stay in cache. Each starts with its count.
typedef struct float_sum {
    uint64_t count;
    double total;
} float_sum;

typedef struct narrow_sum {
    uint64_t count;
    eddy_u128 total; // Of values of at most 64 bits, in two's complement.
} narrow_sum;

typedef struct long_integer {
    uint64_t limbs[LIMBS]; // Two's complement, least significant first.
} long_integer;

typedef struct decimal_sum {
    narrow_sum narrow;
    long_integer wide; // The total of the values that came in wider lanes.
} decimal_sum;

// Adds `value` times `factor`.
static void add_long(long_integer *total, const long_integer *value, uint64_t factor) {
    eddy_u128 carry = 0;
    for (size_t i = 0; i < LIMBS; i++) {
        carry += (eddy_u128)value->limbs[i] * factor + total->limbs[i];
        total->limbs[i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static long_integer lengthen(eddy_i256 value) {
    uint64_t sign = eddy_i256_is_negative(value) ? UINT64_MAX : 0;
    const uint64_t *limbs = value.limbs;
    return (long_integer){{limbs[0], limbs[1], limbs[2], limbs[3], sign, sign}};
}

// Returns false if the value does not fit.
static bool shorten(eddy_i256 *out, const long_integer *value) {
    memcpy(out, value, sizeof *out);
    long_integer back = lengthen(*out);
    return memcmp(&back, value, sizeof back) == 0;
}

static void negate(long_integer *value) {
    for (size_t i = 0; i < LIMBS; i++)
        value->limbs[i] = ~value->limbs[i];
    add_long(value, &(long_integer){{1}}, 1);
}

static void add_wide(decimal_sum *sum, eddy_i256 value, uint64_t repeats) {
    long_integer term = lengthen(value);
    add_long(&sum->wide, &term, repeats);
}

static bool is_decimal(const eddy_aggregator *self) {
    return self->input->kind == EDDY_KIND_DECIMAL;
}

static bool has_wide_values(const eddy_aggregator *self, const eddy_vector *vector) {
    return is_decimal(self) && !eddy_lane_fits_word(eddy_vector_values(vector)->lane);
}

// Whether the words of a vector are to be read as signed.
static bool has_signed_words(const eddy_aggregator *self, const eddy_vector *vector) {
    return eddy_vector_values(vector)->lane != EDDY_LANE_U64 && self->input->lane != EDDY_LANE_U64;
}

static eddy_u128 extend(uint64_t word, bool is_signed) {
    return is_signed ? (eddy_u128)(int64_t)word : word;
}

// A block's high and low halves are totalled apart, so that neither can overflow.
static void add_rows_128(decimal_sum *sum, const eddy_vector *vector) {
    const eddy_i128 *values = eddy_vector_values(vector)->data;
    eddy_i128 high = 0, low = 0;
    for (size_t row = 0; row < vector->count; row++) {
        eddy_i128 value = values[eddy_vector_slot(vector, row)];
        value &= -(eddy_i128)eddy_bit_or_all(vector->valid, row);
        high += (int64_t)(value >> 64);
        low += (uint64_t)value;
    }
    eddy_i256 wide = eddy_i256_of(high);
    add_wide(sum, (eddy_i256){{0, wide.limbs[0], wide.limbs[1], wide.limbs[2]}}, 1);
    add_wide(sum, eddy_i256_of(low), 1);
}

static void add_wide_rows(decimal_sum *sum, const eddy_portion *portion) {
    const eddy_vector *vector = &portion->values;
    if (portion->repeats == NULL && eddy_vector_values(vector)->lane == EDDY_LANE_I128) {
        add_rows_128(sum, vector);
        return;
    }
    for (size_t row = 0; row < vector->count; row++)
        add_wide(sum, eddy_cell_at(vector, row).number.integer,
                 portion->repeats != NULL ? portion->repeats[row] : 1);
}

static eddy_u128 total_integers(const eddy_aggregator *self, const eddy_portion *portion,
                                uint64_t count) {
    const eddy_vector *vector = &portion->values;
    eddy_lane lane = eddy_vector_values(vector)->lane;
    eddy_isa isa = self->context->isa;
    if (lane == EDDY_LANE_BIT) {
        eddy_block_bits truth;
        return eddy_portion_count(portion, eddy_vector_truth(vector, truth.words), isa);
    }
    if (vector->form == EDDY_FORM_CONSTANT)
        return (eddy_u128)eddy_i256_low(eddy_i256_load(vector->data, lane, 0)) * count;
    if (portion->repeats == NULL && eddy_lane_fits_word(lane))
        return eddy_reduce_kernels_for(isa)->sum_integers(eddy_portion_valid_values(portion, isa),
                                                          lane, count);
    eddy_words words = eddy_portion_words(portion, isa);
    bool is_signed = has_signed_words(self, vector);
    eddy_u128 total = 0;
    for (size_t i = 0; i < words.count; i++)
        total += extend(words.values[i], is_signed) *
                 (words.companions != NULL ? words.companions[i] : 1);
    return total;
}

// A NaN that a sum skips still counts as a row, so such rows alone give 0 and not null.
static double term_of(const eddy_aggregator *self, double value) {
    return self->options.skip_nans && isnan(value) ? 0 : value;
}

static double total_floats(const eddy_aggregator *self, const eddy_portion *portion,
                           uint64_t count) {
    const eddy_vector *vector = &portion->values;
    eddy_lane lane = eddy_vector_values(vector)->lane;
    eddy_isa isa = self->context->isa;
    if (vector->form == EDDY_FORM_CONSTANT)
        return term_of(self, eddy_float_at(vector->data, lane, 0)) * (double)count;
    if (portion->repeats == NULL && lane != EDDY_LANE_F16) {
        const void *packed = eddy_portion_valid_values(portion, isa);
        double total = eddy_reduce_kernels_for(isa)->sum_floats(packed, lane, count);
        if (!isnan(total) || !self->options.skip_nans)
            return total;
    }
    eddy_words words = eddy_portion_words(portion, isa);
    double total = 0;
    for (size_t i = 0; i < words.count; i++)
        total += term_of(self, eddy_word_as_double(words.values[i])) *
                 (words.companions != NULL ? (double)words.companions[i] : 1);
    return total;
}

static eddy_status add(const eddy_aggregator *self, void *state, const eddy_portion *portion,
                       eddy_error *err) {
    (void)err;
    uint64_t count = eddy_portion_count(portion, portion->values.valid, self->context->isa);
    if (count == 0)
        return EDDY_OK;
    *(uint64_t *)state += count;
    if (eddy_lane_is_float(self->input->lane))
        ((float_sum *)state)->total += total_floats(self, portion, count);
    else if (has_wide_values(self, &portion->values))
        add_wide_rows(state, portion);
    else
        ((narrow_sum *)state)->total += total_integers(self, portion, count);
    return EDDY_OK;
}

static void add_grouped_wide(decimal_sum *sums, const eddy_portion *portion) {
    const eddy_vector *vector = &portion->values;
    const eddy_vector *values = eddy_vector_values(vector);
    for (size_t row = 0; row < vector->count; row++) {
        if (!eddy_bit_or_all(vector->valid, row))
            continue;
        decimal_sum *sum = &sums[portion->groups[row]];
        size_t slot = eddy_vector_slot(vector, row);
        eddy_i128 value = values->lane == EDDY_LANE_I128 ? ((const eddy_i128 *)values->data)[slot]
                                                         : (eddy_i128)INT64_MAX + 1;
        sum->narrow.count++;
        if (value == (int64_t)value)
            sum->narrow.total += (eddy_u128)value;
        else
            add_wide(sum, eddy_i256_load(values->data, values->lane, slot), 1);
    }
}

static bool add_grouped(const eddy_aggregator *self, void *states, const eddy_portion *portion) {
    if (has_wide_values(self, &portion->values)) {
        add_grouped_wide(states, portion);
        return true;
    }
    eddy_words words = eddy_portion_words(portion, self->context->isa);
    if (eddy_lane_is_float(self->input->lane)) {
        for (size_t i = 0; i < words.count; i++) {
            float_sum *sum = (float_sum *)states + words.companions[i];
            sum->count++;
            sum->total += term_of(self, eddy_word_as_double(words.values[i]));
        }
        return true;
    }
    bool is_signed = has_signed_words(self, &portion->values);
    size_t stride = self->state_size;
    for (size_t i = 0; i < words.count; i++) {
        narrow_sum *sum = (narrow_sum *)((uint8_t *)states + words.companions[i] * stride);
        sum->count++;
        sum->total += extend(words.values[i], is_signed);
    }
    return true;
}

static eddy_status merge(const eddy_aggregator *self, void *state, const void *later,
                         eddy_error *err) {
    uint64_t *count = state;
    if (__builtin_add_overflow(*count, *(const uint64_t *)later, count) || *count > EDDY_MAX_ROWS)
        return eddy_refuse_row_count(err);
    if (eddy_lane_is_float(self->input->lane))
        ((float_sum *)state)->total += ((const float_sum *)later)->total;
    else
        ((narrow_sum *)state)->total += ((const narrow_sum *)later)->total;
    if (is_decimal(self))
        add_long(&((decimal_sum *)state)->wide, &((const decimal_sum *)later)->wide, 1);
    return EDDY_OK;
}

static long_integer exact_total(const eddy_aggregator *self, const narrow_sum *sum) {
    long_integer total = lengthen(eddy_i256_of((eddy_i128)sum->total));
    if (is_decimal(self))
        add_long(&total, &((const decimal_sum *)sum)->wide, 1);
    return total;
}

static double as_double(const long_integer *value) {
    eddy_i256 part;
    if (shorten(&part, value))
        return eddy_i256_to_double(part);
    memcpy(&part, &value->limbs[2], sizeof part);
    return ldexp(eddy_i256_to_double(part), 128);
}

// The total times 10^digits over the count, truncated toward zero.
static long_integer exact_mean(long_integer total, uint64_t count, int digits) {
    bool is_negative = total.limbs[LIMBS - 1] >> 63;
    if (is_negative)
        negate(&total);
    long_integer mean = {{0}};
    add_long(&mean, &total, EDDY_POWERS_OF_TEN[digits]);
    eddy_u128 rest = 0;
    for (size_t i = LIMBS; i-- > 0;) {
        rest = rest << 64 | mean.limbs[i];
        mean.limbs[i] = (uint64_t)(rest / count);
        rest %= count;
    }
    if (is_negative)
        negate(&mean);
    return mean;
}

static eddy_status finish(eddy_outcome *out, const eddy_aggregator *self, const void *state,
                          eddy_error *err) {
    uint64_t count = *(const uint64_t *)state;
    out->is_null = count == 0;
    if (out->is_null)
        return EDDY_OK;
    bool is_sum = self->aggregation == EDDY_SUM;
    if (eddy_lane_is_float(self->input->lane)) {
        out->number.f64 = ((const float_sum *)state)->total / (is_sum ? 1 : (double)count);
        return EDDY_OK;
    }
    long_integer total = exact_total(self, state);
    if (self->result->lane == EDDY_LANE_F64) {
        out->number.f64 = as_double(&total) / ((double)count * pow(10, self->input->scale));
        return EDDY_OK;
    }
    if (!is_sum)
        total = exact_mean(total, count, self->result->scale - self->input->scale);
    eddy_integer_range range = eddy_stored_range(self->result);
    if (shorten(&out->number.integer, &total) && eddy_range_holds(&range, out->number.integer))
        return EDDY_OK;
    return eddy_fail(err, EDDY_EOVERFLOW, "overflow in %s: the %s does not fit %s", self->id,
                     is_sum ? "total" : "result",
                     eddy_dtype_describe(eddy_dtype_with_nullable(self->result, false)).text);
}

static eddy_status bind_decimal(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    bool is_sum = self->aggregation == EDDY_SUM;
    int precision = self->input->precision + (is_sum ? SUM_EXTRA_DIGITS : MEAN_EXTRA_DIGITS);
    int scale = self->input->scale + (is_sum ? 0 : MEAN_EXTRA_DIGITS);
    EDDY_TRY(eddy_dtype_decimal(&self->result, self->context,
                                EDDY_MIN(precision, EDDY_MAX_PRECISION),
                                EDDY_MIN(scale, EDDY_MAX_PRECISION), true, err));
    return eddy_dtype_tie(arena, self->result, err);
}

static eddy_status bind(eddy_aggregator *self, eddy_arena *arena, eddy_error *err) {
    const eddy_dtype *input = self->input;
    if (input->kind != EDDY_KIND_NULL && input->kind != EDDY_KIND_BOOL &&
        input->kind != EDDY_KIND_PRIMITIVE && !is_decimal(self))
        return eddy_refuse_input(self, "numbers or booleans", err);
    bool is_float = eddy_dtype_is_float(input);
    self->needs = EDDY_NEEDS_COUNTS;
    self->masks_nans = self->options.skip_nans && self->aggregation != EDDY_SUM;
    self->state_size = is_float ? sizeof(float_sum) : sizeof(narrow_sum);
    if (is_decimal(self))
        self->state_size = sizeof(decimal_sum);
    if (is_decimal(self) && self->aggregation != EDDY_DOUBLE_MEAN)
        return bind_decimal(self, arena, err);
    bool is_unsigned = input->kind == EDDY_KIND_BOOL || eddy_lane_is_unsigned(input->lane);
    eddy_ptype ptype = is_unsigned ? EDDY_U64 : EDDY_I64;
    self->result =
        eddy_dtype_primitive(is_float || self->aggregation != EDDY_SUM ? EDDY_F64 : ptype, true);
    return EDDY_OK;
}

const eddy_aggregate eddy_sums = {
    .bind = bind,
    .add = add,
    .add_grouped = add_grouped,
    .merge = merge,
    .finish = finish,
};
