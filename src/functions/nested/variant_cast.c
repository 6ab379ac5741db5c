// Recursion here is bounded by the depth of dtypes.
#include "functions/nested/variant_cast.h"

#include "base/utf8.h"
#include "encodings/variant/variant.h"
#include "functions/nested/variant_path.h"
#include "types/extension.h"

typedef struct eddy_variant_plan {
    const eddy_dtype *from;
    bool is_same;
    bool is_possible;
    eddy_conversion conversion;
    struct eddy_variant_plan *next; // For decimals of another scale.
} plan;

eddy_status eddy_variant_check_target(const eddy_dtype *dtype, eddy_error *err) {
    const eddy_dtype *storage = dtype->storage;
    if (storage->kind == EDDY_KIND_MAP || storage->kind == EDDY_KIND_UNION)
        return eddy_fail(err, EDDY_ETYPE, "cannot read a variant as %s",
                         eddy_dtype_describe(dtype).text);
    for (size_t i = 0; i < storage->field_count; i++)
        EDDY_TRY(eddy_variant_check_target(storage->fields[i].dtype, err));
    return storage->element != NULL ? eddy_variant_check_target(storage->element, err) : EDDY_OK;
}

static bool is_decimal(eddy_variant_type type) {
    return type >= EDDY_VARIANT_DECIMAL4 && type <= EDDY_VARIANT_DECIMAL16;
}

static eddy_status find_plan(const plan **out, eddy_variant_caster *caster,
                             const eddy_variant_parts *value, eddy_error *err) {
    for (*out = caster->plans[value->type]; *out != NULL; *out = (*out)->next) {
        if (!is_decimal(value->type) || (*out)->from->scale == value->payload.data[0])
            return EDDY_OK;
    }
    plan *made = eddy_arena_zeroed(caster->arena, 1, sizeof *made);
    if (made == NULL)
        return eddy_fail_memory(err);
    EDDY_TRY(eddy_variant_dtype(&made->from, caster->arena->context, value, err));
    EDDY_TRY(eddy_dtype_tie(caster->arena, made->from, err));
    bool is_number = made->from->lane <= EDDY_LANE_BIT && made->from->kind != EDDY_KIND_NULL;
    made->is_same = eddy_dtype_same_type(made->from, caster->to);
    made->is_possible =
        is_number &&
        (made->is_same || eddy_conversion_plan(&made->conversion, made->from, caster->to, false));
    made->next = caster->plans[value->type];
    *out = caster->plans[value->type] = made;
    return EDDY_OK;
}

eddy_status eddy_variant_to_number(eddy_number *out, bool *is_cast, eddy_variant_caster *caster,
                                   const eddy_variant_parts *value, eddy_error *err) {
    *is_cast = false;
    if (value->shape != EDDY_VARIANT_PRIMITIVE)
        return EDDY_OK;
    const plan *how = NULL;
    EDDY_TRY(find_plan(&how, caster, value, err));
    if (!how->is_possible)
        return EDDY_OK;
    eddy_bytes payload = value->payload;
    if (is_decimal(value->type))
        payload = (eddy_bytes){payload.data + 1, payload.size - 1};
    *out = (eddy_number){.integer = eddy_i256_of(value->type == EDDY_VARIANT_TRUE)};
    if (eddy_lane_is_float(how->from->lane))
        memcpy(out, payload.data, payload.size);
    else if (payload.size > 0)
        out->integer = eddy_i256_from_bytes(payload);
    *is_cast = how->is_same || eddy_convert_number(out, &how->conversion, *out).status == EDDY_OK;
    return EDDY_OK;
}

eddy_status eddy_variant_is_string(bool *out, const eddy_dtype *dtype,
                                   const eddy_variant_parts *value, eddy_error *err) {
    bool is_text = dtype->storage->kind == EDDY_KIND_UTF8;
    *out = value->shape == EDDY_VARIANT_PRIMITIVE &&
           value->type == (is_text ? EDDY_VARIANT_STRING : EDDY_VARIANT_BINARY);
    if (*out && is_text && !eddy_utf8_is_valid(value->payload))
        return eddy_fail_corrupt(err, "a variant's text is not valid UTF-8");
    return EDDY_OK;
}

