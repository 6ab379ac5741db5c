// vortex.struct: a child for each field. Its rows are read as spans into the node itself.
#include "array/node.h"
#include "array/node_writer.h"
#include "encodings/nested/nested.h"
#include "encodings/plain.h"

static eddy_status struct_deserialize(eddy_array **out, eddy_node *node, eddy_error *err) {
    const eddy_dtype *dtype = node->dtype->storage;
    EDDY_TRY(eddy_node_expect_dtype(node, dtype->kind == EDDY_KIND_STRUCT, err));
    EDDY_TRY(eddy_node_expect_no_metadata(node, err));
    EDDY_TRY(eddy_node_expect(node, 0, dtype->field_count, 1, err));

    // Unlike most, this encoding stores its validity first.
    size_t first = node->child_count - dtype->field_count;
    eddy_array *validity = NULL;
    if (first > 0)
        EDDY_TRY(eddy_node_validity(&validity, node, 0, err));
    eddy_array **fields = eddy_arena_zeroed(node->arena, dtype->field_count, sizeof(eddy_array *));
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < dtype->field_count; i++) {
        const eddy_dtype *field = dtype->fields[i].dtype;
        EDDY_TRY(eddy_node_child(&fields[i], node, first + i, field, node->length, err));
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_struct,
        .children = fields,
        .child_count = dtype->field_count,
        .validity = validity,
    };
    return eddy_node_finish(out, node, parts, err);
}

static eddy_status struct_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                               eddy_error *err) {
    return eddy_even_spans_open(out, array, array, 1, binding, err);
}

static eddy_status struct_serialize(eddy_node_writer *node, const eddy_array *array,
                                    eddy_error *err) {
    if (array->validity != NULL && node->oldest_reader == EDDY_OLDEST_RELEASE)
        return eddy_fail(err, EDDY_EUNSUPPORTED,
                         "Vortex 0.36 cannot read a struct that is null; ask for an oldest "
                         "reader of 0.37 or later");
    EDDY_TRY(eddy_node_put_validity(node, array, err));
    return eddy_node_put_children(node, array, err);
}

const eddy_encoding eddy_encoding_struct = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.struct",
    .mask_rule = true,
    .deserialize = struct_deserialize,
    .serialize = struct_serialize,
    .open = struct_open,
};

static eddy_status pack_dtype(const eddy_dtype **out, eddy_context *context,
                              const eddy_bytes *names, eddy_array *const *arrays, size_t count,
                              eddy_error *err) {
    eddy_arena arena = {.context = context};
    eddy_field *fields = eddy_arena_zeroed(&arena, count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        fields[i] = (eddy_field){names[i], arrays[i]->dtype};
    eddy_status status = eddy_dtype_struct(out, context, fields, count, false, err);
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_array_pack(eddy_array **out, eddy_context *context, const eddy_bytes *names,
                            eddy_array *const *fields, size_t count, uint64_t length,
                            eddy_error *err) {
    *out = NULL;
    for (size_t i = 0; i < count; i++) {
        if (fields[i]->length != length) {
            return eddy_fail(err, EDDY_EINVAL,
                             "field \"%.*s\" has %llu rows, but the struct has %llu",
                             EDDY_BYTES_ARGS(names[i]), (unsigned long long)fields[i]->length,
                             (unsigned long long)length);
        }
    }
    eddy_array_parts parts = {
        .encoding = &eddy_encoding_struct,
        .length = length,
        .children = fields,
        .child_count = count,
        .is_checked = true,
    };
    EDDY_TRY(pack_dtype(&parts.dtype, context, names, fields, count, err));
    eddy_status status = eddy_array_make(out, context, &parts, err);
    eddy_dtype_release(parts.dtype);
    return status;
}
