// The protobuf writer and the FlatBuffers builder, and the dtypes and scalars written with them.
#include "support/harness.h"
#include "types/wire_forms.h"
#include "wire/flatbuffer.h"

#define assert_bytes(writer, ...)                                                                  \
    do {                                                                                           \
        const uint8_t expected[] = {__VA_ARGS__};                                                  \
        assert_int_equal((writer).size, sizeof expected);                                          \
        assert_memory_equal((writer).data, expected, sizeof expected);                             \
        (writer).size = 0;                                                                         \
    } while (0)

// The first and third are the examples in protobuf's own guide.
static void protobuf_fields_have_their_known_bytes(void **state) {
    eddy_arena arena = {.context = *state};
    eddy_proto_writer writer = {.arena = &arena};
    eddy_proto_put_uint(&writer, 1, 150);
    eddy_proto_put_uint(&writer, 2, 0);
    assert_bytes(writer, 0x08, 0x96, 0x01);
    eddy_proto_put_present(&writer, 2, 0);
    assert_bytes(writer, 0x10, 0x00);
    size_t begun = eddy_proto_begin(&writer, 3);
    eddy_proto_put_uint(&writer, 1, 150);
    eddy_proto_end(&writer, begun);
    assert_bytes(writer, 0x1a, 0x03, 0x08, 0x96, 0x01);

    begun = eddy_proto_begin(&writer, 1);
    for (int i = 0; i < 300; i++)
        eddy_proto_put_varint(&writer, 7);
    eddy_proto_end(&writer, begun);
    assert_int_equal(writer.size, 303);
    assert_memory_equal(writer.data, "\x0a\xac\x02\x07", 4);
    eddy_arena_reset(&arena);
}

static void scalars_have_their_known_bytes(void **state) {
    eddy_context *context = *state;
    eddy_arena arena = {.context = context};
    eddy_proto_writer writer = {.arena = &arena};
    eddy_scalar *values[4] = {0};
    assert_ok(eddy_scalar_null(&values[0], context, eddy_dtype_utf8(true), &test_error));
    assert_ok(eddy_scalar_int(&values[1], context, eddy_dtype_primitive(EDDY_I8, false), -2,
                              &test_error));
    assert_ok(
        eddy_scalar_int(&values[2], context, eddy_dtype_primitive(EDDY_U8, false), 0, &test_error));
    assert_ok(eddy_scalar_from_number(&values[3], context, eddy_dtype_primitive(EDDY_F16, false),
                                      (eddy_number){eddy_i256_of(5)}, &test_error));
    for (size_t i = 0; i < 4; i++)
        eddy_scalar_to_protobuf(&writer, values[i], 44);
    assert_bytes(writer, 0x08, 0x00, 0x18, 0x03, 0x20, 0x00, 0x50, 0x05);
    eddy_scalar_to_protobuf(&writer, values[3], 43);
    assert_bytes(writer, 0x20, 0x05);
    for (size_t i = 0; i < 4; i++)
        eddy_scalar_release(values[i]);
    eddy_arena_reset(&arena);
}

enum {
    TABLES = 300
};

static void check_table(eddy_table table, const eddy_flat_slot *slots, size_t text_size) {
    const uint8_t *start = table.buffer->bytes.data;
    assert_int_equal(table.position % 4, 0);
    const uint8_t *vtable = start + table.position - (int32_t)eddy_load_u32(start + table.position);
    assert_int_equal((vtable - start) % 2, 0);
    for (unsigned slot = 0; slot < 3; slot++) {
        assert_int_equal(eddy_table_has(table, slot), slots[slot].size > 0);
        if (slots[slot].size == 0)
            continue;
        assert_int_equal(eddy_table_uint(table, slot, slots[slot].size), slots[slot].value);
        size_t position = table.position + eddy_load_u16(vtable + 4 + 2 * (size_t)slot);
        assert_int_equal(position % slots[slot].size, 0);
    }
    eddy_bytes text = eddy_table_bytes(table, 3, 1);
    assert_int_equal(text.size, text_size);
    assert_memory_equal(text.data, "abcdefgh", text_size);
    assert_int_equal(text.data[text_size], 0);
    assert_int_equal((eddy_table_bytes(table, 4, 8).data - start) % 8, 0);
}

static void tables_of_every_shape_are_aligned(void **state) {
    eddy_flat_builder builder = {.context = *state};
    static eddy_flat_slot slots[TABLES][5];
    eddy_flat_ref refs[TABLES];
    uint64_t seed = 3;
    for (size_t i = 0; i < TABLES; i++) {
        for (size_t slot = 0; slot < 3; slot++) {
            size_t size = ((size_t)1 << test_random(&seed) % 5) / 2;
            uint64_t value = size > 0 ? test_random(&seed) >> (64 - 8 * size) : 0;
            slots[i][slot] = eddy_flat_present(value, size);
        }
        eddy_bytes text = {(const uint8_t *)"abcdefgh", i % 9};
        slots[i][3] = eddy_flat_child(eddy_flat_string(&builder, text));
        slots[i][4] = eddy_flat_child(eddy_flat_vector(&builder, &seed, 1, 8, 8));
        refs[i] = eddy_flat_table(&builder, slots[i], 5);
    }
    eddy_flat_slot all = eddy_flat_child(eddy_flat_children(&builder, refs, TABLES));
    eddy_flatbuffer buffer = {0};
    assert_ok(
        eddy_flat_finish(&buffer.bytes, &builder, eddy_flat_table(&builder, &all, 1), &test_error));
    eddy_table_list tables = eddy_table_children(eddy_flatbuffer_root(&buffer), 0);
    assert_int_equal(tables.count, TABLES);
    for (size_t i = 0; i < TABLES; i++)
        check_table(eddy_table_at(tables, i), slots[i], i % 9);
    assert_false(buffer.is_damaged);
    eddy_flat_release(&builder);
}

