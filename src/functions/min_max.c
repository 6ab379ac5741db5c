// min and max.
#include <math.h>

#include "functions/aggregates.h"
#include "functions/rows.h"
#include "kernels/reduce.h"

typedef struct extreme_state {
    bool has_value;
    eddy_number number;
    uint8_t *text; // A copy, since a block's strings do not outlive it.
    size_t text_size;
    size_t text_capacity;
} extreme_state;

static bool beats(int order, bool is_greatest) {
    return is_greatest ? order > 0 : order < 0;
}

// -0.0 is below 0.0, so that the result does not depend on the order of the rows.
static int order_floats(double left, double right) {
    if (isnan(left) || isnan(right))
        return (isnan(left) != 0) - (isnan(right) != 0);
    if (left == right)
        return (signbit(right) != 0) - (signbit(left) != 0);
    return left < right ? -1 : 1;
}

static void offer_number(extreme_state *best, eddy_lane lane, eddy_number number,
                         bool is_greatest) {
    int order = eddy_lane_is_float(lane) ? order_floats(eddy_float_at(&number, lane, 0),
                                                        eddy_float_at(&best->number, lane, 0))
                                         : eddy_i256_compare(number.integer, best->number.integer);
    if (!best->has_value || beats(order, is_greatest))
        best->number = number;
    best->has_value = true;
}

static eddy_bytes text_of(const extreme_state *best) {
    return (eddy_bytes){best->text, best->text_size};
}

static eddy_status offer_text(extreme_state *best, eddy_context *context, eddy_bytes text,
                              bool is_greatest, eddy_error *err) {
    if (best->has_value && !beats(eddy_bytes_compare(text, text_of(best)), is_greatest))
        return EDDY_OK;
    if (text.size > best->text_capacity) {
        size_t capacity = eddy_align_up(text.size, 64);
        uint8_t *larger = eddy_allocate(context, capacity);
        if (larger == NULL)
            return eddy_fail_memory(err);
        eddy_free(context, best->text, best->text_capacity);
        best->text = larger;
        best->text_capacity = capacity;
    }
    eddy_copy(best->text, text.data, text.size);
    best->text_size = text.size;
    best->has_value = true;
    return EDDY_OK;
}

// Only the first valid row of a constant matters.
static size_t rows_to_visit(const eddy_vector *vector) {
    if (vector->form != EDDY_FORM_CONSTANT)
        return vector->count;
    return vector->valid == NULL ? 1 : eddy_bits_next(vector->valid, 0, vector->count) + 1;
}

// The block has a valid row. The prefixes in the views settle most of the others.
static eddy_bytes extreme_text(const eddy_vector *vector, bool is_greatest) {
    const eddy_vector *values = eddy_vector_values(vector);
    const eddy_view *views = values->data;
    size_t first = vector->valid == NULL ? 0 : eddy_bits_next(vector->valid, 0, vector->count);
    const eddy_view *best = &views[eddy_vector_slot(vector, first)];
    for (size_t row = first + 1, stop = rows_to_visit(vector); row < stop; row++) {
        const eddy_view *view = &views[eddy_vector_slot(vector, row)];
        if (view == best || !eddy_bit_or_all(vector->valid, row))
            continue;
        int order = memcmp(view->prefix, best->prefix, sizeof view->prefix);
        if (order == 0)
            order = eddy_bytes_compare(eddy_view_bytes(view, values->heap),
                                       eddy_view_bytes(best, values->heap));
        if (beats(order, is_greatest))
            best = view;
    }
    return eddy_view_bytes(best, values->heap);
}

