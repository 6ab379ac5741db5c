// Reading the ScalarValue message.
#include "types/wire_forms.h"

#include "types/scalar_fields.h"
#include "wire/protobuf.h"

typedef struct parser {
    eddy_context *context;
    eddy_error *err;
    unsigned depth;
} parser;

// On failure `*out` may hold a part of the value, which the caller releases.
static eddy_status parse_value(eddy_scalar **out, parser p, const eddy_dtype *dtype,
                               eddy_bytes bytes);

static eddy_proto_wire wire_of(uint32_t number) {
    switch (number) {
    case VALUE_F32:
        return EDDY_PROTO_FIXED32;
    case VALUE_F64:
        return EDDY_PROTO_FIXED64;
    case VALUE_STRING:
    case VALUE_BYTES:
    case VALUE_LIST:
    case VALUE_VARIANT:
    case VALUE_UNION:
        return EDDY_PROTO_BYTES;
    default:
        return EDDY_PROTO_VARINT;
    }
}

// As in any oneof, the last known field counts.
static eddy_status find_value(eddy_proto_field *out, eddy_bytes bytes, eddy_error *err) {
    *out = (eddy_proto_field){0};
    while (bytes.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &bytes, err));
        if (field.number <= VALUE_UNION)
            *out = field;
    }
    if (out->number == 0 || out->wire != wire_of(out->number))
        return eddy_fail_corrupt(err, "a stored scalar holds no value");
    return EDDY_OK;
}

// The last field with this number in a message; all zero if there is none.
static eddy_status find_field(eddy_proto_field *out, eddy_bytes bytes, uint32_t number,
                              eddy_error *err) {
    *out = (eddy_proto_field){0};
    while (bytes.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &bytes, err));
        if (field.number == number)
            *out = field;
    }
    return EDDY_OK;
}

static eddy_status parse_bits(eddy_scalar **out, parser p, const eddy_dtype *dtype, uint64_t bits) {
    return eddy_scalar_from_number(out, p.context, dtype, (eddy_number){eddy_i256_of(bits)}, p.err);
}

static eddy_status parse_unsigned(eddy_scalar **out, parser p, const eddy_dtype *dtype,
                                  uint64_t value) {
    size_t size = eddy_lane_size(dtype->lane);
    bool fits_width = size == sizeof value || value >> (8 * size) == 0;
    eddy_i256 integer = fits_width ? eddy_i256_load(&value, dtype->lane, 0) : eddy_i256_of(value);
    return eddy_scalar_from_integer(out, p.context, dtype, integer, p.err);
}

static eddy_status parse_items(eddy_scalar **out, parser p, const eddy_dtype *dtype,
                               eddy_bytes bytes) {
    eddy_proto_field field;
    size_t count = 0;
    for (eddy_bytes rest = bytes; rest.size > 0; count += field.number == 1)
        EDDY_TRY(eddy_proto_next_field(&field, &rest, p.err));
    EDDY_TRY(eddy_scalar_check_item_count(dtype, count, p.err));
    EDDY_TRY(eddy_scalar_allocate(out, p.context, dtype, count, 0, p.err));
    const eddy_dtype *storage = dtype->storage;
    for (size_t i = 0; i < count; i += field.number == 1) {
        EDDY_TRY(eddy_proto_next_field(&field, &bytes, p.err));
        if (field.number != 1)
            continue;
        const eddy_dtype *item =
            storage->kind == EDDY_KIND_STRUCT ? storage->fields[i].dtype : storage->element;
        EDDY_TRY(parse_value(&(*out)->items[i], p, item, field.bytes));
        if ((*out)->items[i]->is_null && !item->is_nullable)
            return eddy_fail_corrupt(p.err, "a stored scalar has a null item that is not nullable");
    }
    return EDDY_OK;
}

