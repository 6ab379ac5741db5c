// sum and avg, which share a state.
#include <math.h>

#include "functions/aggregates.h"
#include "functions/exact.h"
#include "functions/rows.h"
#include "kernels/reduce.h"

enum {
    SUM_EXTRA_DIGITS = 10
};

typedef struct sum_state {
    eddy_i256 total; // The exact total is this plus `wraps` times 2^256.
    int64_t wraps;
    double float_total;
    uint64_t count;
} sum_state;

static void add_integer(sum_state *sum, eddy_i256 value) {
    if (eddy_i256_add(&sum->total, sum->total, value))
        sum->wraps += eddy_i256_is_negative(value) ? -1 : 1;
}

// A block's high and low halves are totalled apart, so that neither can overflow.
static void add_rows_128(sum_state *sum, const eddy_vector *vector) {
    const eddy_i128 *values = eddy_vector_values(vector)->data;
    eddy_i128 high = 0, low = 0;
    for (size_t row = 0; row < vector->count; row++) {
        eddy_i128 value = values[eddy_vector_slot(vector, row)];
        value &= -(eddy_i128)eddy_bit_or_all(vector->valid, row);
        high += (int64_t)(value >> 64);
        low += (uint64_t)value;
    }
    eddy_i256 wide = eddy_i256_of(high);
    add_integer(sum, (eddy_i256){{0, wide.limbs[0], wide.limbs[1], wide.limbs[2]}});
    add_integer(sum, eddy_i256_of(low));
}

static void add_integers(sum_state *sum, const eddy_vector *vector, size_t count, void *spare,
                         eddy_isa isa) {
    const eddy_vector *values = eddy_vector_values(vector);
    eddy_i256 product;
    if (vector->form == EDDY_FORM_CONSTANT &&
        !eddy_i256_multiply(&product, eddy_i256_load(vector->data, vector->lane, 0),
                            eddy_i256_of(count))) {
        add_integer(sum, product);
    } else if (values->lane == EDDY_LANE_I128) {
        add_rows_128(sum, vector);
    } else if (values->lane == EDDY_LANE_I256) {
        for (size_t row = 0; row < vector->count; row++) {
            if (eddy_bit_or_all(vector->valid, row))
                add_integer(sum, ((const eddy_i256 *)values->data)[eddy_vector_slot(vector, row)]);
        }
    } else {
        const void *packed = eddy_vector_valid_values(vector, spare, isa);
        eddy_i128 total = eddy_reduce_kernels_for(isa)->sum_integers(packed, values->lane, count);
        add_integer(sum, eddy_i256_of(total));
    }
}

static double total_floats(const eddy_vector *vector, size_t count, void *spare, eddy_isa isa) {
    eddy_lane lane = eddy_vector_values(vector)->lane;
    if (vector->form == EDDY_FORM_CONSTANT)
        return eddy_float_at(vector->data, lane, 0) * (double)count;
    const void *packed = eddy_vector_valid_values(vector, spare, isa);
    if (lane != EDDY_LANE_F16)
        return eddy_reduce_kernels_for(isa)->sum_floats(packed, lane, count);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += eddy_float_at(packed, lane, i);
    return total;
}

static eddy_status sum_update(void *state, eddy_context *context, const eddy_dtype *input,
                              const eddy_vector *vector, void *spare, eddy_error *err) {
    (void)err;
    sum_state *sum = state;
    size_t count = eddy_vector_valid_count(vector, context->isa);
    if (count == 0)
        return EDDY_OK;
    sum->count += count;
    if (input->lane == EDDY_LANE_BIT)
        add_integer(sum, eddy_i256_of(eddy_vector_true_count(vector, context->isa)));
    else if (eddy_lane_is_float(input->lane))
        sum->float_total += total_floats(vector, count, spare, context->isa);
    else
        add_integers(sum, vector, count, spare, context->isa);
    return EDDY_OK;
}

