// Functions of structs, lists and variants, as SQL spells them.
#include "expr/calls/nested.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/ascii.h"
#include "eddy/compute_nested.h"
#include "expr/coerce.h"
#include "expr/names.h"
#include "expr/type_names.h"

static eddy_status text_literal(eddy_bytes *out, eddy_binder *binder, const eddy_operand *operand,
                                const char *role) {
    const eddy_scalar *text = operand->literal;
    if (text == NULL || text->is_null || text->dtype->kind != EDDY_KIND_UTF8) {
        binder->blamed = operand->expr;
        return eddy_fail(binder->err, EDDY_ETYPE, "%s must be a text literal", role);
    }
    *out = text->bytes;
    return EDDY_OK;
}

typedef struct packer {
    EDDY_LIST(eddy_bytes) names;
    EDDY_LIST(const eddy_array *) fields;
} packer;

static eddy_status add_field(packer *self, eddy_binder *binder, eddy_bytes name,
                             const eddy_array *field) {
    for (size_t i = 0; i < self->names.count; i++) {
        if (eddy_equal_ignoring_case(self->names.items[i], name))
            return eddy_fail(binder->err, EDDY_EINVAL, "a struct has two fields called \"%.*s\"",
                             EDDY_BYTES_ARGS(name));
    }
    EDDY_TRY(eddy_list_push(binder->arena, &self->names, binder->err, name));
    return eddy_list_push(binder->arena, &self->fields, binder->err, field);
}

