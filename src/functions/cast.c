// Building casts. What they do to values is in casts/.
#include "functions/cast.h"

#include "array/constant.h"
#include "array/logic.h"
#include "functions/casts/conversion.h"
#include "functions/casts/nested.h"
#include "functions/casts/not_null.h"
#include "types/number_text.h"

// A node's options.
enum {
    CAST_IS_SQL = 1,
    CAST_IS_IDENTITY = 2
};

static eddy_status cast_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    eddy_conversion conversion;
    eddy_conversion_plan(&conversion, call->node->children[0]->dtype, call->node->dtype,
                         eddy_function_options(call->node) & CAST_IS_SQL);
    return eddy_convert_block(out, &conversion, call, err);
}

static bool cast_is_identity(const eddy_array *node) {
    return eddy_function_options(node) & CAST_IS_IDENTITY;
}

static const eddy_function CAST = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.cast",
    .null_class = EDDY_CLASS_STRICT,
    .run = cast_run,
    .is_identity = cast_is_identity,
};

static eddy_status cast_node(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                             uint64_t options, bool can_fail, eddy_error *err) {
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {.function = &CAST,
                                 .dtype = dtype,
                                 .arguments = &argument,
                                 .argument_count = 1,
                                 .options = options,
                                 .can_fail = can_fail};
    return eddy_function_node(out, &parts, err);
}

// Leaves `*out` NULL if the value is refused: that may fail only a row that is wanted.
static eddy_status convert_scalar(eddy_scalar **out, const eddy_conversion *conversion,
                                  const eddy_scalar *value, eddy_error *err) {
    if (value->is_null)
        return eddy_scalar_null(out, value->context, conversion->to, err);
    if (conversion->to_class == EDDY_VALUE_TEXT) {
        char text[EDDY_DECIMAL_TEXT_SIZE];
        size_t size = eddy_convert_to_text(text, conversion->from, value->number);
        return eddy_scalar_bytes(out, value->context, conversion->to,
                                 (eddy_bytes){(const uint8_t *)text, size}, err);
    }
    eddy_number number;
    eddy_refusal refusal = conversion->from_class == EDDY_VALUE_TEXT
                               ? eddy_convert_from_text(&number, conversion, value->bytes)
                               : eddy_convert_number(&number, conversion, value->number);
    if (refusal.status != EDDY_OK)
        return EDDY_OK;
    return eddy_scalar_from_number(out, value->context, conversion->to, number, err);
}

static eddy_status refuse(const eddy_dtype *from, const eddy_dtype *to, eddy_error *err) {
    return eddy_fail(err, EDDY_ETYPE, "cannot cast %s to %s", eddy_dtype_describe(from).text,
                     eddy_dtype_describe(to).text);
}

// The result is as nullable as `array`.
static eddy_status change_type(eddy_array **out, const eddy_array *array, const eddy_dtype *target,
                               bool is_sql, eddy_error *err) {
    const eddy_dtype *from = array->dtype;
    const eddy_dtype *to = eddy_dtype_with_nullable(target, from->is_nullable);
    if (eddy_dtype_same_type(from, to)) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    if (from->kind == EDDY_KIND_NULL)
        return eddy_constant_null(out, array->context, to, array->length, err);
    if (eddy_is_nested_cast(from, to))
        return eddy_cast_nested(out, array, to, is_sql, err);
    eddy_conversion conversion;
    if (!eddy_conversion_plan(&conversion, from, to, is_sql))
        return refuse(from, target, err);

    const eddy_scalar *value = eddy_array_as_constant(array);
    eddy_scalar *folded = NULL;
    if (value != NULL)
        EDDY_TRY(convert_scalar(&folded, &conversion, value, err));
    if (folded != NULL) {
        eddy_status status = eddy_constant_new(out, to, folded, array->length, err);
        eddy_scalar_release(folded);
        return status;
    }
    bool can_fail = eddy_conversion_can_fail(&conversion);
    uint64_t options = is_sql ? CAST_IS_SQL : 0;
    if (!can_fail && eddy_conversion_keeps_integers(&conversion))
        options = CAST_IS_IDENTITY;
    return cast_node(out, array, to, options, can_fail, err);
}

static eddy_status change_nullability(eddy_array **out, const eddy_array *array, bool is_nullable,
                                      eddy_error *err) {
    if (is_nullable)
        return eddy_array_make_nullable(out, array, err);
    const eddy_scalar *value = eddy_array_as_constant(array);
    if (value == NULL || value->is_null)
        return eddy_array_require_valid(out, array, err);
    return eddy_constant_new(out, eddy_dtype_with_nullable(array->dtype, false), value,
                             array->length, err);
}

static eddy_status cast(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                        bool is_sql, eddy_error *err) {
    *out = NULL;
    eddy_array *converted = NULL;
    EDDY_TRY(change_type(&converted, array, dtype, is_sql, err));
    if (converted->dtype->is_nullable == dtype->is_nullable) {
        *out = converted;
        return EDDY_OK;
    }
    eddy_status status = change_nullability(out, converted, dtype->is_nullable, err);
    eddy_array_release(converted);
    return status;
}

eddy_status eddy_array_cast(eddy_array **out, const eddy_array *array, const eddy_dtype *dtype,
                            eddy_error *err) {
    return cast(out, array, dtype, false, err);
}

eddy_status eddy_array_cast_rounding(eddy_array **out, const eddy_array *array,
                                     const eddy_dtype *dtype, eddy_error *err) {
    return cast(out, array, dtype, true, err);
}
