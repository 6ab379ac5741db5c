#include "wire/flatbuffer.h"

static bool holds(eddy_flatbuffer *buffer, size_t position, size_t size) {
    if (position <= buffer->bytes.size && size <= buffer->bytes.size - position)
        return true;
    buffer->is_damaged = true;
    return false;
}

static inline uint64_t uint_at(eddy_flatbuffer *buffer, size_t position, size_t size) {
    if (!holds(buffer, position, size))
        return 0;
    const uint8_t *from = buffer->bytes.data + position;
    switch (size) {
    case 1:
        return *from;
    case 2:
        return eddy_load_u16(from);
    case 4:
        return eddy_load_u32(from);
    default:
        return eddy_load_u64(from);
    }
}

// Offsets only point forwards, so following them always ends. Gives 0 for a bad one.
static size_t follow(eddy_flatbuffer *buffer, size_t position) {
    size_t offset = uint_at(buffer, position, 4);
    if (offset > 0 && holds(buffer, position + offset, 4))
        return position + offset;
    buffer->is_damaged = true;
    return 0;
}

// The position of a slot's value, or 0 if it is absent.
static inline size_t find_slot(eddy_table table, unsigned slot) {
    if (table.position == 0)
        return 0;
    int32_t back = (int32_t)uint_at(table.buffer, table.position, 4);
    size_t vtable = table.position - (size_t)back;
    size_t entry = 4 + 2 * (size_t)slot;
    if (entry + 2 > uint_at(table.buffer, vtable, 2))
        return 0;
    size_t offset = uint_at(table.buffer, vtable + entry, 2);
    return offset > 0 ? table.position + offset : 0;
}

static eddy_bytes vector_at(eddy_flatbuffer *buffer, size_t position, size_t item_size) {
    size_t size = position > 0 ? uint_at(buffer, position, 4) * item_size : 0;
    if (size == 0 || !holds(buffer, position + 4, size))
        return (eddy_bytes){(const uint8_t *)"", 0};
    return (eddy_bytes){buffer->bytes.data + position + 4, size};
}

eddy_table eddy_flatbuffer_root(eddy_flatbuffer *buffer) {
    return (eddy_table){buffer, follow(buffer, 0)};
}

eddy_status eddy_flatbuffer_check(const eddy_flatbuffer *buffer, const char *what,
                                  eddy_error *err) {
    if (buffer->is_damaged)
        return eddy_fail_corrupt(err, "%s is damaged: an offset points outside it", what);
    return EDDY_OK;
}

bool eddy_table_has(eddy_table table, unsigned slot) {
    return find_slot(table, slot) != 0;
}

uint64_t eddy_table_uint(eddy_table table, unsigned slot, size_t size) {
    size_t position = find_slot(table, slot);
    return position > 0 ? uint_at(table.buffer, position, size) : 0;
}

eddy_table eddy_table_child(eddy_table table, unsigned slot) {
    size_t position = find_slot(table, slot);
    return (eddy_table){table.buffer, position > 0 ? follow(table.buffer, position) : 0};
}

eddy_bytes eddy_table_bytes(eddy_table table, unsigned slot, size_t item_size) {
    return vector_at(table.buffer, eddy_table_child(table, slot).position, item_size);
}

eddy_table_list eddy_table_children(eddy_table table, unsigned slot) {
    size_t position = eddy_table_child(table, slot).position;
    return (eddy_table_list){table.buffer, position + 4,
                             vector_at(table.buffer, position, 4).size / 4};
}

eddy_table eddy_table_at(eddy_table_list list, size_t index) {
    if (index >= list.count) {
        list.buffer->is_damaged = true;
        return (eddy_table){list.buffer, 0};
    }
    return (eddy_table){list.buffer, follow(list.buffer, list.position + 4 * index)};
}

eddy_bytes eddy_table_string_at(eddy_table_list list, size_t index) {
    return vector_at(list.buffer, eddy_table_at(list, index).position, 1);
}
