#include "functions/unscaled.h"

#include "functions/operands.h"

static eddy_status unscaled_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const eddy_vector *input = &call->arguments[0];
    if (input->lane <= EDDY_LANE_I64 && input->lane != EDDY_LANE_U64) {
        *out = eddy_call_store(call, input->data, input->lane);
        return EDDY_OK;
    }
    int64_t *values = call->storage;
    for (size_t row = 0; row < call->count; row++) {
        eddy_i256 value = eddy_i256_load(input->data, input->lane, row);
        memcpy(&values[row], &value, sizeof *values);
        if (!eddy_i256_fits_lane(value, EDDY_LANE_I64))
            eddy_call_fail(call, row, EDDY_EOVERFLOW, "overflow in unscaled");
    }
    *out = eddy_vector_flat(EDDY_LANE_I64, values, call->count);
    return EDDY_OK;
}

static const eddy_function UNSCALED = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.unscaled",
    .null_class = EDDY_CLASS_STRICT,
    .run = unscaled_run,
};

eddy_status eddy_array_unscaled(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    if (array->dtype->kind != EDDY_KIND_DECIMAL && !eddy_dtype_is_integer(array->dtype))
        return eddy_fail(err, EDDY_ETYPE, "unscaled needs a decimal or an integer, not %s",
                         eddy_dtype_describe(array->dtype).text);
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {
        .function = &UNSCALED,
        .dtype = eddy_dtype_primitive(EDDY_I64, false),
        .arguments = &argument,
        .argument_count = 1,
        .can_fail = true,
    };
    return eddy_function_node(out, &parts, err);
}
