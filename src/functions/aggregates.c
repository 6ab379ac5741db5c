// The table of aggregates, count, and what the others share.
#include "functions/aggregates.h"

#include "functions/rows.h"
#include "kernels/bits.h"
#include "kernels/move.h"

size_t eddy_vector_valid_count(const eddy_vector *vector, eddy_isa isa) {
    if (vector->valid == NULL)
        return vector->count;
    return eddy_bit_kernels_for(isa)->count(vector->valid, vector->count);
}

size_t eddy_vector_true_count(const eddy_vector *vector, eddy_isa isa) {
    eddy_block_bits truth;
    return eddy_bit_kernels_for(isa)->count(eddy_vector_truth(vector, truth.words), vector->count);
}

const void *eddy_vector_valid_values(const eddy_vector *vector, void *spare, eddy_isa isa) {
    eddy_vector flat = *vector;
    eddy_vector_flatten(&flat, eddy_vector_values(vector)->lane, spare, isa);
    if (vector->valid == NULL)
        return flat.data;
    void *packed = eddy_second_half(spare);
    eddy_move_kernels_for(isa)->compress[eddy_lane_log2(flat.lane)](packed, flat.data,
                                                                    vector->valid, vector->count);
    return packed;
}

static eddy_status count_dtype(const eddy_dtype **out, eddy_context *context,
                               const eddy_dtype *input, eddy_error *err) {
    (void)context, (void)input, (void)err;
    *out = eddy_dtype_primitive(EDDY_U64, false);
    return EDDY_OK;
}

static eddy_status count_update(void *state, eddy_context *context, const eddy_dtype *input,
                                const eddy_vector *vector, void *spare, eddy_error *err) {
    (void)input, (void)spare, (void)err;
    *(uint64_t *)state += eddy_vector_true_count(vector, context->isa);
    return EDDY_OK;
}

static eddy_status count_merge(void *state, eddy_context *context, const eddy_dtype *input,
                               const void *later, eddy_error *err) {
    (void)context, (void)input, (void)err;
    *(uint64_t *)state += *(const uint64_t *)later;
    return EDDY_OK;
}

static eddy_status count_finish(eddy_scalar **out, eddy_context *context, const eddy_dtype *input,
                                const void *state, eddy_error *err) {
    (void)input;
    eddy_number count = {.integer = eddy_i256_of(*(const uint64_t *)state)};
    return eddy_scalar_from_number(out, context, eddy_dtype_primitive(EDDY_U64, false), count, err);
}

static const eddy_aggregate COUNT = {
    .struct_size = sizeof(eddy_aggregate),
    .id = "count",
    .state_size = sizeof(uint64_t),
    .needs_only_validity = true,
    .result_dtype = count_dtype,
    .update = count_update,
    .merge = count_merge,
    .finish = count_finish,
};

const eddy_aggregate *eddy_aggregate_for(eddy_aggregation aggregation) {
    static const eddy_aggregate *const AGGREGATES[] = {
        [EDDY_COUNT] = &COUNT,
        [EDDY_SUM] = &eddy_aggregate_sum,
        [EDDY_MIN] = &eddy_aggregate_min,
        [EDDY_MAX] = &eddy_aggregate_max,
        [EDDY_MEAN] = &eddy_aggregate_mean,
    };
    return (size_t)aggregation < EDDY_COUNT_OF(AGGREGATES) ? AGGREGATES[aggregation] : NULL;
}
