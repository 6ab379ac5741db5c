// Picking and combining the fields of structs, and the storage of extension types.
#include "array/logic.h"
#include "encodings/plain.h"
#include "functions/casts/nested.h"
#include "functions/nested/nested.h"

static eddy_status expect_struct(const eddy_dtype *dtype, eddy_error *err) {
    if (dtype->storage->kind == EDDY_KIND_STRUCT)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "only a struct has fields, and this is %s",
                     eddy_dtype_describe(dtype).text);
}

static eddy_status find_field(size_t *out, const eddy_dtype *dtype, eddy_bytes name,
                              eddy_error *err) {
    *out = eddy_dtype_find_field(dtype->storage, name);
    if (*out != SIZE_MAX)
        return EDDY_OK;
    return eddy_fail(err, EDDY_ETYPE, "there is no field \"%.*s\" in %s", EDDY_BYTES_ARGS(name),
                     eddy_dtype_describe(dtype).text);
}

eddy_status eddy_array_field_by_name(eddy_array **out, const eddy_array *array, eddy_bytes name,
                                     eddy_error *err) {
    *out = NULL;
    size_t index = 0;
    EDDY_TRY(expect_struct(array->dtype, err));
    EDDY_TRY(find_field(&index, array->dtype, name, err));
    return eddy_array_field(out, array, index, err);
}

static bool is_among(eddy_bytes name, const eddy_bytes *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (eddy_bytes_equal(name, names[i]))
            return true;
    }
    return false;
}

