// SQL's LIKE.
#include "array/constant.h"
#include "array/string_match.h"
#include "functions/rows.h"

static eddy_status like_run(eddy_vector *out, eddy_call *call, eddy_error *err) {
    (void)err;
    uint64_t *words = call->storage;
    memset(words, 0, sizeof(eddy_block_bits));
    for (size_t row = 0; row < call->count; row++) {
        if (!eddy_bit_or_all(call->live, row))
            continue;
        eddy_bytes text = eddy_text_at(&call->arguments[0], row);
        eddy_bytes pattern = eddy_text_at(&call->arguments[1], row);
        eddy_bit_put(words, row, eddy_like_matches_once(pattern, text));
    }
    *out = eddy_vector_flat(EDDY_LANE_BIT, words, call->count);
    return EDDY_OK;
}

static eddy_status like_as_predicate(eddy_predicate *out, size_t *argument, const eddy_array *node,
                                     eddy_arena *arena, eddy_error *err) {
    const eddy_scalar *pattern = eddy_array_as_constant(node->children[1]);
    if (pattern == NULL || pattern->is_null)
        return EDDY_OK;
    *argument = 0;
    *out = (eddy_predicate){.kind = EDDY_PREDICATE_LIKE};
    return eddy_like_compile(&out->like, arena, pattern->bytes, err);
}

static const eddy_function LIKE = {
    .struct_size = sizeof(eddy_function),
    .id = "vortex.like",
    .null_class = EDDY_CLASS_STRICT,
    .run = like_run,
    .as_predicate = like_as_predicate,
};

eddy_status eddy_array_like(eddy_array **out, const eddy_array *array, const eddy_array *pattern,
                            eddy_error *err) {
    *out = NULL;
    if (array->dtype->storage->kind != EDDY_KIND_UTF8 ||
        pattern->dtype->storage->kind != EDDY_KIND_UTF8)
        return eddy_fail(err, EDDY_ETYPE, "LIKE needs text on both sides, not %s and %s",
                         eddy_dtype_describe(array->dtype).text,
                         eddy_dtype_describe(pattern->dtype).text);
    eddy_array *arguments[] = {(eddy_array *)array, (eddy_array *)pattern};
    eddy_function_parts parts = {.function = &LIKE,
                                 .dtype = eddy_dtype_bool(false),
                                 .arguments = arguments,
                                 .argument_count = 2};
    return eddy_function_node(out, &parts, err);
}
