#include "expr/nested_types.h"

#include "expr/coerce.h"
#include "functions/casts/nested.h"

// As nullable as either.
static eddy_status common_member(const eddy_dtype **out, eddy_binder *binder,
                                 const eddy_dtype *left, const eddy_dtype *right) {
    EDDY_TRY(eddy_common_type(out, binder, left, right));
    if (*out != NULL)
        *out = eddy_dtype_with_nullable(*out, left->is_nullable || right->is_nullable);
    return EDDY_OK;
}

static eddy_status common_struct(const eddy_dtype **out, eddy_binder *binder,
                                 const eddy_dtype *left, const eddy_dtype *right) {
    size_t most = left->field_count + right->field_count;
    eddy_field *fields = eddy_arena_zeroed(binder->arena, most, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(binder->err);
    size_t count = 0;
    for (; count < left->field_count; count++) {
        eddy_field own = left->fields[count];
        size_t other = eddy_dtype_find_field(right, own.name);
        fields[count].name = own.name;
        EDDY_TRY(common_member(&fields[count].dtype, binder, own.dtype,
                               other != SIZE_MAX ? right->fields[other].dtype : eddy_dtype_null()));
        if (fields[count].dtype == NULL)
            return EDDY_OK;
    }
    for (size_t i = 0; i < right->field_count; i++) {
        eddy_field own = right->fields[i];
        if (eddy_dtype_find_field(left, own.name) == SIZE_MAX)
            fields[count++] = (eddy_field){own.name, eddy_dtype_with_nullable(own.dtype, true)};
    }
    if (count == most)
        return EDDY_OK;
    return eddy_dtype_struct(out, binder->context, fields, count, false, binder->err);
}

static eddy_status common_list(const eddy_dtype **out, eddy_binder *binder, const eddy_dtype *left,
                               const eddy_dtype *right) {
    bool is_same_kind = left->kind == right->kind;
    if (is_same_kind ? left->list_size != right->list_size
                     : left->kind == EDDY_KIND_MAP || right->kind == EDDY_KIND_MAP)
        return EDDY_OK;
    const eddy_dtype *element = NULL;
    EDDY_TRY(common_member(&element, binder, left->element, right->element));
    if (element == NULL)
        return EDDY_OK;
    if (!is_same_kind || left->kind == EDDY_KIND_LIST)
        return eddy_dtype_list(out, binder->context, element, false, binder->err);
    if (left->kind == EDDY_KIND_MAP)
        return eddy_dtype_map(out, binder->context, element->fields[0].dtype,
                              element->fields[1].dtype, left->keys_sorted && right->keys_sorted,
                              false, binder->err);
    return eddy_dtype_fixed_size_list(out, binder->context, element, left->list_size, false,
                                      binder->err);
}

eddy_status eddy_common_nested_type(const eddy_dtype **out, eddy_binder *binder,
                                    const eddy_dtype *left, const eddy_dtype *right) {
    *out = NULL;
    if (!eddy_is_nested_cast(left, right))
        return EDDY_OK;
    EDDY_TRY(left->kind == EDDY_KIND_STRUCT ? common_struct(out, binder, left, right)
                                            : common_list(out, binder, left, right));
    return *out != NULL ? eddy_dtype_tie(binder->arena, *out, binder->err) : EDDY_OK;
}

// Leaves `*out` NULL if the item does not fit exactly.
static eddy_status fit_item(eddy_scalar **out, eddy_binder *binder, const eddy_scalar *item,
                            const eddy_dtype *dtype) {
    eddy_fit fit = {.kind = EDDY_FIT_NONE};
    eddy_operand weak = eddy_operand_of_literal(item, true);
    if (!item->is_null) {
        if (dtype->kind != EDDY_KIND_NULL)
            EDDY_TRY(eddy_fit_literal(&fit, binder, &weak, dtype));
    } else if (dtype->is_nullable) {
        fit.kind = EDDY_FIT_EXACT;
        EDDY_TRY(eddy_binder_null(&fit.value, binder, dtype));
    }
    *out = fit.kind == EDDY_FIT_EXACT ? (eddy_scalar *)fit.value.literal : NULL;
    return EDDY_OK;
}

static bool has_shape_of(const eddy_scalar *literal, const eddy_dtype *dtype) {
    if (!eddy_is_nested_cast(literal->dtype, dtype) || dtype->keys_sorted ||
        (literal->dtype->kind == EDDY_KIND_MAP) != (dtype->kind == EDDY_KIND_MAP))
        return false;
    return eddy_scalar_check_item_count(dtype, literal->item_count, NULL) == EDDY_OK;
}

eddy_status eddy_fit_nested(eddy_fit *out, eddy_binder *binder, const eddy_scalar *literal,
                            const eddy_dtype *dtype) {
    out->kind = EDDY_FIT_NONE;
    if (!has_shape_of(literal, dtype))
        return EDDY_OK;
    size_t count = literal->item_count;
    eddy_scalar **items =
        (eddy_scalar **)eddy_arena_zeroed(binder->arena, count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(binder->err);
    bool is_struct = dtype->kind == EDDY_KIND_STRUCT;
    for (size_t i = 0; i < count; i++) {
        size_t origin =
            is_struct ? eddy_dtype_find_field(literal->dtype, dtype->fields[i].name) : i;
        if (origin != SIZE_MAX)
            EDDY_TRY(fit_item(&items[i], binder, literal->items[origin],
                              is_struct ? dtype->fields[i].dtype : dtype->element));
        if (items[i] == NULL)
            return EDDY_OK;
    }
    eddy_scalar *value = NULL;
    EDDY_TRY(eddy_scalar_nested(&value, binder->context, eddy_dtype_with_nullable(dtype, false),
                                items, count, binder->err));
    out->kind = EDDY_FIT_EXACT;
    return eddy_binder_keep_literal(&out->value, binder, value);
}