// A variant or a union: first what says the type, then the value.
static eddy_status parse_tagged(eddy_scalar **out, parser p, const eddy_dtype *dtype,
                                eddy_bytes bytes) {
    eddy_proto_field tag;
    eddy_proto_field value;
    EDDY_TRY(find_field(&tag, bytes, 1, p.err));
    EDDY_TRY(find_field(&value, bytes, 2, p.err));
    EDDY_TRY(eddy_scalar_allocate(out, p.context, dtype, 1, 0, p.err));
    const eddy_dtype *storage = dtype->storage;
    const eddy_dtype *inner = NULL;
    if (storage->kind == EDDY_KIND_VARIANT)
        EDDY_TRY(eddy_dtype_from_protobuf(&inner, p.context, tag.bytes, p.err));
    for (size_t i = 0; i < storage->field_count && inner == NULL; i++) {
        if (storage->type_ids[i] == tag.value) {
            inner = eddy_dtype_retain(storage->fields[i].dtype);
            (*out)->number.integer = eddy_i256_of(tag.value);
        }
    }
    if (inner == NULL)
        return eddy_fail_corrupt(p.err, "a stored scalar has a type id that its union lacks");
    eddy_status status = parse_value(&(*out)->items[0], p, inner, value.bytes);
    eddy_dtype_release(inner);
    return status;
}

static bool suits(const eddy_dtype *storage, uint32_t number) {
    switch (storage->kind) {
    case EDDY_KIND_BOOL:
        return number == VALUE_BOOL;
    case EDDY_KIND_PRIMITIVE:
        if (storage->lane == EDDY_LANE_F16)
            return number == VALUE_F16 || number == VALUE_UNSIGNED;
        if (eddy_lane_is_float(storage->lane))
            return number == (storage->lane == EDDY_LANE_F32 ? VALUE_F32 : VALUE_F64);
        return number == VALUE_SIGNED || number == VALUE_UNSIGNED;
    case EDDY_KIND_DECIMAL:
        return number == VALUE_BYTES;
    case EDDY_KIND_UTF8:
    case EDDY_KIND_BINARY:
        return number == VALUE_STRING || number == VALUE_BYTES;
    case EDDY_KIND_VARIANT:
        return number == VALUE_VARIANT;
    case EDDY_KIND_UNION:
        return number == VALUE_UNION;
    case EDDY_KIND_NULL:
        return false;
    default:
        return number == VALUE_LIST;
    }
}

static eddy_status parse_value(eddy_scalar **out, parser p, const eddy_dtype *dtype,
                               eddy_bytes bytes) {
    if (p.depth++ > EDDY_MAX_DTYPE_DEPTH)
        return eddy_fail(p.err, EDDY_ELIMIT, "values nest more than %d deep", EDDY_MAX_DTYPE_DEPTH);
    eddy_proto_field field;
    EDDY_TRY(find_value(&field, bytes, p.err));
    if (field.number == VALUE_NULL)
        return eddy_scalar_null(out, p.context, dtype, p.err);
    if (!suits(dtype->storage, field.number) ||
        (dtype->lane == EDDY_LANE_F16 && field.value > UINT16_MAX))
        return eddy_fail_corrupt(p.err, "a stored scalar is not a value of type %s",
                                 eddy_dtype_describe(dtype).text);
    if (eddy_lane_is_float(dtype->lane))
        return parse_bits(out, p, dtype, field.value);
    switch (field.number) {
    case VALUE_BOOL:
        return parse_bits(out, p, dtype, field.value != 0);
    case VALUE_SIGNED:
        return eddy_scalar_int(out, p.context, dtype, eddy_proto_unzigzag(field.value), p.err);
    case VALUE_UNSIGNED:
        return parse_unsigned(out, p, dtype, field.value);
    case VALUE_LIST:
        return parse_items(out, p, dtype, field.bytes);
    case VALUE_VARIANT:
    case VALUE_UNION:
        return parse_tagged(out, p, dtype, field.bytes);
    default:
        if (dtype->storage->kind == EDDY_KIND_DECIMAL)
            return eddy_scalar_wide_int(out, p.context, dtype, field.bytes, p.err);
        return eddy_scalar_bytes(out, p.context, dtype, field.bytes, p.err);
    }
}

eddy_status eddy_scalar_from_protobuf(eddy_scalar **out, eddy_context *context,
                                      const eddy_dtype *dtype, eddy_bytes bytes, eddy_error *err) {
    *out = NULL;
    eddy_status status = parse_value(out, (parser){context, err, 0}, dtype, bytes);
    if (status != EDDY_OK) {
        eddy_scalar_release(*out);
        *out = NULL;
    }
    if (status != EDDY_EINVAL && status != EDDY_EOVERFLOW)
        return status;
    // What a constructor refuses is damage when it comes from a file.
    eddy_error_context(err, "a stored scalar is damaged");
    if (err != NULL)
        err->status = EDDY_ECORRUPT;
    return EDDY_ECORRUPT;
}
