#include "functions/text/strings.h"

eddy_status eddy_expect_text(const eddy_array *array, const char *name, eddy_error *err) {
    if (array->dtype->storage->kind == EDDY_KIND_UTF8)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s needs text, not %s", name,
                     eddy_dtype_describe(array->dtype).text);
}

eddy_status eddy_expect_strings(const eddy_array *left, const eddy_array *right, const char *name,
                                eddy_error *err) {
    if (!eddy_dtype_is_string(left->dtype->storage))
        return eddy_fail(err, EDDY_ETYPE, "%s needs text or binary, not %s", name,
                         eddy_dtype_describe(left->dtype).text);
    if (left->dtype->storage->kind != right->dtype->storage->kind)
        return eddy_fail(err, EDDY_ETYPE, "%s needs two texts or two binaries, not %s and %s", name,
                         eddy_dtype_describe(left->dtype).text,
                         eddy_dtype_describe(right->dtype).text);
    return EDDY_OK;
}

eddy_status eddy_string_call(eddy_array **out, const eddy_function *function,
                             const eddy_dtype *dtype, uint64_t options, const eddy_array *first,
                             const eddy_array *second, const eddy_array *third, eddy_error *err) {
    eddy_array *arguments[] = {(eddy_array *)first, (eddy_array *)second, (eddy_array *)third};
    eddy_function_parts parts = {
        .function = function,
        .dtype = dtype,
        .arguments = arguments,
        .argument_count = 1 + (size_t)(second != NULL) + (size_t)(third != NULL),
        .options = options,
    };
    return eddy_function_node(out, &parts, err);
}

eddy_status eddy_call_heap(eddy_string_heap **out, eddy_call *call, eddy_error *err) {
    eddy_string_heap *heap = *call->state;
    if (heap == NULL) {
        heap = eddy_arena_zeroed(&call->binding->arena, 1, sizeof *heap);
        if (heap == NULL)
            return eddy_fail_memory(err);
        EDDY_TRY(eddy_string_heap_init(heap, call->binding, err));
        *call->state = heap;
    }
    eddy_string_heap_restart(heap);
    *out = heap;
    return EDDY_OK;
}