static eddy_status pick_fields(eddy_array **out, eddy_arena *arena, const eddy_array *array,
                               const eddy_bytes *names, size_t count, bool drops, eddy_error *err) {
    EDDY_TRY(expect_struct(array->dtype, err));
    const eddy_dtype *from = array->dtype->storage;
    size_t room = EDDY_MAX(count, from->field_count);
    size_t *origins = eddy_arena_zeroed(arena, room, sizeof *origins);
    eddy_field *fields = eddy_arena_zeroed(arena, room, sizeof *fields);
    if (origins == NULL || fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        EDDY_TRY(find_field(&origins[i], from, names[i], err));
    size_t kept = drops ? 0 : count;
    for (size_t i = 0; i < from->field_count && drops; i++) {
        if (!is_among(from->fields[i].name, names, count))
            origins[kept++] = i;
    }
    for (size_t i = 0; i < kept; i++)
        fields[i] = from->fields[origins[i]];
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(
        eddy_dtype_struct(&dtype, array->context, fields, kept, array->dtype->is_nullable, err));
    EDDY_TRY(eddy_dtype_tie(arena, dtype, err));
    return eddy_select_fields(out, array, dtype, origins, err);
}

static eddy_status select_or_drop(eddy_array **out, const eddy_array *array,
                                  const eddy_bytes *names, size_t count, bool drops,
                                  eddy_error *err) {
    *out = NULL;
    eddy_arena arena = {.context = array->context};
    eddy_status status = pick_fields(out, &arena, array, names, count, drops, err);
    eddy_arena_reset(&arena);
    return status;
}

eddy_status eddy_array_select_fields(eddy_array **out, const eddy_array *array,
                                     const eddy_bytes *names, size_t count, eddy_error *err) {
    return select_or_drop(out, array, names, count, false, err);
}

eddy_status eddy_array_drop_fields(eddy_array **out, const eddy_array *array,
                                   const eddy_bytes *names, size_t count, eddy_error *err) {
    return select_or_drop(out, array, names, count, true, err);
}

eddy_status eddy_array_pack_nullable(eddy_array **out, eddy_context *context,
                                     const eddy_bytes *names, eddy_array *const *fields,
                                     size_t count, uint64_t length, eddy_error *err) {
    *out = NULL;
    eddy_array *packed = NULL;
    EDDY_TRY(eddy_array_pack(&packed, context, names, fields, count, length, err));
    eddy_status status = eddy_array_make_nullable(out, packed, err);
    eddy_array_release(packed);
    return status;
}

typedef struct merger {
    eddy_arena arena;
    eddy_repeated_names repeated;
    EDDY_LIST(eddy_bytes) names;
    EDDY_LIST(eddy_array *) fields;
} merger;

static eddy_status merge_field(merger *self, const eddy_array *array, size_t index,
                               eddy_error *err) {
    eddy_bytes name = array->dtype->storage->fields[index].name;
    eddy_array *field = NULL;
    EDDY_TRY(eddy_array_field(&field, array, index, err));
    EDDY_TRY(eddy_array_tie(&self->arena, field, err));
    for (size_t i = 0; i < self->fields.count; i++) {
        if (!eddy_bytes_equal(self->names.items[i], name))
            continue;
        if (self->repeated == EDDY_REPEATED_NAMES_FAIL)
            return eddy_fail(err, EDDY_ETYPE, "cannot merge two fields called \"%.*s\"",
                             EDDY_BYTES_ARGS(name));
        self->fields.items[i] = field;
        return EDDY_OK;
    }
    EDDY_TRY(eddy_list_push(&self->arena, &self->names, err, name));
    return eddy_list_push(&self->arena, &self->fields, err, field);
}

static eddy_status merge(eddy_array **out, merger *self, eddy_array *const *structs, size_t count,
                         eddy_error *err) {
    for (size_t i = 0; i < count; i++) {
        const eddy_dtype *dtype = structs[i]->dtype;
        EDDY_TRY(expect_struct(dtype, err));
        EDDY_TRY(eddy_arrays_expect_same_length(structs[0], structs[i], err));
        if (dtype->is_nullable)
            return eddy_fail(err, EDDY_ETYPE, "cannot merge the nullable %s",
                             eddy_dtype_describe(dtype).text);
        for (size_t field = 0; field < dtype->storage->field_count; field++)
            EDDY_TRY(merge_field(self, structs[i], field, err));
    }
    return eddy_array_pack(out, self->arena.context, self->names.items, self->fields.items,
                           self->fields.count, structs[0]->length, err);
}

eddy_status eddy_array_merge_structs(eddy_array **out, eddy_array *const *structs, size_t count,
                                     eddy_repeated_names repeated, eddy_error *err) {
    *out = NULL;
    if (count == 0)
        return eddy_fail(err, EDDY_EINVAL, "merging needs at least one struct");
    if ((unsigned)repeated > EDDY_REPEATED_NAMES_LAST_WINS)
        return eddy_fail(err, EDDY_EINVAL, "unknown rule %d for repeated names", (int)repeated);
    merger self = {.arena = {.context = structs[0]->context}, .repeated = repeated};
    eddy_status status = merge(out, &self, structs, count, err);
    eddy_arena_reset(&self.arena);
    return status;
}

static bool always(const eddy_array *node) {
    (void)node;
    return true;
}

static const eddy_function STORAGE = {
    .struct_size = sizeof(eddy_function), .id = "vortex.ext.storage", .is_identity = always};

eddy_status eddy_array_extension_storage(eddy_array **out, const eddy_array *array,
                                         eddy_error *err) {
    *out = NULL;
    if (array->dtype->kind != EDDY_KIND_EXTENSION)
        return eddy_fail(err, EDDY_ETYPE, "only an extension type has a storage, and this is %s",
                         eddy_dtype_describe(array->dtype).text);
    const eddy_dtype *dtype =
        eddy_dtype_with_nullable(array->dtype->element, array->dtype->is_nullable);
    if (array->encoding == &eddy_encoding_primitive ||
        array->encoding == &eddy_encoding_fixed_size_list) {
        eddy_array_parts same_parts = eddy_array_parts_of(array);
        same_parts.dtype = dtype;
        return eddy_array_make(out, array->context, &same_parts, err);
    }
    eddy_function_parts parts = {.function = &STORAGE,
                                 .dtype = dtype,
                                 .arguments = (eddy_array *const *)&array,
                                 .argument_count = 1};
    return eddy_function_node(out, &parts, err);
}
