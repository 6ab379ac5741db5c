#include "wire/protobuf.h"

static eddy_status take(eddy_bytes *out, eddy_bytes *rest, uint64_t size, eddy_error *err) {
    if (size > rest->size)
        return eddy_fail_corrupt(err, "a metadata field runs past the end of its message");
    *out = (eddy_bytes){rest->data, size};
    rest->data += size;
    rest->size -= size;
    return EDDY_OK;
}

eddy_status eddy_proto_next_varint(uint64_t *out, eddy_bytes *rest, eddy_error *err) {
    *out = 0;
    for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return EDDY_OK;
    }
    return eddy_fail_corrupt(err, "a number in the metadata is cut short or too long");
}

eddy_status eddy_proto_next_field(eddy_proto_field *out, eddy_bytes *rest, eddy_error *err) {
    uint64_t key = 0;
    EDDY_TRY(eddy_proto_next_varint(&key, rest, err));
    if (key >> 3 == 0 || key > UINT32_MAX)
        return eddy_fail_corrupt(err, "a metadata field has an impossible number");
    *out = (eddy_proto_field){.number = (uint32_t)(key >> 3), .wire = (eddy_proto_wire)(key & 7)};

    uint64_t size = 0;
    eddy_bytes fixed = {0};
    switch (out->wire) {
    case EDDY_PROTO_VARINT:
        return eddy_proto_next_varint(&out->value, rest, err);
    case EDDY_PROTO_BYTES:
        EDDY_TRY(eddy_proto_next_varint(&size, rest, err));
        return take(&out->bytes, rest, size, err);
    case EDDY_PROTO_FIXED64:
    case EDDY_PROTO_FIXED32:
        EDDY_TRY(take(&fixed, rest, out->wire == EDDY_PROTO_FIXED64 ? 8 : 4, err));
        memcpy(&out->value, fixed.data, fixed.size);
        return EDDY_OK;
    }
    return eddy_fail_corrupt(err, "a metadata field has the unknown wire type %d", (int)out->wire);
}

eddy_status eddy_proto_parse(eddy_proto_message *out, eddy_bytes message, eddy_error *err) {
    *out = (eddy_proto_message){0};
    while (message.size > 0) {
        eddy_proto_field field;
        EDDY_TRY(eddy_proto_next_field(&field, &message, err));
        if (field.number < EDDY_COUNT_OF(out->field))
            out->field[field.number] = field;
    }
    return EDDY_OK;
}