// These leave `*out` NULL if the cast fails.

static eddy_status cast_container(eddy_scalar **out, eddy_arena *arena, const eddy_dtype *dtype,
                                  const eddy_variant_parts *names, const eddy_variant_parts *value,
                                  eddy_error *err) {
    const eddy_dtype *storage = dtype->storage;
    bool is_struct = storage->kind == EDDY_KIND_STRUCT;
    size_t count = is_struct ? storage->field_count : value->count;
    if (value->shape != (is_struct ? EDDY_VARIANT_OBJECT : EDDY_VARIANT_ARRAY) ||
        (storage->kind == EDDY_KIND_FIXED_SIZE_LIST && count != storage->list_size))
        return EDDY_OK;
    eddy_scalar **items = (eddy_scalar **)eddy_arena_zeroed(arena, count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const eddy_dtype *wanted = is_struct ? storage->fields[i].dtype : storage->element;
        eddy_bytes item = is_struct ? (eddy_bytes){0} : eddy_variant_item(value, i);
        if (is_struct)
            EDDY_TRY(eddy_variant_field(&item, value, names, storage->fields[i].name, err));
        EDDY_TRY(eddy_variant_cast(&items[i], arena, wanted, names, item, err));
        if (items[i]->is_null && !wanted->is_nullable)
            return EDDY_OK;
    }
    return eddy_scalar_nested(out, arena->context, dtype, items, count, err);
}

static eddy_status cast_uuid(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                             const eddy_variant_parts *value, eddy_error *err) {
    if (value->shape != EDDY_VARIANT_PRIMITIVE || value->type != EDDY_VARIANT_UUID)
        return EDDY_OK;
    eddy_scalar *uuid = NULL;
    EDDY_TRY(eddy_variant_primitive(&uuid, context, value, err));
    eddy_status status =
        eddy_scalar_nested(out, context, dtype, uuid->items, uuid->item_count, err);
    eddy_scalar_release(uuid);
    return status;
}

static eddy_status cast_value(eddy_scalar **out, eddy_arena *arena, const eddy_dtype *dtype,
                              const eddy_variant_parts *names, eddy_bytes bytes, eddy_error *err) {
    eddy_context *context = arena->context;
    if (dtype->storage->kind == EDDY_KIND_VARIANT)
        return eddy_variant_to_scalar(out, context, dtype, (eddy_variant){names->whole, bytes},
                                      err);
    eddy_variant_parts value;
    EDDY_TRY(eddy_variant_parse(&value, bytes, err));
    if (eddy_dtype_is_uuid(dtype))
        return cast_uuid(out, context, dtype, &value, err);
    if (dtype->lane == EDDY_LANE_SPAN)
        return cast_container(out, arena, dtype, names, &value, err);
    bool is_cast = false;
    if (dtype->lane == EDDY_LANE_VIEW) {
        EDDY_TRY(eddy_variant_is_string(&is_cast, dtype, &value, err));
        return is_cast ? eddy_scalar_bytes(out, context, dtype, value.payload, err) : EDDY_OK;
    }
    eddy_variant_caster caster = {.arena = arena, .to = dtype};
    eddy_number number;
    EDDY_TRY(eddy_variant_to_number(&number, &is_cast, &caster, &value, err));
    return is_cast ? eddy_scalar_from_number(out, context, dtype, number, err) : EDDY_OK;
}

eddy_status eddy_variant_cast(eddy_scalar **out, eddy_arena *arena, const eddy_dtype *dtype,
                              const eddy_variant_parts *names, eddy_bytes value, eddy_error *err) {
    *out = NULL;
    if (value.size > 0)
        EDDY_TRY(cast_value(out, arena, dtype, names, value, err));
    if (*out == NULL)
        EDDY_TRY(eddy_scalar_null(out, arena->context, dtype, err));
    return eddy_scalar_tie(arena, *out, err);
}
