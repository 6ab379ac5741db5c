// Writing the ScalarValue message.
#include "types/wire_forms.h"

#include "types/scalar_fields.h"

// The first releases that parse each form, with no gap after them.
enum {
    F16_FIELD_SINCE = 44,
    FIXED_SIZE_LIST_VALUES_SINCE = 79,
    STRUCT_VALUES_SINCE = 82
};

bool eddy_scalar_is_storable(const eddy_scalar *value, unsigned oldest_reader) {
    if (value->is_null)
        return true;
    eddy_kind kind = value->dtype->storage->kind;
    if ((kind == EDDY_KIND_STRUCT && oldest_reader < STRUCT_VALUES_SINCE) ||
        (kind == EDDY_KIND_FIXED_SIZE_LIST && oldest_reader < FIXED_SIZE_LIST_VALUES_SINCE))
        return false;
    for (size_t i = 0; i < value->item_count; i++) {
        if (!eddy_scalar_is_storable(value->items[i], oldest_reader))
            return false;
    }
    return true;
}

static void put_primitive(eddy_proto_writer *writer, const eddy_scalar *value,
                          unsigned oldest_reader) {
    eddy_lane lane = value->dtype->storage->lane;
    uint64_t bits = value->number.integer.limbs[0];
    if (lane == EDDY_LANE_F16)
        eddy_proto_put_present(writer, oldest_reader < F16_FIELD_SINCE ? VALUE_UNSIGNED : VALUE_F16,
                               value->number.f16);
    else if (lane == EDDY_LANE_F32)
        eddy_proto_put_fixed(writer, VALUE_F32, EDDY_PROTO_FIXED32, bits);
    else if (lane == EDDY_LANE_F64)
        eddy_proto_put_fixed(writer, VALUE_F64, EDDY_PROTO_FIXED64, bits);
    else if (eddy_lane_is_unsigned(lane))
        eddy_proto_put_present(writer, VALUE_UNSIGNED, bits);
    else
        eddy_proto_put_present(writer, VALUE_SIGNED, eddy_proto_zigzag((int64_t)bits));
}

// The width is the least that holds every value of the precision, so that a column's scalars agree.
static void put_decimal(eddy_proto_writer *writer, const eddy_scalar *value) {
    static const int DIGITS[] = {2, 4, 9, 18, 38};
    unsigned log2 = 0;
    while (log2 < EDDY_COUNT_OF(DIGITS) && value->dtype->storage->precision > DIGITS[log2])
        log2++;
    eddy_proto_put_bytes(writer, VALUE_BYTES,
                         (eddy_bytes){(const uint8_t *)&value->number, (size_t)1 << log2});
}

static void put_nested(eddy_proto_writer *writer, const eddy_scalar *value,
                       unsigned oldest_reader) {
    eddy_kind kind = value->dtype->storage->kind;
    uint32_t form = kind == EDDY_KIND_VARIANT ? VALUE_VARIANT
                    : kind == EDDY_KIND_UNION ? VALUE_UNION
                                              : VALUE_LIST;
    size_t whole = eddy_proto_begin(writer, form);
    if (form == VALUE_UNION)
        eddy_proto_put_uint(writer, 1, value->number.integer.limbs[0]);
    if (form == VALUE_VARIANT) {
        size_t dtype = eddy_proto_begin(writer, 1);
        eddy_dtype_to_protobuf(writer, value->items[0]->dtype);
        eddy_proto_end(writer, dtype);
    }
    for (size_t i = 0; i < value->item_count; i++) {
        size_t item = eddy_proto_begin(writer, form == VALUE_LIST ? 1 : 2);
        eddy_scalar_to_protobuf(writer, value->items[i], oldest_reader);
        eddy_proto_end(writer, item);
    }
    eddy_proto_end(writer, whole);
}

void eddy_scalar_to_protobuf(eddy_proto_writer *writer, const eddy_scalar *value,
                             unsigned oldest_reader) {
    switch (value->is_null ? EDDY_KIND_NULL : value->dtype->storage->kind) {
    case EDDY_KIND_NULL:
        eddy_proto_put_present(writer, VALUE_NULL, 0);
        break;
    case EDDY_KIND_BOOL:
        eddy_proto_put_present(writer, VALUE_BOOL, value->number.integer.limbs[0] != 0);
        break;
    case EDDY_KIND_PRIMITIVE:
        put_primitive(writer, value, oldest_reader);
        break;
    case EDDY_KIND_DECIMAL:
        put_decimal(writer, value);
        break;
    case EDDY_KIND_UTF8:
        eddy_proto_put_bytes(writer, VALUE_STRING, value->bytes);
        break;
    case EDDY_KIND_BINARY:
        eddy_proto_put_bytes(writer, VALUE_BYTES, value->bytes);
        break;
    default:
        put_nested(writer, value, oldest_reader);
    }
}
