// Recipes for the plain encodings whose values have no items.
#include <zstd.h>

#include "model/store.h"

static bool is_null_type(type dtype) {
    return eddy_dtype_kind(dtype) == EDDY_KIND_NULL;
}

static uint8_t *garbage_bytes(size_t size) {
    uint8_t *bytes = NEW(uint8_t, size + 8);
    size_t choice = draw(4);
    for (size_t i = 0; i < size; i += 8) {
        uint64_t word = choice == 0 ? 0 : choice == 1 ? UINT64_MAX : draw_bits();
        memcpy(bytes + i, &word, sizeof word);
    }
    return bytes;
}

static eddy_array *write_null(column rows, unsigned depth) {
    (void)depth;
    test_node node = node_for("vortex.null", rows);
    return finish_node(&node);
}

static eddy_array *write_bool(column rows, unsigned depth) {
    size_t offset = one_in(2) ? draw(8) : 0;
    size_t size = (offset + rows.length + 7) / 8;
    uint8_t *bits = garbage_bytes(size);
    for (size_t i = 0, at = offset; i < rows.length; i++, at++) {
        if (!is_null(rows.cells[i]))
            bits[at / 8] = (uint8_t)((bits[at / 8] & ~(1 << at % 8)) |
                                     (rows.cells[i].value->integer.count > 0) << at % 8);
    }
    test_node node = node_for("vortex.bool", rows);
    test_put_varint(&node.metadata, 1, offset);
    add_buffer(&node, bits, size);
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

static eddy_array *write_bytebool(column rows, unsigned depth) {
    uint8_t *bytes = garbage_bytes(rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        if (!is_null(rows.cells[i]))
            bytes[i] = int_of(rows.cells[i]) ? (uint8_t)(1 + draw(255)) : 0;
    }
    test_node node = node_for("vortex.bytebool", rows);
    add_buffer(&node, bytes, rows.length);
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

static test_node numbers_node(const char *id, column rows, size_t width, unsigned depth) {
    uint8_t *bytes = garbage_bytes(rows.length * width);
    for (size_t i = 0; i < rows.length; i++) {
        const datum *number = rows.cells[i].value;
        if (number != NULL && number->tag == TAG_FLOAT)
            memcpy(bytes + i * width, &number->bits, width);
        else if (number != NULL && width <= 8)
            memcpy(bytes + i * width, &(int64_t){big_low(number->integer)}, width);
        else if (number != NULL)
            big_store(bytes + i * width, width, number->integer);
    }
    test_node node = node_for(id, rows);
    add_buffer(&node, bytes, rows.length * width);
    add_validity(&node, rows, depth);
    return node;
}

static eddy_array *write_primitive(column rows, unsigned depth) {
    test_node node = numbers_node("vortex.primitive", rows, byte_width(rows.dtype), depth);
    return finish_node(&node);
}

static eddy_array *write_decimal(column rows, unsigned depth) {
    size_t log2 = one_in(2) ? 0 : draw(6);
    if (decimal_width > 0)
        log2 = (size_t)__builtin_ctzll(decimal_width);
    for (size_t i = 0; i < rows.length; i++) {
        while (!is_null(rows.cells[i]) && big_width(rows.cells[i].value->integer) >= 8U << log2)
            log2++;
    }
    test_node node = numbers_node("vortex.decimal", rows, (size_t)1 << log2, depth);
    test_put_varint(&node.metadata, 1, log2);
    return finish_node(&node);
}

static size_t total_size(column rows) {
    size_t size = 0;
    for (size_t i = 0; i < rows.length; i++)
        size += is_null(rows.cells[i]) ? 0 : rows.cells[i].value->bytes.size;
    return size;
}

static test_node varbin_node(column rows, unsigned depth) {
    uint8_t *bytes = garbage_bytes(total_size(rows) + 2 * rows.length + 4);
    column offsets = new_integers(rows.length + 1);
    size_t used = draw(2) * 3;
    for (size_t i = 0; i < rows.length; i++) {
        offsets.cells[i] = int_cell((int64_t)used);
        const datum *text = rows.cells[i].value;
        if (text != NULL)
            memcpy(bytes + used, text->bytes.data, text->bytes.size);
        used += text != NULL ? text->bytes.size : draw(3);
    }
    offsets.cells[rows.length] = int_cell((int64_t)used);
    test_node node = node_for("vortex.varbin", rows);
    add_buffer(&node, bytes, used + draw(2));
    add_integers(&node, 1, offsets, 0, depth);
    add_validity(&node, rows, depth);
    return node;
}

static eddy_array *write_varbin(column rows, unsigned depth) {
    test_node node = varbin_node(rows, depth);
    return finish_node(&node);
}

static eddy_array *write_varbinview(column rows, unsigned depth) {
    size_t room = total_size(rows);
    uint8_t *heaps[2] = {NEW(uint8_t, room), NEW(uint8_t, room)};
    uint32_t used[2] = {0};
    size_t heap_count = one_in(2) ? 1 : 2;
    uint8_t *views = garbage_bytes(16 * rows.length);
    for (size_t i = 0; i < rows.length; i++) {
        if (is_null(rows.cells[i]))
            continue;
        eddy_bytes text = rows.cells[i].value->bytes;
        uint32_t view[4] = {(uint32_t)text.size};
        memcpy(view + 1, text.data, text.size <= 12 ? text.size : 4);
        if (text.size > 12) {
            view[2] = (uint32_t)draw(heap_count);
            view[3] = used[view[2]];
            memcpy(heaps[view[2]] + view[3], text.data, text.size);
            used[view[2]] += view[0];
        }
        memcpy(views + 16 * i, view, sizeof view);
    }
    test_node node = node_for("vortex.varbinview", rows);
    for (size_t i = 0; i < heap_count; i++)
        add_buffer(&node, heaps[i], used[i]);
    add_buffer(&node, views, 16 * rows.length);
    add_validity(&node, rows, depth);
    return finish_node(&node);
}

static bool has_one_buffer(type dtype) {
    return is_primitive(dtype) || is_string(dtype);
}

static eddy_array *write_zstd_buffers(column rows, unsigned depth) {
    test_node inner = is_string(rows.dtype)
                          ? varbin_node(rows, depth)
                          : numbers_node("vortex.primitive", rows, byte_width(rows.dtype), depth);
    eddy_bytes bytes = inner.buffers[0];
    size_t room = ZSTD_compressBound(bytes.size);
    uint8_t *frame = NEW(uint8_t, room);
    test_node node = inner;
    node.id = "vortex.zstd_buffers";
    node.buffers[0] = (eddy_bytes){frame, ZSTD_compress(frame, room, bytes.data, bytes.size, 1)};
    node.metadata = (test_message){0};
    test_put_bytes(&node.metadata, 1, inner.id, strlen(inner.id));
    test_put_bytes(&node.metadata, 2, inner.metadata.bytes, inner.metadata.size);
    // A packed list of one number is that number's field without its tag.
    test_message size = {0};
    test_put_varint(&size, 1, bytes.size);
    test_put_bytes(&node.metadata, 3, size.bytes + 1, size.size - 1);
    return finish_node(&node);
}

const recipe PLAIN_RECIPES[] = {
    {"vortex.null", is_null_type, write_null, 20, true, NULL},
    {"vortex.bool", is_bool, write_bool, 20, true, NULL},
    {"vortex.bytebool", is_bool, write_bytebool, 6, false, NULL},
    {"vortex.primitive", is_primitive, write_primitive, 10, true, NULL},
    {"vortex.decimal", is_decimal, write_decimal, 10, true, NULL},
    {"vortex.varbin", is_string, write_varbin, 10, true, NULL},
    {"vortex.varbinview", is_string, write_varbinview, 10, true, NULL},
    {"vortex.zstd_buffers", has_one_buffer, write_zstd_buffers, 1, false, NULL},
    {0},
};
