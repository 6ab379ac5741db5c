// Nested values as strings of bytes that order as they do, so that aggregates treat both alike.
//
// No key is the start of another of the same type, so keys can simply follow each other.
#include "encodings/finish/parts.h"
#include "functions/aggregates/families.h"
#include "functions/nested/order.h"

// What a key starts with. The end of a list is least, so a prefix sorts first, and then a null.
enum {
    END_OF_LIST,
    NULL_VALUE,
    VALUE
};

eddy_status eddy_require_order(eddy_aggregator *self, eddy_error *err) {
    self->needs_keys = true;
    if (eddy_dtype_has_order(self->input))
        return EDDY_OK;
    return eddy_refuse_input(self, "values that are stored in their order", err);
}

static void put_byte(eddy_proto_writer *writer, uint8_t byte) {
    if (writer->size < writer->capacity)
        writer->data[writer->size++] = byte;
    else
        eddy_proto_put_raw(writer, (eddy_bytes){&byte, 1});
}

// A zero byte is followed by a one, and two zeros end the string.
static void put_string(eddy_proto_writer *writer, eddy_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        put_byte(writer, text.data[i]);
        if (text.data[i] == 0)
            put_byte(writer, 1);
    }
    put_byte(writer, 0);
    put_byte(writer, 0);
}

// The most significant byte comes first, with the sign flipped.
static void put_number(eddy_proto_writer *writer, eddy_number number, eddy_lane lane) {
    if (eddy_lane_is_float(lane)) {
        double value = eddy_float_at(&number, lane, 0);
        number.integer.limbs[0] = eddy_double_key(eddy_double_canonical(eddy_load_u64(&value)));
        lane = EDDY_LANE_U64;
    }
    uint8_t *bytes = (uint8_t *)&number;
    size_t size = eddy_lane_size(lane);
    if (!eddy_lane_is_unsigned(lane))
        bytes[size - 1] ^= 0x80;
    while (size > 0)
        put_byte(writer, bytes[--size]);
}

// The depth of a dtype is bounded, and with it this recursion.
static void put_key(eddy_proto_writer *writer, const eddy_array *plain, uint64_t row) {
    const eddy_dtype *dtype = plain->dtype->storage;
    bool is_valid = dtype->kind != EDDY_KIND_NULL && eddy_plain_is_valid(plain, row);
    put_byte(writer, is_valid ? VALUE : NULL_VALUE);
    if (!is_valid)
        return;
    if (dtype->lane == EDDY_LANE_VIEW) {
        put_string(writer, eddy_plain_bytes(plain, row));
    } else if (dtype->lane != EDDY_LANE_SPAN) {
        put_number(writer, eddy_plain_number(plain, row), dtype->lane);
    } else if (dtype->element != NULL) {
        eddy_span elements = eddy_plain_elements(plain, row);
        for (size_t i = 0; i < elements.size; i++)
            put_key(writer, plain->children[0], elements.offset + i);
        put_byte(writer, END_OF_LIST);
    } else if (dtype->kind == EDDY_KIND_UNION && dtype->field_count > 0) {
        size_t alternative = eddy_plain_alternative(plain, row);
        put_byte(writer, (uint8_t)alternative);
        put_key(writer, plain->children[1 + alternative], row);
    } else {
        for (size_t i = 0; i < plain->child_count; i++)
            put_key(writer, plain->children[i], row);
    }
}

eddy_status eddy_keys_of(eddy_vector *out, const eddy_array *plain, eddy_arena *arena,
                         eddy_error *err) {
    eddy_view *views = eddy_arena_allocate(arena, plain->length * sizeof *views);
    eddy_heap_entry *heap = eddy_arena_zeroed(arena, 1, sizeof *heap);
    if (views == NULL || heap == NULL)
        return eddy_fail_memory(err);
    eddy_proto_writer writer = {.arena = arena};
    for (size_t row = 0; row < plain->length; row++) {
        size_t start = writer.size;
        put_key(&writer, plain, row);
        if (writer.has_failed)
            return eddy_fail_memory(err);
        if (writer.size > INT32_MAX)
            return eddy_fail(err, EDDY_ELIMIT,
                             "a block of nested values is larger than the limit of 2 GiB");
        eddy_bytes key = {writer.data + start, writer.size - start};
        views[row] = eddy_view_of(key, 0, (uint32_t)start);
    }
    heap->bytes = (eddy_buffer){writer.data, writer.size, NULL};
    *out = eddy_vector_flat(EDDY_LANE_VIEW, views, plain->length);
    out->heap = heap;
    out->heap_count = 1;
    return EDDY_OK;
}