static eddy_status update(extreme_state *best, eddy_context *context, const eddy_vector *vector,
                          void *spare, bool is_greatest, eddy_error *err) {
    eddy_isa isa = context->isa;
    size_t count = eddy_vector_valid_count(vector, isa);
    if (count == 0)
        return EDDY_OK;
    const eddy_vector *values = eddy_vector_values(vector);
    eddy_lane lane = values->lane;
    if (lane == EDDY_LANE_VIEW)
        return offer_text(best, context, extreme_text(vector, is_greatest), is_greatest, err);

    if (lane == EDDY_LANE_BIT) {
        size_t trues = eddy_vector_true_count(vector, isa);
        bool value = is_greatest ? trues > 0 : trues == count;
        offer_number(best, lane, (eddy_number){.integer = eddy_i256_of(value)}, is_greatest);
    } else if (vector->form == EDDY_FORM_CONSTANT || eddy_lane_size(lane) > 8) {
        for (size_t row = 0, stop = rows_to_visit(vector); row < stop; row++) {
            if (!eddy_bit_or_all(vector->valid, row))
                continue;
            size_t slot = eddy_vector_slot(vector, row);
            offer_number(best, lane, eddy_number_at(values->data, lane, slot), is_greatest);
        }
    } else {
        const void *packed = eddy_vector_valid_values(vector, spare, isa);
        uint64_t bits = eddy_reduce_kernels_for(isa)->extreme(packed, lane, count, is_greatest);
        offer_number(best, lane, eddy_number_at(&bits, lane, 0), is_greatest);
    }
    return EDDY_OK;
}

static eddy_status merge(extreme_state *best, eddy_context *context, const eddy_dtype *input,
                         const extreme_state *later, bool is_greatest, eddy_error *err) {
    if (!later->has_value)
        return EDDY_OK;
    if (input->lane == EDDY_LANE_VIEW)
        return offer_text(best, context, text_of(later), is_greatest, err);
    offer_number(best, input->lane, later->number, is_greatest);
    return EDDY_OK;
}

static eddy_status min_update(void *state, eddy_context *context, const eddy_dtype *input,
                              const eddy_vector *vector, void *spare, eddy_error *err) {
    (void)input;
    return update(state, context, vector, spare, false, err);
}

static eddy_status max_update(void *state, eddy_context *context, const eddy_dtype *input,
                              const eddy_vector *vector, void *spare, eddy_error *err) {
    (void)input;
    return update(state, context, vector, spare, true, err);
}

static eddy_status min_merge(void *state, eddy_context *context, const eddy_dtype *input,
                             const void *later, eddy_error *err) {
    return merge(state, context, input, later, false, err);
}

static eddy_status max_merge(void *state, eddy_context *context, const eddy_dtype *input,
                             const void *later, eddy_error *err) {
    return merge(state, context, input, later, true, err);
}

static eddy_status extreme_dtype(const eddy_dtype **out, eddy_context *context,
                                 const eddy_dtype *input, eddy_error *err) {
    (void)context;
    *out = NULL;
    if (input->lane == EDDY_LANE_SPAN)
        return eddy_fail(err, EDDY_ETYPE, "min and max do not apply to nested values such as %s",
                         eddy_dtype_describe(input).text);
    *out = eddy_dtype_retain(eddy_dtype_with_nullable(input, true));
    return EDDY_OK;
}

static eddy_status extreme_finish(eddy_scalar **out, eddy_context *context, const eddy_dtype *input,
                                  const void *state, eddy_error *err) {
    const extreme_state *best = state;
    const eddy_dtype *dtype = eddy_dtype_with_nullable(input, true);
    if (!best->has_value)
        return eddy_scalar_null(out, context, dtype, err);
    if (input->lane == EDDY_LANE_VIEW)
        return eddy_scalar_bytes(out, context, dtype, text_of(best), err);
    return eddy_scalar_from_number(out, context, dtype, best->number, err);
}

static void extreme_release(void *state, eddy_context *context) {
    extreme_state *best = state;
    eddy_free(context, best->text, best->text_capacity);
    *best = (extreme_state){0};
}

const eddy_aggregate eddy_aggregate_min = {
    .struct_size = sizeof(eddy_aggregate),
    .id = "min",
    .state_size = sizeof(extreme_state),
    .result_dtype = extreme_dtype,
    .update = min_update,
    .merge = min_merge,
    .finish = extreme_finish,
    .release = extreme_release,
};

const eddy_aggregate eddy_aggregate_max = {
    .struct_size = sizeof(eddy_aggregate),
    .id = "max",
    .state_size = sizeof(extreme_state),
    .result_dtype = extreme_dtype,
    .update = max_update,
    .merge = max_merge,
    .finish = extreme_finish,
    .release = extreme_release,
};
