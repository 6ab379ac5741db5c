// Floats have kernels. Integers and decimals are rounded by converting them to a coarser decimal.
#include "functions/rounding.h"

#include "functions/casts/conversion.h"
#include "functions/exact.h"
#include "kernels/rounding.h"

// A node's options are its eddy_rounding, and above that a float's places as an int32_t.
enum {
    PLACES_SHIFT = 32
};

static eddy_rounding rounding_of(const eddy_array *node) {
    return (eddy_rounding)(uint32_t)eddy_function_options(node);
}

static eddy_status unary_node(eddy_array **out, const eddy_array *array, eddy_function_parts parts,
                              eddy_error *err) {
    eddy_array *argument = (eddy_array *)array;
    parts.arguments = &argument;
    parts.argument_count = 1;
    return eddy_function_node(out, &parts, err);
}

static eddy_status round_floats_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    const eddy_rounding_kernels *kernels = eddy_rounding_kernels_for(call->isa);
    eddy_lane lane = call->node->dtype->lane;
    bool is_double = lane == EDDY_LANE_F64;
    const void *values = call->arguments[0].data;
    eddy_rounding rounding = rounding_of(call->node);
    int places = (int32_t)(eddy_function_options(call->node) >> PLACES_SHIFT);
    if (rounding == EDDY_ROUND_DOWN)
        kernels->down[is_double](call->storage, values, call->count);
    else if (rounding == EDDY_ROUND_UP)
        kernels->up[is_double](call->storage, values, call->count);
    else
        kernels->nearest[is_double](call->storage, values, call->count, places);
    *out = eddy_vector_flat(lane, call->storage, call->count);
    return EDDY_OK;
}

static const eddy_function ROUND_FLOATS = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.round",
    .null_class = EDDY_CLASS_STRICT,
    .run = round_floats_run,
};

static eddy_conversion plan_rescaling(const eddy_dtype *from, const eddy_dtype *to,
                                      eddy_rounding rounding) {
    eddy_conversion conversion;
    eddy_conversion_plan(&conversion, from, to, true);
    conversion.rounding = rounding;
    return conversion;
}

static eddy_conversion rescaling_of(const eddy_array *node) {
    return plan_rescaling(node->children[0]->dtype, node->dtype, rounding_of(node));
}

static eddy_status rescale_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_conversion conversion = rescaling_of(call->node);
    EDDY_TRY(eddy_convert_block(out, &conversion, call, err));
    if (call->failure != EDDY_OK)
        call->reason = "overflow in round";
    return EDDY_OK;
}

static bool rescale_in_order(eddy_i128 *out, const eddy_array *node, eddy_i128 value) {
    eddy_conversion conversion = rescaling_of(node);
    return eddy_convert_in_order(out, &conversion, value);
}

static const eddy_function RESCALE = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.rescale",
    .null_class = EDDY_CLASS_STRICT,
    .run = rescale_run,
    .apply_in_order = rescale_in_order,
};

static eddy_status rescale(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                           eddy_rounding rounding, eddy_error *err) {
    eddy_conversion conversion = plan_rescaling(array->dtype, dtype, rounding);
    eddy_function_parts parts = {.function = &RESCALE,
                                 .dtype = dtype,
                                 .options = rounding,
                                 .can_fail = eddy_conversion_can_fail(&conversion)};
    return unary_node(out, array, parts, err);
}

static eddy_status to_decimal(eddy_array **out, const eddy_array *array, int precision, int scale,
                              eddy_rounding rounding, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_dtype_decimal(&dtype, array->context, precision, scale, false, err));
    eddy_status status = rescale(out, array, dtype, rounding, err);
    eddy_dtype_release(dtype);
    return status;
}

// For negative places: counts whole tens, hundreds or so on, and multiplies them out again.
static eddy_status clear_digits(eddy_array **out, const eddy_array *array, int places,
                                eddy_error *err) {
    const eddy_dtype *from = array->dtype;
    int digits = eddy_exact_digits(from);
    int coarse_digits = EDDY_MAX(digits - (from->scale - places) + 1, 1);
    // The carry needs one more digit, unless a fraction has made room or every result is zero.
    int widest = digits <= 38 ? 38 : EDDY_MAX_PRECISION;
    bool needs_room = from->scale <= 0 && from->scale - places <= digits;
    int precision = needs_room ? EDDY_MIN(digits + 1, widest) : digits;
    eddy_array *coarse = NULL, *cleared = NULL;
    EDDY_TRY(to_decimal(&coarse, array, coarse_digits, places, EDDY_ROUND_NEAREST, err));
    eddy_status status =
        to_decimal(&cleared, coarse, precision, EDDY_MIN(from->scale, 0), EDDY_ROUND_NEAREST, err);
    if (status == EDDY_OK && from->kind == EDDY_KIND_DECIMAL)
        *out = eddy_array_retain(cleared);
    else if (status == EDDY_OK)
        status = rescale(out, cleared, from, EDDY_ROUND_NEAREST, err);
    eddy_array_release(cleared);
    eddy_array_release(coarse);
    return status;
}

static eddy_status round_to(eddy_array **out, const eddy_array *array, int places,
                            eddy_rounding rounding, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *from = array->dtype;
    if (eddy_dtype_is_float(from)) {
        eddy_function_parts parts = {.function = &ROUND_FLOATS,
                                     .dtype = from,
                                     .options = (uint64_t)places << PLACES_SHIFT | rounding};
        return unary_node(out, array, parts, err);
    }
    if (places >= from->scale) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (places < 0)
        return clear_digits(out, array, places, err);
    return to_decimal(out, array, from->precision, places, rounding, err);
}

eddy_status eddy_array_round(eddy_array **out, const eddy_array *array, int places,
                             eddy_error *err) {
    return round_to(out, array, places, EDDY_ROUND_NEAREST, err);
}

eddy_status eddy_array_floor(eddy_array **out, const eddy_array *array, eddy_error *err) {
    return round_to(out, array, 0, EDDY_ROUND_DOWN, err);
}

eddy_status eddy_array_ceil(eddy_array **out, const eddy_array *array, eddy_error *err) {
    return round_to(out, array, 0, EDDY_ROUND_UP, err);
}

static eddy_status sqrt_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    eddy_rounding_kernels_for(call->isa)->square_root(call->storage, call->arguments[0].data,
                                                      call->count);
    *out = eddy_vector_flat(EDDY_LANE_F64, call->storage, call->count);
    return EDDY_OK;
}

static const eddy_function SQRT = {
    .struct_size = sizeof(eddy_function),
    .id = "eddy.sqrt",
    .null_class = EDDY_CLASS_STRICT,
    .run = sqrt_run,
};

eddy_status eddy_array_sqrt(eddy_array **out, const eddy_array *array, eddy_error *err) {
    return unary_node(out, array, (eddy_function_parts){.function = &SQRT, .dtype = array->dtype},
                      err);
}
