// One field of any array of structs. Its cursor follows the parent's spans and reads that field
// alone.
#include "array/constant.h"
#include "array/logic.h"
#include "encodings/chunked.h"
#include "encodings/nested/sources.h"
#include "encodings/plain.h"

enum {
    MAX_FOLDS = 8
};

static size_t field_index(const eddy_array *array) {
    return *(const size_t *)array->state;
}

static eddy_status view_field(eddy_array **out, const eddy_array *source, const eddy_array *node,
                              eddy_error *err) {
    return eddy_whole_source(out, source->children[field_index(node)], node, err);
}

static eddy_field field_of(const eddy_array *array) {
    return array->children[0]->dtype->storage->fields[field_index(array)];
}

static eddy_status field_open_test(eddy_cursor **out, const eddy_array *array,
                                   const eddy_predicate *predicate, eddy_binding *binding,
                                   eddy_error *err) {
    // Such a field is null just where the struct is, and the struct's values might fail.
    if (predicate != NULL && predicate->kind == EDDY_PREDICATE_VALID &&
        !field_of(array).dtype->is_nullable)
        return eddy_cursor_open_test(out, array->children[0], predicate, binding, err);
    return eddy_follow_open(out, array, view_field, EDDY_LANE_SPAN, predicate, binding, err);
}

static eddy_status field_open(eddy_cursor **out, const eddy_array *array, eddy_binding *binding,
                              eddy_error *err) {
    return field_open_test(out, array, NULL, binding, err);
}

static eddy_validity_kind field_validity_kind(const eddy_array *array) {
    eddy_validity_kind own =
        field_of(array).dtype->is_nullable ? EDDY_VALIDITY_ARRAY : EDDY_ALL_VALID;
    return eddy_validity_both(array->children[0]->validity_kind, own);
}

static void field_describe(eddy_printer *printer, const eddy_array *array) {
    eddy_bytes name = field_of(array).name;
    eddy_print(printer, " field=%.*s", EDDY_BYTES_ARGS(name));
}

static const eddy_encoding FIELD_ENCODING = {
    .struct_size = sizeof(eddy_encoding),
    .id = "vortex.get_item",
    .nulls = EDDY_NULLS_CUSTOM,
    .open = field_open,
    .open_test = field_open_test,
    .validity_kind = field_validity_kind,
    .describe = field_describe,
};

static eddy_status field_of_struct_node(eddy_array **out, const eddy_array *array, size_t index,
                                        eddy_error *err) {
    const eddy_array *field = array->children[index];
    if (array->validity != NULL)
        return eddy_array_mask(out, field, array->validity, err);
    if (array->dtype->is_nullable)
        return eddy_array_make_nullable(out, field, err);
    *out = eddy_array_retain(field);
    return EDDY_OK;
}

static eddy_status pick_field(eddy_array **out, const eddy_array *array, size_t index,
                              int folds_left, eddy_error *err);

static eddy_status field_of_mask(eddy_array **out, const eddy_array *mask, size_t index,
                                 int folds_left, eddy_error *err) {
    eddy_array *field = NULL;
    EDDY_TRY(pick_field(&field, mask->children[0], index, folds_left, err));
    eddy_status status = eddy_array_mask(out, field, mask->children[1], err);
    eddy_array_release(field);
    return status;
}

static eddy_status field_of_chunks(eddy_array **out, const eddy_array *chunked,
                                   const eddy_dtype *dtype, size_t index, int folds_left,
                                   eddy_error *err) {
    size_t count = chunked->child_count;
    eddy_array **fields =
        (eddy_array **)eddy_allocate_zeroed(chunked->context, count * sizeof(eddy_array *));
    if (fields == NULL)
        return eddy_fail_memory(err);
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        status = pick_field(&fields[i], chunked->children[i], index, folds_left, err);
    if (status == EDDY_OK)
        status = eddy_chunked_new(out, chunked->context, dtype, fields, count, err);
    for (size_t i = 0; i < count; i++)
        eddy_array_release(fields[i]);
    eddy_free(chunked->context, (void *)fields, count * sizeof(eddy_array *));
    return status;
}

// Looking through masks and chunks brings a file's field out with its zone maps, where it can
// prune.
static eddy_status pick_field(eddy_array **out, const eddy_array *array, size_t index,
                              int folds_left, eddy_error *err) {
    *out = NULL;
    const eddy_dtype *parent = array->dtype->storage;
    if (parent->kind != EDDY_KIND_STRUCT) {
        return eddy_fail(err, EDDY_ETYPE, "only a struct has fields, and this is %s",
                         eddy_dtype_describe(array->dtype).text);
    }
    if (index >= parent->field_count) {
        return eddy_fail(err, EDDY_EINDEX, "there is no field %zu in a struct of %zu fields", index,
                         parent->field_count);
    }
    if (array->encoding == &eddy_encoding_struct)
        return field_of_struct_node(out, array, index, err);

    const eddy_dtype *dtype = parent->fields[index].dtype;
    dtype = eddy_dtype_with_nullable(dtype, dtype->is_nullable || array->dtype->is_nullable);
    const eddy_scalar *constant = eddy_array_as_constant(array);
    if (constant != NULL && constant->is_null)
        return eddy_constant_null(out, array->context, dtype, array->length, err);
    if (constant != NULL)
        return eddy_constant_new(out, dtype, constant->items[index], array->length, err);
    const eddy_function *function = eddy_array_function(array);
    if (folds_left > 0 && function != NULL && function->null_class == EDDY_CLASS_MASK)
        return field_of_mask(out, array, index, folds_left - 1, err);
    if (folds_left == MAX_FOLDS && array->encoding == &eddy_encoding_chunked)
        return field_of_chunks(out, array, dtype, index, folds_left - 1, err);
    eddy_array_parts parts = {
        .encoding = &FIELD_ENCODING,
        .dtype = dtype,
        .length = array->length,
        .children = (eddy_array *const *)&array,
        .child_count = 1,
        .state = &index,
        .state_size = sizeof index,
    };
    return eddy_array_make(out, array->context, &parts, err);
}

eddy_status eddy_array_field(eddy_array **out, const eddy_array *array, size_t index,
                             eddy_error *err) {
    return pick_field(out, array, index, MAX_FOLDS, err);
}