static eddy_status finish_struct(eddy_operand *out, const packer *self, eddy_binder *binder) {
    eddy_array *made = NULL;
    EDDY_TRY(eddy_array_pack(&made, binder->context, self->names.items,
                             (eddy_array *const *)self->fields.items, self->fields.count,
                             binder->length, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_struct_pack(eddy_operand *out, eddy_binder *binder,
                                    const eddy_bound_call *call) {
    if (call->count % 2 != 0)
        return eddy_fail(binder->err, EDDY_EINVAL, "struct_pack needs a value for each name");
    packer self = {0};
    for (size_t i = 0; i < call->count; i += 2) {
        eddy_bytes name;
        const eddy_array *field = NULL;
        EDDY_TRY(text_literal(&name, binder, &call->arguments[i], "a field's name"));
        EDDY_TRY(eddy_operand_array(&field, binder, &call->arguments[i + 1]));
        EDDY_TRY(add_field(&self, binder, name, field));
    }
    return finish_struct(out, &self, binder);
}

static eddy_status struct_array(const eddy_array **out, eddy_binder *binder,
                                const eddy_operand *operand) {
    if (operand->dtype->storage->kind == EDDY_KIND_STRUCT)
        return eddy_operand_array(out, binder, operand);
    binder->blamed = operand->expr;
    return eddy_fail(binder->err, EDDY_ETYPE, "only a struct has fields, and this is %s",
                     eddy_type_text(operand->dtype).text);
}

// A null struct gives null fields.
static eddy_status bind_struct_concat(eddy_operand *out, eddy_binder *binder,
                                      const eddy_bound_call *call) {
    packer self = {0};
    for (size_t i = 0; i < call->count; i++) {
        const eddy_array *array = NULL;
        EDDY_TRY(struct_array(&array, binder, &call->arguments[i]));
        const eddy_dtype *dtype = array->dtype->storage;
        for (size_t index = 0; index < dtype->field_count; index++) {
            eddy_array *field = NULL;
            EDDY_TRY(eddy_array_field(&field, array, index, binder->err));
            EDDY_TRY(eddy_array_tie(binder->arena, field, binder->err));
            EDDY_TRY(add_field(&self, binder, dtype->fields[index].name, field));
        }
    }
    return finish_struct(out, &self, binder);
}

// The option says whether the named fields are dropped.
static eddy_status bind_struct_select(eddy_operand *out, eddy_binder *binder,
                                      const eddy_bound_call *call) {
    const eddy_array *array = NULL;
    EDDY_TRY(struct_array(&array, binder, &call->arguments[0]));
    size_t count = call->count - 1;
    eddy_bytes *names = eddy_arena_zeroed(binder->arena, count, sizeof *names);
    if (names == NULL)
        return eddy_fail_memory(binder->err);
    for (size_t i = 0; i < count; i++) {
        EDDY_TRY(text_literal(&names[i], binder, &call->arguments[1 + i], "a field's name"));
        EDDY_TRY(eddy_respell_field(&names[i], binder, array->dtype->storage));
    }
    eddy_array *made = NULL;
    EDDY_TRY(call->option ? eddy_array_drop_fields(&made, array, names, count, binder->err)
                          : eddy_array_select_fields(&made, array, names, count, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_storage(eddy_operand *out, eddy_binder *binder,
                                const eddy_bound_call *call) {
    return eddy_apply_unary(out, binder, eddy_array_extension_storage, &call->arguments[0]);
}

static eddy_status bind_json_to_variant(eddy_operand *out, eddy_binder *binder,
                                        const eddy_bound_call *call) {
    if (call->arguments[0].dtype->kind == EDDY_KIND_NULL)
        return eddy_binder_null(out, binder, eddy_dtype_variant(true));
    return eddy_apply_unary(out, binder, eddy_array_json_to_variant, &call->arguments[0]);
}

static eddy_status get_from_variant(eddy_operand *out, eddy_binder *binder,
                                    const eddy_operand *operand, eddy_bytes path,
                                    const eddy_dtype *dtype) {
    eddy_operand variant = *operand;
    if (variant.dtype->kind == EDDY_KIND_NULL)
        EDDY_TRY(eddy_binder_null(&variant, binder, eddy_dtype_variant(true)));
    const eddy_array *array = NULL;
    eddy_array *made = NULL;
    EDDY_TRY(eddy_operand_array(&array, binder, &variant));
    EDDY_TRY(eddy_array_variant_get(&made, array, path, dtype, binder->err));
    return eddy_binder_keep_array(out, binder, made);
}

static eddy_status bind_variant_get(eddy_operand *out, eddy_binder *binder,
                                    const eddy_bound_call *call) {
    eddy_bytes path;
    EDDY_TRY(text_literal(&path, binder, &call->arguments[1], "a path"));
    const eddy_dtype *dtype = NULL;
    if (call->count == 3) {
        eddy_bytes name;
        eddy_lexer lexer;
        EDDY_TRY(text_literal(&name, binder, &call->arguments[2], "a type's name"));
        EDDY_TRY(eddy_lexer_start(&lexer, name, binder->err));
        EDDY_TRY(eddy_parse_type(&dtype, &lexer, binder->arena));
        if (lexer.token.kind != EDDY_TOKEN_END)
            return eddy_lexer_fail(&lexer, "the end of the type");
    }
    return get_from_variant(out, binder, &call->arguments[0], path, dtype);
}

// A name, or an index from 1, as the path of one step.
static eddy_status spell_step(eddy_bytes *out, eddy_binder *binder, const eddy_operand *step) {
    enum {
        ROOM_FOR_INDEX = 24,
        ESCAPE_SIZE = 6
    };
    const eddy_scalar *value = step->literal;
    bool is_index = value != NULL && eddy_dtype_is_integer(value->dtype);
    int64_t index = is_index ? eddy_scalar_as_int(value) : 0;
    eddy_bytes name = {0};
    if (index < 1)
        EDDY_TRY(text_literal(&name, binder, step, "a step into a variant, if no index from 1,"));
    size_t room = ESCAPE_SIZE * name.size + ROOM_FOR_INDEX;
    char *path = eddy_arena_allocate(binder->arena, room);
    if (path == NULL)
        return eddy_fail_memory(binder->err);
    size_t size = 0;
    if (is_index) {
        size = (size_t)snprintf(path, room, "[%" PRId64 "]", index - 1);
    } else {
        path[size++] = '"';
        for (const uint8_t *byte = name.data; byte != name.data + name.size; byte++) {
            bool is_special = *byte < ' ' || *byte == '"' || *byte == '\\';
            size +=
                (size_t)snprintf(path + size, room - size, is_special ? "\\u%04x" : "%c", *byte);
        }
        path[size++] = '"';
    }
    *out = (eddy_bytes){(const uint8_t *)path, size};
    return EDDY_OK;
}

static eddy_status bind_subscript(eddy_operand *out, eddy_binder *binder,
                                  const eddy_bound_call *call) {
    const eddy_operand *whole = &call->arguments[0];
    eddy_bytes path;
    switch (whole->dtype->storage->kind) {
    case EDDY_KIND_STRUCT:
        return eddy_bind_struct_extract(out, binder, call);
    case EDDY_KIND_MAP:
        return eddy_bind_map_extract(out, binder, call);
    case EDDY_KIND_VARIANT:
        EDDY_TRY(spell_step(&path, binder, &call->arguments[1]));
        return get_from_variant(out, binder, whole, path, NULL);
    case EDDY_KIND_NULL:
    case EDDY_KIND_LIST:
    case EDDY_KIND_FIXED_SIZE_LIST:
        return eddy_bind_list_extract(out, binder, call);
    default:
        return eddy_fail(binder->err, EDDY_ETYPE,
                         "a subscript needs a list, a map, a struct or a variant, but this is %s",
                         eddy_type_text(whole->dtype).text);
    }
}

const eddy_operator eddy_nested_operators[] = {
    {"subscript", 2, 2, bind_subscript, 0, false},
    {"storage", 1, 1, bind_storage, 0, false},

    {"struct_pack", 0, EDDY_ANY_COUNT, bind_struct_pack, 0, false},
    {"struct_extract", 2, 2, eddy_bind_struct_extract, 0, false},
    {"struct_select", 1, EDDY_ANY_COUNT, bind_struct_select, false, false},
    {"struct_drop", 1, EDDY_ANY_COUNT, bind_struct_select, true, false},
    {"struct_concat", 1, EDDY_ANY_COUNT, bind_struct_concat, 0, false},

    {"list_value", 0, EDDY_ANY_COUNT, eddy_bind_list_value, 0, false},
    {"list_extract", 2, 2, eddy_bind_list_extract, 0, false},
    {"list_length", 1, 1, eddy_bind_list_length, 0, false},
    {"array_length", 1, 1, eddy_bind_list_length, 0, false},
    {"cardinality", 1, 1, eddy_bind_list_length, 0, false},
    {"list_contains", 2, 2, eddy_bind_list_contains, 0, false},
    {"array_contains", 2, 2, eddy_bind_list_contains, 0, false},
    {"list_sum", 1, 1, eddy_bind_list_sum, 0, false},
    {"map_extract_value", 2, 2, eddy_bind_map_extract, 0, false},

    {"l2_norm", 1, 1, eddy_bind_vector_measure, EDDY_MEASURE_L2_NORM, false},
    {"inner_product", 2, 2, eddy_bind_vector_measure, EDDY_MEASURE_INNER_PRODUCT, false},
    {"array_inner_product", 2, 2, eddy_bind_vector_measure, EDDY_MEASURE_INNER_PRODUCT, false},
    {"cosine_similarity", 2, 2, eddy_bind_vector_measure, EDDY_MEASURE_COSINE_SIMILARITY, false},
    {"array_cosine_similarity", 2, 2, eddy_bind_vector_measure, EDDY_MEASURE_COSINE_SIMILARITY,
     false},

    {"variant_get", 2, 3, bind_variant_get, 0, false},
    {"json_to_variant", 1, 1, bind_json_to_variant, 0, false},
    {0},
};
