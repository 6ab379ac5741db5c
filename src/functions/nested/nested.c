#include "functions/nested/nested.h"

#include "encodings/nested/block.h"
#include "encodings/variant/variant.h"

eddy_status eddy_expect_list(const eddy_dtype *dtype, const char *user, eddy_error *err) {
    if (dtype->storage->element != NULL)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "%s needs a list, but this is %s", user,
                     eddy_dtype_describe(dtype).text);
}

eddy_status eddy_call_block_binding(eddy_binding **out, eddy_call *call, eddy_error *err) {
    *out = *call->state;
    if (*out == NULL)
        EDDY_TRY(eddy_block_binding_new(out, call->binding, err));
    *call->state = *out;
    eddy_arena_reset(&(*out)->arena);
    return EDDY_OK;
}

eddy_status eddy_call_plain_argument(eddy_array **out, const eddy_call *call, size_t index,
                                     const uint64_t *live, eddy_binding *binding, eddy_error *err) {
    eddy_vector argument = call->arguments[index];
    argument.count = call->count;
    if (argument.form == EDDY_FORM_CONSTANT) {
        argument.count = 1;
        argument.valid = NULL;
        live = NULL;
    }
    return eddy_plain_from_vector(out, &argument, call->node->children[index]->dtype, live, binding,
                                  err);
}

eddy_status eddy_call_give_variants(eddy_vector *out, const eddy_call *call,
                                    eddy_variant_writer *writer, eddy_error *err) {
    eddy_heap_entry *source = eddy_arena_zeroed(writer->arena, 1, sizeof *source);
    if (source == NULL)
        return eddy_fail_memory(err);
    eddy_array *children[2] = {0};
    eddy_array *variants = NULL;
    EDDY_TRY(eddy_variant_finish(children, writer, err));
    EDDY_TRY(eddy_variant_array(&variants, writer->arena, children, err));
    source->array = variants;
    *out = eddy_block_spans(call->storage, call->count, 1, source);
    return EDDY_OK;
}

eddy_status eddy_call_keep_spans(eddy_vector *vector, eddy_builder **kept, const eddy_call *call,
                                 eddy_error *err) {
    if (*kept == NULL)
        EDDY_TRY(eddy_builder_new(kept, call->binding, EDDY_LANE_SPAN, EDDY_BLOCK, err));
    eddy_builder_clear(*kept);
    EDDY_TRY(eddy_builder_append(*kept, vector, err));
    *vector = eddy_builder_vector(*kept);
    return EDDY_OK;
}
