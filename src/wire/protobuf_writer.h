// Writing the protobuf wire format.
//
// Running out of memory marks the writer and drops what follows, so a caller can write a whole
// message and check once.
#pragma once

#include "base/arena.h"
#include "wire/protobuf.h"

// Start one as `{.arena = arena}`. Its bytes last as long as the arena.
typedef struct eddy_proto_writer {
    eddy_arena *arena;
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool has_failed;
} eddy_proto_writer;

// A plain varint field, which is left out when it is zero.
void eddy_proto_put_uint(eddy_proto_writer *writer, uint32_t number, uint64_t value);

// An `optional` varint field or a member of a oneof, which is written even when it is zero.
void eddy_proto_put_present(eddy_proto_writer *writer, uint32_t number, uint64_t value);

// `wire` is EDDY_PROTO_FIXED32 or EDDY_PROTO_FIXED64.
void eddy_proto_put_fixed(eddy_proto_writer *writer, uint32_t number, eddy_proto_wire wire,
                          uint64_t bits);

// Written even when empty.
void eddy_proto_put_bytes(eddy_proto_writer *writer, uint32_t number, eddy_bytes bytes);

// What is written between these two becomes one field: a nested message, or packed numbers.
size_t eddy_proto_begin(eddy_proto_writer *writer, uint32_t number);
void eddy_proto_end(eddy_proto_writer *writer, size_t begun);

// These two write no field number.
void eddy_proto_put_varint(eddy_proto_writer *writer, uint64_t value);
void eddy_proto_put_raw(eddy_proto_writer *writer, eddy_bytes bytes);

static inline eddy_status eddy_proto_finish(eddy_bytes *out, const eddy_proto_writer *writer,
                                            eddy_error *err) {
    *out = (eddy_bytes){writer->data, writer->size};
    return writer->has_failed ? eddy_fail_memory(err) : EDDY_OK;
}

static inline uint64_t eddy_proto_zigzag(int64_t value) {
    return ((uint64_t)value << 1) ^ (0 - ((uint64_t)value >> 63));
}