static void tables_of_one_shape_share_a_vtable(void **state) {
    eddy_flat_builder builder = {.context = *state};
    eddy_flat_slot slot = eddy_flat_uint(7, 4);
    for (size_t i = 0; i < TABLES; i++)
        eddy_flat_table(&builder, &slot, 1);
    assert_int_equal(builder.size, 8 * TABLES + 8);
    eddy_flat_release(&builder);
}

static void check_dtype(eddy_context *context, const eddy_dtype *dtype) {
    eddy_arena arena = {.context = context};
    eddy_proto_writer writer = {.arena = &arena};
    eddy_flat_builder builder = {.context = context};
    eddy_bytes bytes;
    const eddy_dtype *read[2] = {0};
    eddy_dtype_to_protobuf(&writer, dtype);
    assert_ok(eddy_proto_finish(&bytes, &writer, &test_error));
    assert_ok(eddy_dtype_from_protobuf(&read[0], context, bytes, &test_error));
    assert_ok(
        eddy_flat_finish(&bytes, &builder, eddy_dtype_to_flatbuffer(&builder, dtype), &test_error));
    assert_ok(eddy_dtype_from_flatbuffer(&read[1], context, bytes, &test_error));
    for (size_t i = 0; i < 2; i++) {
        assert_true(eddy_dtype_equal(read[i], dtype));
        eddy_dtype_release(read[i]);
    }
    eddy_flat_release(&builder);
    eddy_arena_reset(&arena);
}

static void dtypes_come_back_and_know_their_readers(void **state) {
    eddy_context *context = *state;
    const eddy_dtype *text = eddy_dtype_utf8(false);
    eddy_field fields[] = {
        {eddy_bytes_of("null"), eddy_dtype_null()},
        {eddy_bytes_of(""), eddy_dtype_primitive(EDDY_U8, false)},
        {eddy_bytes_of("decimal"), NULL},
        {eddy_bytes_of("list"), NULL},
        {eddy_bytes_of("date"), NULL},
        {eddy_bytes_of("pairs"), NULL},
        {eddy_bytes_of("map"), NULL},
        {eddy_bytes_of("variant"), eddy_dtype_variant(true)},
        {eddy_bytes_of("union"), NULL},
    };
    assert_ok(eddy_dtype_decimal(&fields[2].dtype, context, 50, -3, true, &test_error));
    assert_ok(
        eddy_dtype_list(&fields[3].dtype, context, eddy_dtype_binary(true), false, &test_error));
    assert_ok(eddy_dtype_extension(&fields[4].dtype, context, eddy_bytes_of("vortex.date"),
                                   eddy_dtype_primitive(EDDY_I32, true), eddy_bytes_of("\4"),
                                   &test_error));
    assert_ok(eddy_dtype_fixed_size_list(&fields[5].dtype, context, text, 2, true, &test_error));
    assert_ok(
        eddy_dtype_map(&fields[6].dtype, context, text, fields[3].dtype, true, true, &test_error));
    assert_ok(eddy_dtype_union(&fields[8].dtype, context, fields, (uint8_t[]){200, 0}, 2, true,
                               &test_error));

    static const struct {
        size_t count;
        unsigned reader;
        const char *refusal;
    } CASES[] = {
        {0, 36, NULL},
        {5, 36, NULL},
        {6, 53, "column \"pairs\""},
        {6, 54, NULL},
        {8, 84, "column \"map\""},
        {8, 85, NULL},
        {9, 95, "column \"union\""},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        const eddy_dtype *table = NULL;
        assert_ok(eddy_dtype_struct(&table, context, fields, CASES[i].count, false, &test_error));
        check_dtype(context, table);
        eddy_status status = eddy_dtype_check_storable(table, CASES[i].reader, &test_error);
        if (CASES[i].refusal == NULL)
            assert_ok(status);
        else
            assert_fails(status, EDDY_EUNSUPPORTED, CASES[i].refusal);
        eddy_dtype_release(table);
    }
    for (size_t i = 0; i < EDDY_COUNT_OF(fields); i++)
        eddy_dtype_release(fields[i].dtype);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(protobuf_fields_have_their_known_bytes),
        context_test(scalars_have_their_known_bytes),
        context_test(tables_of_every_shape_are_aligned),
        context_test(tables_of_one_shape_share_a_vtable),
        context_test(dtypes_come_back_and_know_their_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
