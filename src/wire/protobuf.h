// Reading the protobuf wire format.
#pragma once

#include "base/basics.h"
#include "base/status.h"

typedef enum eddy_proto_wire {
    EDDY_PROTO_VARINT = 0,
    EDDY_PROTO_FIXED64 = 1,
    EDDY_PROTO_BYTES = 2,
    EDDY_PROTO_FIXED32 = 5,
} eddy_proto_wire;

typedef struct eddy_proto_field {
    uint32_t number; // 0 for a field that is absent.
    eddy_proto_wire wire;
    uint64_t value;   // Of a varint or a fixed field; otherwise 0.
    eddy_bytes bytes; // Of a length-delimited field; otherwise empty.
} eddy_proto_field;

// Each of these takes its item off the front of `*rest`, and fails with EDDY_ECORRUPT.
eddy_status eddy_proto_next_varint(uint64_t *out, eddy_bytes *rest, eddy_error *err);
eddy_status eddy_proto_next_field(eddy_proto_field *out, eddy_bytes *rest, eddy_error *err);

// The last occurrence of each low-numbered field, by its number; absent ones are all zero.
typedef struct eddy_proto_message {
    eddy_proto_field field[10];
} eddy_proto_message;

eddy_status eddy_proto_parse(eddy_proto_message *out, eddy_bytes message, eddy_error *err);

static inline bool eddy_proto_has(const eddy_proto_message *message, uint32_t number) {
    return message->field[number].number != 0;
}

static inline int64_t eddy_proto_unzigzag(uint64_t value) {
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}
