// The lazy call: an array that stands for a function of its children.
#include "array/function.h"

#include <inttypes.h>

#include "array/constant.h"

typedef struct call_state {
    const eddy_function *function;
    uint64_t options;
} call_state;

static eddy_status call_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                             eddy_error *err) {
    return binding->reader->open_program(out, array, NULL, binding, err);
}

static eddy_status call_open_test(eddy_cursor **out, const eddy_array *array,
                                  const eddy_predicate *predicate, eddy_binding *binding,
                                  eddy_error *err) {
    return binding->reader->open_program(out, array, predicate, binding, err);
}

// False decides an AND, and true an OR, even against a null.
static eddy_validity_kind logic_validity_kind(const eddy_array *call, bool decisive) {
    const eddy_array *left = call->children[0];
    const eddy_array *right = call->children[1];
    if (eddy_array_is_always(left, decisive) || eddy_array_is_always(right, decisive))
        return EDDY_ALL_VALID;
    if (eddy_array_is_always(left, !decisive))
        return right->validity_kind;
    if (eddy_array_is_always(right, !decisive))
        return left->validity_kind;
    return eddy_validity_either(left->validity_kind, right->validity_kind);
}

static eddy_validity_kind call_validity_kind(const eddy_array *call) {
    eddy_array *const *arguments = call->children;
    size_t last = call->child_count - 1;
    eddy_validity_kind kind = arguments[last]->validity_kind;
    switch (eddy_array_function(call)->null_class) {
    case EDDY_CLASS_STRICT:
    case EDDY_CLASS_NOT:
        for (size_t i = 0; i < last; i++)
            kind = eddy_validity_both(kind, arguments[i]->validity_kind);
        return kind;
    case EDDY_CLASS_ADDS_NULLS:
        for (size_t i = 0; i < last; i++)
            kind = eddy_validity_both(kind, arguments[i]->validity_kind);
        return eddy_validity_both(kind, EDDY_VALIDITY_ARRAY);
    case EDDY_CLASS_AND:
        return logic_validity_kind(call, false);
    case EDDY_CLASS_OR:
        return logic_validity_kind(call, true);
    case EDDY_CLASS_VALIDITY:
        return EDDY_ALL_VALID;
    case EDDY_CLASS_MASK:
        kind = eddy_array_is_always(arguments[1], true) ? EDDY_ALL_VALID : EDDY_VALIDITY_ARRAY;
        return eddy_validity_both(kind, arguments[0]->validity_kind);
    case EDDY_CLASS_CASE:
        for (size_t i = 1; i < last; i += 2)
            kind = eddy_validity_either(kind, arguments[i]->validity_kind);
        return kind;
    }
    return EDDY_VALIDITY_ARRAY;
}

static void call_describe(eddy_printer *printer, const eddy_array *call) {
    const eddy_function *function = eddy_array_function(call);
    if (function->describe != NULL)
        function->describe(printer, call);
    eddy_print(printer, " (lazy)");
}

static const eddy_encoding CALL_ENCODING = {
    .struct_size = sizeof(eddy_encoding),
    .id = "eddy.call",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = call_open,
    .open_test = call_open_test,
    .validity_kind = call_validity_kind,
    .describe = call_describe,
};

eddy_status eddy_arrays_expect_same_length(const eddy_array *left, const eddy_array *right,
                                           eddy_error *err) {
    if (left->length == right->length)
        return EDDY_OK;
    return eddy_fail(err, EDDY_EINVAL, "arrays differ in length: %" PRIu64 " and %" PRIu64,
                     left->length, right->length);
}

eddy_status eddy_function_node(eddy_array **out, const eddy_function_parts *parts,
                               eddy_error *err) {
    *out = NULL;
    const eddy_array *first = parts->arguments[0];
    bool has_nullable = false;
    for (size_t i = 0; i < parts->argument_count; i++) {
        EDDY_TRY(eddy_arrays_expect_same_length(first, parts->arguments[i], err));
        has_nullable |= parts->arguments[i]->dtype->is_nullable;
    }
    eddy_null_class null_class = parts->function->null_class;
    bool gains_nulls =
        null_class == EDDY_CLASS_ADDS_NULLS || (null_class == EDDY_CLASS_STRICT && has_nullable);
    call_state state = {parts->function, parts->options};
    eddy_array_parts node = {
        .encoding = &CALL_ENCODING,
        .dtype = gains_nulls ? eddy_dtype_with_nullable(parts->dtype, true) : parts->dtype,
        .length = first->length,
        .children = parts->arguments,
        .child_count = parts->argument_count,
        .scalar = parts->scalar,
        .state = &state,
        .state_size = sizeof state,
        .can_fail = parts->can_fail,
    };
    return eddy_array_make(out, first->context, &node, err);
}

const eddy_function *eddy_array_function(const eddy_array *array) {
    return array->encoding == &CALL_ENCODING ? ((const call_state *)array->state)->function : NULL;
}

uint64_t eddy_function_options(const eddy_array *node) {
    return ((const call_state *)node->state)->options;
}
