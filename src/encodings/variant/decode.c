// Variant bytes as scalars.
#include "encodings/finish/parts.h"
#include "encodings/variant/bytes.h"
#include "encodings/variant/variant.h"
#include "types/extension.h"

typedef struct decoder {
    eddy_context *context;
    eddy_variant_parts names;
} decoder;

eddy_variant eddy_variant_at(const eddy_array *plain, uint64_t row) {
    eddy_variant variant = {.metadata = eddy_plain_bytes(plain->children[0], row)};
    if (eddy_plain_is_valid(plain->children[1], row))
        variant.value = eddy_plain_bytes(plain->children[1], row);
    return variant;
}

eddy_status eddy_variant_dtype(const eddy_dtype **out, eddy_context *context,
                               const eddy_variant_parts *parts, eddy_error *err) {
    static const int PRECISIONS[] = {9, 18, 38};
    eddy_variant_type type = parts->type;
    bool is_utc = type == EDDY_VARIANT_UTC_MICROSECONDS || type == EDDY_VARIANT_UTC_NANOSECONDS;
    eddy_time_unit unit = type > EDDY_VARIANT_TIME ? EDDY_NANOSECONDS : EDDY_MICROSECONDS;
    switch (type) {
    case EDDY_VARIANT_NULL:
        *out = eddy_dtype_null();
        return EDDY_OK;
    case EDDY_VARIANT_TRUE:
    case EDDY_VARIANT_FALSE:
        *out = eddy_dtype_bool(false);
        return EDDY_OK;
    case EDDY_VARIANT_I8:
    case EDDY_VARIANT_I16:
    case EDDY_VARIANT_I32:
    case EDDY_VARIANT_I64:
        *out = eddy_dtype_primitive((eddy_ptype)(EDDY_I8 + (type - EDDY_VARIANT_I8)), false);
        return EDDY_OK;
    case EDDY_VARIANT_F32:
    case EDDY_VARIANT_F64:
        *out = eddy_dtype_primitive(type == EDDY_VARIANT_F32 ? EDDY_F32 : EDDY_F64, false);
        return EDDY_OK;
    case EDDY_VARIANT_BINARY:
    case EDDY_VARIANT_STRING:
        *out = type == EDDY_VARIANT_STRING ? eddy_dtype_utf8(false) : eddy_dtype_binary(false);
        return EDDY_OK;
    case EDDY_VARIANT_DECIMAL4:
    case EDDY_VARIANT_DECIMAL8:
    case EDDY_VARIANT_DECIMAL16: {
        int scale = parts->payload.data[0];
        int precision = EDDY_MAX(PRECISIONS[type - EDDY_VARIANT_DECIMAL4], scale);
        return eddy_dtype_decimal(out, context, precision, scale, false, err);
    }
    case EDDY_VARIANT_DATE:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, false, err);
    case EDDY_VARIANT_TIME:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIME, unit, NULL, false, err);
    case EDDY_VARIANT_UUID:
        return eddy_uuid_dtype(out, context, err);
    default:
        return eddy_dtype_temporal(out, context, EDDY_TEMPORAL_TIMESTAMP, unit,
                                   is_utc ? "UTC" : NULL, false, err);
    }
}

static eddy_status decode_uuid(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                               const uint8_t *bytes, eddy_error *err) {
    eddy_scalar *items[EDDY_VARIANT_UUID_SIZE] = {0};
    eddy_status status = EDDY_OK;
    for (size_t i = 0; i < EDDY_COUNT_OF(items) && status == EDDY_OK; i++)
        status = eddy_scalar_int(&items[i], context, dtype->storage->element, bytes[i], err);
    if (status == EDDY_OK)
        status = eddy_scalar_nested(out, context, dtype, items, EDDY_COUNT_OF(items), err);
    for (size_t i = 0; i < EDDY_COUNT_OF(items); i++)
        eddy_scalar_release(items[i]);
    return status;
}

