#include "wire/protobuf_writer.h"

enum {
    LONGEST_VARINT = 10,
    FIRST_CAPACITY = 48
};

static bool reserve(eddy_proto_writer *writer, size_t size) {
    if (size <= writer->capacity - writer->size)
        return !writer->has_failed;
    size_t capacity = writer->size + EDDY_MAX(size, EDDY_MAX(writer->size, FIRST_CAPACITY));
    uint8_t *data = eddy_arena_allocate(writer->arena, capacity);
    if (data == NULL) {
        writer->has_failed = true;
        return false;
    }
    eddy_copy(data, writer->data, writer->size);
    writer->data = data;
    writer->capacity = capacity;
    return !writer->has_failed;
}

static size_t encode_varint(uint8_t *out, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size] = (uint8_t)value;
    return size + 1;
}

void eddy_proto_put_varint(eddy_proto_writer *writer, uint64_t value) {
    if (reserve(writer, LONGEST_VARINT))
        writer->size += encode_varint(writer->data + writer->size, value);
}

void eddy_proto_put_raw(eddy_proto_writer *writer, eddy_bytes bytes) {
    if (bytes.size == 0 || !reserve(writer, bytes.size))
        return;
    memcpy(writer->data + writer->size, bytes.data, bytes.size);
    writer->size += bytes.size;
}

static void put_key(eddy_proto_writer *writer, uint32_t number, eddy_proto_wire wire) {
    eddy_proto_put_varint(writer, (uint64_t)number << 3 | wire);
}

void eddy_proto_put_present(eddy_proto_writer *writer, uint32_t number, uint64_t value) {
    put_key(writer, number, EDDY_PROTO_VARINT);
    eddy_proto_put_varint(writer, value);
}

void eddy_proto_put_uint(eddy_proto_writer *writer, uint32_t number, uint64_t value) {
    if (value != 0)
        eddy_proto_put_present(writer, number, value);
}

void eddy_proto_put_fixed(eddy_proto_writer *writer, uint32_t number, eddy_proto_wire wire,
                          uint64_t bits) {
    put_key(writer, number, wire);
    size_t size = wire == EDDY_PROTO_FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
    eddy_proto_put_raw(writer, (eddy_bytes){(const uint8_t *)&bits, size});
}

void eddy_proto_put_bytes(eddy_proto_writer *writer, uint32_t number, eddy_bytes bytes) {
    put_key(writer, number, EDDY_PROTO_BYTES);
    eddy_proto_put_varint(writer, bytes.size);
    eddy_proto_put_raw(writer, bytes);
}

size_t eddy_proto_begin(eddy_proto_writer *writer, uint32_t number) {
    put_key(writer, number, EDDY_PROTO_BYTES);
    return writer->size;
}

void eddy_proto_end(eddy_proto_writer *writer, size_t begun) {
    if (!reserve(writer, LONGEST_VARINT))
        return;
    size_t size = writer->size - begun;
    uint8_t prefix[LONGEST_VARINT];
    size_t prefix_size = encode_varint(prefix, size);
    memmove(writer->data + begun + prefix_size, writer->data + begun, size);
    memcpy(writer->data + begun, prefix, prefix_size);
    writer->size += prefix_size;
}
