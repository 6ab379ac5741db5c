// The two rules: an array's validity is a lazy array, and a mask can become one.
#include "array/constant.h"
#include "array/logic.h"

static bool always(const eddy_array *node) {
    (void)node;
    return true;
}

static const eddy_function VALIDITY = {
    .struct_size = sizeof(eddy_function), .id = "eddy.validity", .null_class = EDDY_CLASS_VALIDITY};
static const eddy_function MASK = {
    .struct_size = sizeof(eddy_function), .id = "vortex.mask", .null_class = EDDY_CLASS_MASK};
static const eddy_function RELABEL = {
    .struct_size = sizeof(eddy_function), .id = "eddy.nullability", .is_identity = always};

static eddy_status unary_node(eddy_array **out, const eddy_function *function,
                              const eddy_dtype *dtype, const eddy_array *array, eddy_error *err) {
    eddy_array *argument = (eddy_array *)array;
    eddy_function_parts parts = {
        .function = function, .dtype = dtype, .arguments = &argument, .argument_count = 1};
    return eddy_function_node(out, &parts, err);
}

static eddy_status copy_with(eddy_array **out, const eddy_array *array, bool nullable,
                             const eddy_array *validity, eddy_error *err) {
    eddy_array_parts parts = eddy_array_parts_of(array);
    parts.dtype = eddy_dtype_with_nullable(array->dtype, nullable);
    parts.validity = validity;
    return eddy_array_make(out, array->context, &parts, err);
}

static eddy_status with_nullability(eddy_array **out, const eddy_array *array, bool nullable,
                                    eddy_error *err) {
    *out = NULL;
    if (array->dtype->is_nullable == nullable) {
        *out = eddy_array_retain(array);
        return EDDY_OK;
    }
    // Other encodings derive their children's dtypes from their own, so it cannot just change.
    bool is_free_to_change =
        array->encoding->mask_rule || eddy_array_as_constant(array) || eddy_array_function(array);
    if (is_free_to_change && eddy_validity_has_no_nulls(array->validity_kind))
        return copy_with(out, array, nullable, NULL, err);
    eddy_array *relabelled = NULL;
    EDDY_TRY(unary_node(&relabelled, &RELABEL, array->dtype, array, err));
    eddy_status status = copy_with(out, relabelled, nullable, NULL, err);
    eddy_array_release(relabelled);
    return status;
}

eddy_status eddy_array_make_nullable(eddy_array **out, const eddy_array *array, eddy_error *err) {
    return with_nullability(out, array, true, err);
}

eddy_status eddy_array_assume_valid(eddy_array **out, const eddy_array *array, eddy_error *err) {
    return with_nullability(out, array, false, err);
}

eddy_status eddy_array_is_true(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    if (eddy_array_as_constant(array) != NULL || array->validity_kind == EDDY_ALL_INVALID)
        return eddy_constant_bool(out, array->context, eddy_array_is_always(array, true),
                                  array->length, err);
    if (eddy_validity_has_no_nulls(array->validity_kind))
        return eddy_array_assume_valid(out, array, err);

    eddy_array *condition = (eddy_array *)array;
    eddy_array *yes = NULL;
    eddy_array *no = NULL;
    eddy_status status = eddy_constant_bool(&yes, array->context, true, array->length, err);
    if (status == EDDY_OK)
        status = eddy_constant_bool(&no, array->context, false, array->length, err);
    if (status == EDDY_OK)
        status = eddy_array_case_when(out, &condition, &yes, 1, no, err);
    eddy_array_release(yes);
    eddy_array_release(no);
    return status;
}

// The validity as stored, or else a node that stands for it. Functions are not looked into, so the
// cost does not depend on their depth.
static eddy_status shallow_validity(eddy_array **out, const eddy_array *array, eddy_error *err) {
    while (array->validity == NULL && array->encoding->nulls == EDDY_NULLS_FIRST_CHILD)
        array = array->children[0];
    if (!eddy_array_has_only_own_nulls(array))
        return unary_node(out, &VALIDITY, eddy_dtype_bool(false), array, err);
    *out = eddy_array_retain(array->validity);
    return EDDY_OK;
}

// ANDs the validity of `array` into `*all`, which starts as NULL.
static eddy_status require_valid(eddy_array **all, const eddy_array *array, eddy_error *err) {
    if (eddy_validity_has_no_nulls(array->validity_kind))
        return EDDY_OK;
    if (*all == NULL)
        return shallow_validity(all, array, err);
    eddy_array *before = *all;
    eddy_array *validity = NULL;
    *all = NULL;
    eddy_status status = shallow_validity(&validity, array, err);
    if (status == EDDY_OK)
        status = eddy_array_and(all, before, validity, err);
    eddy_array_release(validity);
    eddy_array_release(before);
    return status;
}

eddy_status eddy_array_validity(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    if (array->validity_kind != EDDY_VALIDITY_ARRAY)
        return eddy_constant_bool(out, array->context, array->validity_kind != EDDY_ALL_INVALID,
                                  array->length, err);
    const eddy_function *function = eddy_array_function(array);
    if (function == &MASK && !eddy_array_is_always(array->children[1], true)) {
        *out = eddy_array_retain(array->children[1]);
        return require_valid(out, array->children[0], err);
    }
    if (function == NULL ||
        (function->null_class != EDDY_CLASS_STRICT && function->null_class != EDDY_CLASS_NOT))
        return shallow_validity(out, array, err);
    for (size_t i = 0; i < array->child_count; i++)
        EDDY_TRY(require_valid(out, array->children[i], err));
    return EDDY_OK;
}

eddy_status eddy_array_is_null(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    eddy_array *validity = NULL;
    EDDY_TRY(eddy_array_validity(&validity, array, err));
    eddy_status status = eddy_array_not(out, validity, err);
    eddy_array_release(validity);
    return status;
}

// `mask` is non-nullable and not a constant.
static eddy_status apply_mask(eddy_array **out, const eddy_array *array, const eddy_array *mask,
                              eddy_error *err) {
    if (array->encoding->mask_rule && eddy_validity_has_no_nulls(array->validity_kind))
        return copy_with(out, array, true, mask, err);
    if (array->encoding->mask_rule && eddy_array_has_only_own_nulls(array) &&
        mask->encoding->is_free_to_read) {
        eddy_array *both = NULL;
        EDDY_TRY(eddy_array_and(&both, array->validity, mask, err));
        eddy_status status = copy_with(out, array, true, both, err);
        eddy_array_release(both);
        return status;
    }
    eddy_array *arguments[] = {(eddy_array *)array, (eddy_array *)mask};
    const eddy_dtype *dtype = eddy_dtype_with_nullable(array->dtype, true);
    eddy_function_parts parts = {
        .function = &MASK, .dtype = dtype, .arguments = arguments, .argument_count = 2};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_mask(eddy_array **out, const eddy_array *array, const eddy_array *mask,
                            eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_array_expect_boolean(mask, "a mask", err));
    EDDY_TRY(eddy_arrays_expect_same_length(array, mask, err));
    eddy_array *kept = NULL;
    EDDY_TRY(eddy_array_is_true(&kept, mask, err));
    eddy_status status = EDDY_OK;
    if (eddy_array_is_always(kept, true))
        status = eddy_array_make_nullable(out, array, err);
    else if (eddy_array_is_always(kept, false) || array->validity_kind == EDDY_ALL_INVALID)
        status = eddy_constant_null(out, array->context, array->dtype, array->length, err);
    else
        status = apply_mask(out, array, kept, err);
    eddy_array_release(kept);
    return status;
}
