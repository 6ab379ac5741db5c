// AND, OR, NOT and CASE.
#include "array/logic.h"

#include "array/constant.h"

static const eddy_function AND = {
    .struct_size = sizeof(eddy_function), .id = "vortex.and", .null_class = EDDY_CLASS_AND};
static const eddy_function OR = {
    .struct_size = sizeof(eddy_function), .id = "vortex.or", .null_class = EDDY_CLASS_OR};
static const eddy_function NOT = {
    .struct_size = sizeof(eddy_function), .id = "vortex.not", .null_class = EDDY_CLASS_NOT};
static const eddy_function CASE = {
    .struct_size = sizeof(eddy_function), .id = "vortex.case_when", .null_class = EDDY_CLASS_CASE};

eddy_status eddy_array_expect_boolean(const eddy_array *array, const char *role, eddy_error *err) {
    if (array->dtype->kind == EDDY_KIND_BOOL || array->dtype->kind == EDDY_KIND_NULL)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s must be boolean, not %s", role,
                     eddy_dtype_describe(array->dtype).text);
}

static eddy_status combine(eddy_array **out, const eddy_function *function, const eddy_array *left,
                           const eddy_array *right, eddy_error *err) {
    *out = NULL;
    const char *role = function == &AND ? "an operand of AND" : "an operand of OR";
    EDDY_TRY(eddy_array_expect_boolean(left, role, err));
    EDDY_TRY(eddy_array_expect_boolean(right, role, err));
    eddy_array *arguments[] = {(eddy_array *)left, (eddy_array *)right};
    const eddy_dtype *dtype =
        eddy_dtype_bool(left->dtype->is_nullable || right->dtype->is_nullable);
    eddy_function_parts parts = {
        .function = function, .dtype = dtype, .arguments = arguments, .argument_count = 2};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_and(eddy_array **out, const eddy_array *left, const eddy_array *right,
                           eddy_error *err) {
    return combine(out, &AND, left, right, err);
}

eddy_status eddy_array_or(eddy_array **out, const eddy_array *left, const eddy_array *right,
                          eddy_error *err) {
    return combine(out, &OR, left, right, err);
}

eddy_status eddy_array_not(eddy_array **out, const eddy_array *array, eddy_error *err) {
    *out = NULL;
    EDDY_TRY(eddy_array_expect_boolean(array, "the operand of NOT", err));
    if (!array->dtype->is_nullable && eddy_array_as_constant(array) != NULL)
        return eddy_constant_bool(out, array->context, eddy_array_is_always(array, false),
                                  array->length, err);
    eddy_array *argument = (eddy_array *)array;
    const eddy_dtype *dtype = eddy_dtype_bool(array->dtype->is_nullable);
    eddy_function_parts parts = {
        .function = &NOT, .dtype = dtype, .arguments = &argument, .argument_count = 1};
    return eddy_function_node(out, &parts, err);
}

// Checks the arguments, whose last is the else, and makes the node.
static eddy_status case_node(eddy_array **out, eddy_array *const *arguments, size_t count,
                             eddy_error *err) {
    const eddy_dtype *dtype = arguments[1]->dtype;
    for (size_t i = 0; i < count; i++) {
        const eddy_dtype *other = arguments[i]->dtype;
        if (i % 2 == 0 && i + 1 < count)
            EDDY_TRY(eddy_array_expect_boolean(arguments[i], "a condition", err));
        else if (!eddy_dtype_same_type(dtype, other))
            return eddy_fail(err, EDDY_ETYPE, "the values of a CASE differ in type: %s and %s",
                             eddy_dtype_describe(dtype).text, eddy_dtype_describe(other).text);
        else if (other->is_nullable)
            dtype = other;
    }
    eddy_function_parts parts = {
        .function = &CASE, .dtype = dtype, .arguments = arguments, .argument_count = count};
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_array_case_when(eddy_array **out, eddy_array *const *conditions,
                                 eddy_array *const *values, size_t count,
                                 const eddy_array *otherwise, eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "a CASE needs at least one condition");
    eddy_context *context = values[0]->context;
    size_t size = (2 * count + 1) * sizeof(eddy_array *);
    eddy_array **arguments = (eddy_array **)eddy_allocate(context, size);
    if (arguments == NULL)
        return eddy_fail_memory(err);
    eddy_array *nulls = NULL;
    eddy_status status = EDDY_OK;
    if (otherwise == NULL)
        status = eddy_constant_null(&nulls, context, values[0]->dtype, values[0]->length, err);
    if (status != EDDY_OK)
        goto done;
    for (size_t i = 0; i < count; i++) {
        arguments[2 * i] = conditions[i];
        arguments[2 * i + 1] = values[i];
    }
    arguments[2 * count] = otherwise != NULL ? (eddy_array *)otherwise : nulls;
    status = case_node(out, arguments, 2 * count + 1, err);
done:
    eddy_array_release(nulls);
    eddy_free(context, (void *)arguments, size);
    return status;
}