static eddy_status decode_as(eddy_scalar **out, eddy_context *context, const eddy_dtype *dtype,
                             const eddy_variant_parts *parts, eddy_error *err) {
    eddy_bytes payload = parts->payload;
    if (dtype->kind == EDDY_KIND_NULL)
        return eddy_scalar_null(out, context, dtype, err);
    if (dtype->kind == EDDY_KIND_BOOL)
        return eddy_scalar_bool(out, context, dtype, parts->type == EDDY_VARIANT_TRUE, err);
    if (dtype->lane == EDDY_LANE_VIEW)
        return eddy_scalar_bytes(out, context, dtype, payload, err);
    if (dtype->lane == EDDY_LANE_SPAN)
        return decode_uuid(out, context, dtype, payload.data, err);
    if (eddy_dtype_is_float(dtype)) {
        eddy_number number = {0};
        memcpy(&number, payload.data, payload.size);
        return eddy_scalar_from_number(out, context, dtype, number, err);
    }
    if (dtype->kind == EDDY_KIND_DECIMAL)
        payload = (eddy_bytes){payload.data + 1, payload.size - 1};
    return eddy_scalar_wide_int(out, context, dtype, payload, err);
}

eddy_status eddy_variant_primitive(eddy_scalar **out, eddy_context *context,
                                   const eddy_variant_parts *parts, eddy_error *err) {
    const eddy_dtype *dtype = NULL;
    EDDY_TRY(eddy_variant_dtype(&dtype, context, parts, err));
    eddy_status status = decode_as(out, context, dtype, parts, err);
    eddy_dtype_release(dtype);
    return status;
}

static eddy_status decode(eddy_scalar **out, const decoder *self, const eddy_dtype *dtype,
                          eddy_bytes bytes, unsigned depth, eddy_error *err);

static eddy_status container_dtype(const eddy_dtype **out, const decoder *self, eddy_arena *arena,
                                   const eddy_variant_parts *parts, eddy_error *err) {
    const eddy_dtype *item = eddy_dtype_variant(false);
    if (parts->shape == EDDY_VARIANT_ARRAY)
        return eddy_dtype_list(out, self->context, item, false, err);
    eddy_field *fields = eddy_arena_zeroed(arena, parts->count, sizeof *fields);
    if (fields == NULL)
        return eddy_fail_memory(err);
    for (size_t i = 0; i < parts->count; i++) {
        size_t id = eddy_variant_field_id(parts, i);
        EDDY_TRY(eddy_variant_name(&fields[i].name, &self->names, id, err));
        fields[i].dtype = item;
    }
    return eddy_dtype_struct(out, self->context, fields, parts->count, false, err);
}

static eddy_status decode_container(eddy_scalar **out, const decoder *self,
                                    const eddy_variant_parts *parts, unsigned depth,
                                    eddy_error *err) {
    eddy_arena arena = {.context = self->context};
    eddy_scalar **items = eddy_arena_zeroed(&arena, parts->count, sizeof(eddy_scalar *));
    if (items == NULL)
        return eddy_fail_memory(err);
    const eddy_dtype *dtype = NULL;
    eddy_status status = container_dtype(&dtype, self, &arena, parts, err);
    for (size_t i = 0; i < parts->count && status == EDDY_OK; i++) {
        status = decode(&items[i], self, eddy_dtype_variant(false), eddy_variant_item(parts, i),
                        depth + 1, err);
    }
    if (status == EDDY_OK)
        status = eddy_scalar_nested(out, self->context, dtype, items, parts->count, err);
    for (size_t i = 0; i < parts->count; i++)
        eddy_scalar_release(items[i]);
    eddy_dtype_release(dtype);
    eddy_arena_reset(&arena);
    return status;
}

static eddy_status decode(eddy_scalar **out, const decoder *self, const eddy_dtype *dtype,
                          eddy_bytes bytes, unsigned depth, eddy_error *err) {
    EDDY_TRY(eddy_variant_check_depth(depth, err));
    eddy_variant_parts parts;
    EDDY_TRY(eddy_variant_parse(&parts, bytes, err));
    eddy_scalar *inner = NULL;
    EDDY_TRY(parts.shape == EDDY_VARIANT_PRIMITIVE
                 ? eddy_variant_primitive(&inner, self->context, &parts, err)
                 : decode_container(&inner, self, &parts, depth, err));
    eddy_status status = eddy_scalar_nested(out, self->context, dtype, &inner, 1, err);
    eddy_scalar_release(inner);
    return status;
}

eddy_status eddy_variant_to_scalar(eddy_scalar **out, eddy_context *context,
                                   const eddy_dtype *dtype, eddy_variant variant, eddy_error *err) {
    static const uint8_t NULL_VALUE[] = {EDDY_VARIANT_NULL};
    if (variant.value.size == 0)
        variant.value = (eddy_bytes){NULL_VALUE, sizeof NULL_VALUE};
    decoder self = {.context = context};
    EDDY_TRY(eddy_variant_parse_names(&self.names, variant.metadata, err));
    return decode(out, &self, dtype, variant.value, 0, err);
}