static eddy_status sum_merge(void *state, eddy_context *context, const eddy_dtype *input,
                             const void *later, eddy_error *err) {
    (void)context, (void)input, (void)err;
    sum_state *sum = state;
    const sum_state *other = later;
    add_integer(sum, other->total);
    sum->wraps += other->wraps;
    sum->float_total += other->float_total;
    sum->count += other->count;
    return EDDY_OK;
}

static eddy_status check_summable(const char *name, const eddy_dtype *input, eddy_error *err) {
    if (input->kind == EDDY_KIND_NULL || input->kind == EDDY_KIND_BOOL ||
        input->kind == EDDY_KIND_PRIMITIVE || input->kind == EDDY_KIND_DECIMAL)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s needs numbers or booleans, not %s", name,
                     eddy_dtype_describe(input).text);
}

static eddy_status sum_dtype(const eddy_dtype **out, eddy_context *context, const eddy_dtype *input,
                             eddy_error *err) {
    *out = NULL;
    EDDY_TRY(check_summable("sum", input, err));
    if (input->kind == EDDY_KIND_DECIMAL) {
        int precision = EDDY_MIN(input->precision + SUM_EXTRA_DIGITS, EDDY_MAX_PRECISION);
        return eddy_dtype_decimal(out, context, precision, input->scale, true, err);
    }
    eddy_ptype ptype = eddy_dtype_is_float(input) ? EDDY_F64 : EDDY_I64;
    if (input->kind == EDDY_KIND_BOOL || eddy_lane_is_unsigned(input->lane))
        ptype = EDDY_U64;
    *out = eddy_dtype_primitive(ptype, true);
    return EDDY_OK;
}

static eddy_status total_scalar(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                                const sum_state *sum, eddy_error *err) {
    if (sum->count == 0)
        return eddy_scalar_null(out, context, dtype, err);
    if (eddy_dtype_is_float(dtype))
        return eddy_scalar_float(out, context, dtype, sum->float_total, err);
    eddy_integer_range range = eddy_stored_range(dtype);
    if (sum->wraps != 0 || !eddy_range_holds(&range, sum->total))
        return eddy_fail(err, EDDY_EOVERFLOW, "overflow in sum: the total does not fit %s",
                         eddy_dtype_describe(eddy_dtype_with_nullable(dtype, false)).text);
    return eddy_scalar_from_number(out, context, dtype, (eddy_number){.integer = sum->total}, err);
}

static eddy_status sum_finish(eddy_scalar **out, eddy_context *context, const eddy_dtype *input,
                              const void *state, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(sum_dtype(&dtype, context, input, err));
    eddy_status status = total_scalar(out, context, dtype, state, err);
    eddy_dtype_release(dtype);
    return status;
}

static eddy_status mean_dtype(const eddy_dtype **out, eddy_context *context,
                              const eddy_dtype *input, eddy_error *err) {
    (void)context;
    *out = NULL;
    EDDY_TRY(check_summable("avg", input, err));
    *out = eddy_dtype_primitive(EDDY_F64, true);
    return EDDY_OK;
}

static eddy_status mean_finish(eddy_scalar **out, eddy_context *context, const eddy_dtype *input,
                               const void *state, eddy_error *err) {
    const sum_state *sum = state;
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_F64, true);
    if (sum->count == 0)
        return eddy_scalar_null(out, context, dtype, err);
    double total = sum->float_total;
    if (!eddy_dtype_is_float(input))
        total = eddy_i256_to_double(sum->total) + ldexp((double)sum->wraps, 256);
    double mean = total / ((double)sum->count * pow(10, input->scale));
    return eddy_scalar_float(out, context, dtype, mean, err);
}

const eddy_aggregate eddy_aggregate_sum = {
    .struct_size = sizeof(eddy_aggregate),
    .id = "sum",
    .state_size = sizeof(sum_state),
    .result_dtype = sum_dtype,
    .update = sum_update,
    .merge = sum_merge,
    .finish = sum_finish,
};

const eddy_aggregate eddy_aggregate_mean = {
    .struct_size = sizeof(eddy_aggregate),
    .id = "avg",
    .state_size = sizeof(sum_state),
    .result_dtype = mean_dtype,
    .update = sum_update,
    .merge = sum_merge,
    .finish = mean_finish,
};
