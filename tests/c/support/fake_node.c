#include "support/fake_node.h"

#include "encodings/registry.h"

static void put_number(test_message *message, uint64_t value) {
    assert_true(message->size + 10 <= sizeof message->bytes);
    for (; value >= 128; value >>= 7)
        message->bytes[message->size++] = (uint8_t)(value | 128);
    message->bytes[message->size++] = (uint8_t)value;
}

void test_put_varint(test_message *message, uint32_t field, uint64_t value) {
    put_number(message, (uint64_t)field << 3 | EDDY_PROTO_VARINT);
    put_number(message, value);
}

void test_put_bytes(test_message *message, uint32_t field, const void *bytes, size_t size) {
    put_number(message, (uint64_t)field << 3 | EDDY_PROTO_BYTES);
    put_number(message, size);
    assert_true(message->size + size <= sizeof message->bytes);
    eddy_copy(message->bytes + message->size, bytes, size);
    message->size += size;
}

test_message test_integer_scalar(uint64_t bits, bool is_signed) {
    test_message message = {0};
    if (is_signed)
        test_put_varint(&message, 3, (bits << 1) ^ (0 - (bits >> 63)));
    else
        test_put_varint(&message, 4, bits);
    return message;
}

static eddy_status give_child(eddy_array **out, eddy_node *node, size_t index,
                              const eddy_dtype *dtype, uint64_t length, eddy_error *err) {
    const test_node *parts = node->walker;
    eddy_array *child = parts->children[index];
    if (child->length != length || !eddy_dtype_equal(child->dtype, dtype))
        return eddy_fail_corrupt(err, "child %zu is not %llu rows of %s", index,
                                 (unsigned long long)length, eddy_dtype_describe(dtype).text);
    *out = eddy_array_retain(child);
    return EDDY_OK;
}

eddy_status test_parse(eddy_array **out, eddy_context *context, const test_node *parts) {
    const eddy_encoding *encoding = eddy_encoding_find(eddy_bytes_of(parts->id));
    assert_non_null(encoding);
    eddy_buffer buffers[TEST_MAX_PARTS] = {0};
    for (size_t i = 0; i < parts->buffer_count; i++)
        assert_ok(eddy_buffer_new_copy(&buffers[i], context, parts->buffers[i].data,
                                       parts->buffers[i].size, &test_error));
    eddy_arena arena = {.context = context};
    eddy_node node = {
        .context = context,
        .arena = &arena,
        .dtype = parts->dtype,
        .length = parts->length,
        .metadata = test_message_bytes(&parts->metadata),
        .buffers = buffers,
        .buffer_count = parts->buffer_count,
        .parse_child = give_child,
        .walker = (void *)parts,
    };
    while (node.child_count < TEST_MAX_PARTS && parts->children[node.child_count] != NULL)
        node.child_count++;

    *out = NULL;
    eddy_status status = encoding->deserialize(out, &node, &test_error);
    eddy_arena_reset(&arena);
    for (size_t i = 0; i < TEST_MAX_PARTS; i++) {
        eddy_buffer_release(&buffers[i]);
        eddy_array_release(parts->children[i]);
    }
    return status;
}

eddy_array *test_array(eddy_context *context, const test_node *node) {
    eddy_array *array = NULL;
    assert_ok(test_parse(&array, context, node));
    return array;
}

eddy_array *test_primitive(eddy_context *context, eddy_ptype ptype, bool nullable,
                           const void *values, uint64_t length, eddy_array *validity) {
    test_node node = {
        .id = "vortex.primitive",
        .dtype = eddy_dtype_primitive(ptype, nullable),
        .length = length,
        .buffers = {{values, length * eddy_lane_size((eddy_lane)ptype)}},
        .buffer_count = 1,
        .children = {validity},
    };
    return test_array(context, &node);
}

eddy_array *test_bools(eddy_context *context, const bool *values, uint64_t length) {
    size_t size = eddy_divide_up(length, 8);
    uint8_t *bits = test_calloc(size + 1, 1);
    for (size_t i = 0; i < length; i++)
        bits[i / 8] |= (uint8_t)(values[i] << (i % 8));
    test_node node = {
        .id = "vortex.bool",
        .dtype = eddy_dtype_bool(false),
        .length = length,
        .buffers = {{bits, size}},
        .buffer_count = 1,
    };
    eddy_array *array = test_array(context, &node);
    test_free(bits);
    return array;
}

eddy_array *test_integers(eddy_context *context, eddy_ptype ptype, bool nullable,
                          const uint64_t *values, uint64_t length, eddy_array *validity) {
    size_t size = eddy_lane_size((eddy_lane)ptype);
    uint8_t *narrow = test_malloc(length * size + 1);
    for (size_t i = 0; i < length; i++)
        memcpy(narrow + i * size, &values[i], size);
    eddy_array *array = test_primitive(context, ptype, nullable, narrow, length, validity);
    test_free(narrow);
    return array;
}
