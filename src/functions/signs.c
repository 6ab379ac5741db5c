// abs and is_nan.
#include <math.h>

#include "functions/arithmetic.h"
#include "functions/operands.h"

static eddy_vector absolute_wide(eddy_call *call) {
    const eddy_vector *input = &call->arguments[0];
    eddy_lane lane = call->node->dtype->lane;
    const void *values = eddy_integers_in(lane, input, call->spare[0], call);
    for (size_t row = 0; row < call->count; row++) {
        if (lane == EDDY_LANE_I128) {
            eddy_i128 value = ((const eddy_i128 *)values)[row];
            ((eddy_u128 *)call->storage)[row] = value < 0 ? 0 - (eddy_u128)value : (eddy_u128)value;
        } else {
            eddy_i256 value = ((const eddy_i256 *)values)[row];
            ((eddy_i256 *)call->storage)[row] =
                eddy_i256_is_negative(value) ? eddy_i256_negate(value) : value;
        }
    }
    return eddy_vector_flat(lane, call->storage, call->count);
}

static eddy_vector absolute_integers(eddy_call *call) {
    const eddy_vector *input = &call->arguments[0];
    const eddy_unary_kernels *kernels = eddy_unary_kernels_for(call->isa);
    eddy_lane lane = call->node->dtype->lane;
    if (eddy_lane_is_unsigned(input->lane))
        return eddy_call_store(call, input->data, input->lane);
    unsigned log2 = eddy_lane_log2(input->lane);
    if (log2 < eddy_lane_log2(lane) && input->lane <= EDDY_LANE_I64) {
        kernels->absolute[log2](call->spare[0], input->data, call->count);
        return eddy_call_store(call, call->spare[0], (eddy_lane)log2);
    }
    if (lane > EDDY_LANE_I64)
        return absolute_wide(call);
    const void *values = eddy_integers_in(lane, input, call->spare[0], call);
    if (kernels->absolute[eddy_lane_log2(lane)](call->storage, values, call->count)) {
        for (size_t row = 0; row < call->count; row++) {
            if ((int64_t)eddy_integer_at(call->storage, lane, row) < 0)
                eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow in abs");
        }
    }
    return eddy_vector_flat(lane, call->storage, call->count);
}

static eddy_status abs_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    eddy_lane lane = call->node->dtype->lane;
    if (!eddy_lane_is_float(lane)) {
        *out = absolute_integers(call);
        return EDDY_OK;
    }
    eddy_unary_kernels_for(call->isa)->clear_sign[eddy_lane_log2(lane)](
        call->storage, call->arguments[0].data, call->count);
    *out = eddy_vector_flat(lane, call->storage, call->count);
    return EDDY_OK;
}

static const eddy_function ABS = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.abs",
    .null_class = EDDY_CLASS_STRICT,
    .run = abs_run,
};

// An empty range, which only NaN passes. So the test goes down through encodings, and prunes.
static eddy_status is_nan_as_predicate(eddy_predicate *out, size_t *argument,
                                       const eddy_array *node, eddy_arena *arena, eddy_error *err) {
    (void)arena;
    (void)err;
    *argument = 0;
    if (eddy_dtype_is_float(node->children[0]->dtype))
        *out = (eddy_predicate){.kind = EDDY_PREDICATE_FLOAT_RANGE,
                                .floats = {INFINITY, -INFINITY, true}};
    else
        *out = (eddy_predicate){.kind = EDDY_PREDICATE_INTEGER_RANGE,
                                .integers = {eddy_i256_of(1), eddy_i256_of(0)}};
    return EDDY_OK;
}

static const eddy_function IS_NAN = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.is_nan",
    .null_class = EDDY_CLASS_STRICT,
    .as_predicate = is_nan_as_predicate,
};

static eddy_status expect_number(const eddy_array *array, const char *name, eddy_error *err) {
    if (array->dtype->kind == EDDY_KIND_PRIMITIVE || array->dtype->kind == EDDY_KIND_DECIMAL)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s needs a number, not %s", name,
                     eddy_dtype_describe(array->dtype).text);
}

eddy_status eddy_array_abs(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(expect_number(array, "abs", err));
    if (eddy_lane_is_unsigned(array->dtype->lane)) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {.function = &ABS,
                                 .dtype = array->dtype,
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .can_fail = eddy_dtype_is_integer(array->dtype)};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_is_nan(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(expect_number(array, "is_nan", err));
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {.function = &IS_NAN,
                                 .dtype = eddy_dtype_bool(false),
                                 .arguments = &argument,
                                 .argument_count = 1};
    return eddy_function_node(out, &parts, err);
}
