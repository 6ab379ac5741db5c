// The nested encodings as files store them, and nested scalars.
#include "array/constant.h"
#include "encodings/finish.h"
#include "support/fake_node.h"

#define INTEGERS(context, ptype, ...)                                                              \
    test_integers(context, ptype, false, (uint64_t[]){__VA_ARGS__},                                \
                  sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), NULL)

// 0, 1, 2 and so on.
static eddy_array *counting(eddy_context *context, size_t count) {
    int32_t values[300];
    for (size_t i = 0; i < count; i++)
        values[i] = (int32_t)i;
    return test_primitive(context, EDDY_I32, false, values, count, NULL);
}

// A list, or with `sizes` a list view. Takes over the arrays.
static eddy_array *lists(eddy_array *elements, eddy_array *offsets, eddy_array *sizes,
                         eddy_array *validity) {
    eddy_context *context = elements->context;
    test_node node = {
        .id = sizes != NULL ? "vortex.listview" : "vortex.list",
        .length = offsets->length - (sizes == NULL),
        .children = {elements, offsets, sizes != NULL ? sizes : validity, sizes ? validity : NULL},
    };
    assert_ok(eddy_dtype_list(&node.dtype, context, elements->dtype, true, &test_error));
    test_put_varint(&node.metadata, 1, elements->length);
    test_put_varint(&node.metadata, 2, offsets->dtype->lane);
    if (sizes != NULL)
        test_put_varint(&node.metadata, 3, sizes->dtype->lane);
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(node.dtype);
    return array;
}

// A nullable struct of one field. Takes over the arrays.
static eddy_array *structs(eddy_array *field, eddy_array *validity) {
    eddy_context *context = field->context;
    test_node node = {
        .id = "vortex.struct", .length = field->length, .children = {validity, field}};
    eddy_field only = {eddy_bytes_of("a"), field->dtype};
    assert_ok(eddy_dtype_struct(&node.dtype, context, &only, 1, true, &test_error));
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(node.dtype);
    return array;
}

// Replaces `*array` with its computed form.
static eddy_status compute(eddy_array **array) {
    eddy_array *lazy = *array;
    eddy_status status = eddy_array_compute(array, lazy, EDDY_STRINGS_DEFAULT, &test_error);
    eddy_array_release(lazy);
    return status;
}

static void assert_int32s(const eddy_array *plain, const int32_t *expected, size_t count) {
    assert_int_equal(plain->length, count);
    assert_null(plain->validity);
    assert_memory_equal(plain->buffers[0].data, expected, count * sizeof *expected);
}

static void the_end_of_a_list_view_may_pass_its_offset_type(void **state) {
    eddy_array *array = lists(counting(*state, 261), INTEGERS(*state, EDDY_U8, 0, 215),
                              INTEGERS(*state, EDDY_U8, 215, 46), NULL);
    eddy_array *expected = counting(*state, 261);
    assert_ok(compute(&array));
    assert_int32s(array->children[1], (int32_t[]){0, 215, 261}, 3);
    assert_int32s(array->children[0], (const int32_t *)expected->buffers[0].data, 261);
    eddy_array_release(expected);
    eddy_array_release(array);
}

static void damaged_ranges_fail(void **state) {
    eddy_array *arrays[] = {
        lists(counting(*state, 4), INTEGERS(*state, EDDY_U8, 0, 2, 5), NULL, NULL),
        lists(counting(*state, 4), INTEGERS(*state, EDDY_U8, 0, 3, 2), NULL, NULL),
        lists(counting(*state, 4), INTEGERS(*state, EDDY_I8, 0xff, 1), NULL, NULL),
        lists(counting(*state, 4), INTEGERS(*state, EDDY_U64, UINT64_MAX),
              INTEGERS(*state, EDDY_U8, 2), NULL),
        lists(counting(*state, 4), INTEGERS(*state, EDDY_U8, 2), INTEGERS(*state, EDDY_I8, 0xff),
              NULL),
        lists(counting(*state, 4), INTEGERS(*state, EDDY_U8, 2), INTEGERS(*state, EDDY_U8, 3),
              NULL),
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++) {
        eddy_scalar *row = NULL;
        assert_fails(eddy_array_get(&row, arrays[i], arrays[i]->length - 1, &test_error),
                     EDDY_ECORRUPT, "not within 4 elements");
        assert_fails(compute(&arrays[i]), EDDY_ECORRUPT, "not within 4 elements");
    }
}

static eddy_array *with_a_damaged_row(eddy_context *context, eddy_array *validity) {
    return lists(counting(context, 4), INTEGERS(context, EDDY_U8, 2, 200, 0),
                 INTEGERS(context, EDDY_U8, 2, 200, 1), validity);
}

static void garbage_in_null_and_unwanted_rows_is_not_followed(void **state) {
    eddy_array *keep = test_bools(*state, (bool[]){true, false, true}, 3);
    eddy_array *damaged = with_a_damaged_row(*state, NULL);
    eddy_array *arrays[] = {with_a_damaged_row(*state, eddy_array_retain(keep)), NULL, NULL,
                            structs(eddy_array_retain(damaged), eddy_array_retain(keep))};
    assert_ok(eddy_array_filter(&arrays[1], damaged, keep, &test_error));
    assert_ok(eddy_array_field(&arrays[2], arrays[3], 0, &test_error));
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++) {
        assert_ok(compute(&arrays[i]));
        const eddy_array *list = i == 3 ? arrays[i]->children[0] : arrays[i];
        assert_int32s(list->children[0], (int32_t[]){2, 3, 0}, 3);
        eddy_array_release(arrays[i]);
    }
    eddy_array_release(damaged);
    eddy_array_release(keep);
}

static void a_child_cannot_fail_under_a_null_parent(void **state) {
    eddy_array *sixes = INTEGERS(*state, EDDY_I32, 6, 6, 6, 6);
    eddy_array *divisors = INTEGERS(*state, EDDY_I32, 0, 2, 0, 3);
    eddy_array *quotients = NULL;
    assert_ok(eddy_array_arithmetic(&quotients, sixes, EDDY_DIVIDE, divisors, &test_error));
    eddy_array *array =
        structs(quotients, test_bools(*state, (bool[]){false, true, false, true}, 4));
    assert_ok(compute(&array));
    assert_false(array->children[0]->dtype->is_nullable);
    assert_int32s(array->children[0], (int32_t[]){0, 3, 0, 2}, 4);
    eddy_array_release(array);
    eddy_array_release(divisors);
    eddy_array_release(sixes);
}

// So many rows are read a block at a time, with bitmaps for those kept and those wanted.
static void many_children_cannot_fail_in_null_or_dropped_rows(void **state) {
    enum {
        ROWS = 2500
    };
    static int32_t divisors[ROWS];
    static int32_t expected[ROWS];
    static bool valid[ROWS];
    static bool keep[ROWS];
    size_t kept = 0;
    for (size_t i = 0; i < ROWS; i++) {
        valid[i] = i % 5 != 0;
        keep[i] = i % 3 != 0;
        divisors[i] = valid[i] && keep[i] ? (int32_t)i : 0;
        if (keep[i])
            expected[kept++] = valid[i];
    }
    eddy_array *numbers = test_primitive(*state, EDDY_I32, false, divisors, ROWS, NULL);
    eddy_array *ones = NULL;
    assert_ok(eddy_array_arithmetic(&ones, numbers, EDDY_DIVIDE, numbers, &test_error));
    eddy_array *all = structs(ones, test_bools(*state, valid, ROWS));
    eddy_array *mask = test_bools(*state, keep, ROWS);
    eddy_array *array = NULL;
    assert_ok(eddy_array_filter(&array, all, mask, &test_error));
    assert_ok(compute(&array));
    assert_int32s(array->children[0], expected, kept);
    eddy_array_release(array);
    eddy_array_release(mask);
    eddy_array_release(all);
    eddy_array_release(numbers);
}

// A struct of one row, all of whose `count` fields hold `value`.
static eddy_array *wide_row(eddy_context *context, size_t count, bool value) {
    uint8_t letters[100];
    eddy_bytes names[100];
    eddy_array *fields[100];
    eddy_array *field = test_bools(context, &value, 1);
    for (size_t i = 0; i < count; i++) {
        letters[i] = (uint8_t)(i + 1);
        names[i] = (eddy_bytes){&letters[i], 1};
        fields[i] = field;
    }
    eddy_array *row = NULL;
    assert_ok(eddy_array_pack(&row, context, names, fields, count, 1, &test_error));
    eddy_array_release(field);
    return row;
}

static void memory_for_shuffled_chunks_does_not_grow_with_their_fields(void **state) {
    (void)state;
    enum {
        FIELDS = 100,
        CHUNKS = 256,
        ROWS = 48 * 1024
    };
    eddy_context *context = NULL;
    eddy_context_options options = {.struct_size = sizeof options, .memory_limit = 22 << 20};
    assert_ok(eddy_context_new(&context, &options, &test_error));
    eddy_array *chunks[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++)
        chunks[i] = wide_row(context, FIELDS, i % 2 == 1);
    static uint8_t rows[ROWS];
    test_random_bytes(rows, ROWS, &(uint64_t){1});
    eddy_array *indices = test_primitive(context, EDDY_U8, false, rows, ROWS, NULL);
    eddy_array *table = NULL;
    eddy_array *taken = NULL;
    assert_ok(eddy_array_concatenate(&table, chunks, CHUNKS, &test_error));
    assert_ok(eddy_array_take(&taken, table, indices, &test_error));
    assert_ok(compute(&taken));
    const uint8_t *bits = taken->children[FIELDS - 1]->buffers[0].data;
    for (size_t i = 0; i < ROWS; i++)
        assert_int_equal(bits[i / 8] >> (i % 8) & 1, rows[i] % 2);
    eddy_array_release(taken);
    eddy_array_release(table);
    eddy_array_release(indices);
    for (size_t i = 0; i < CHUNKS; i++)
        eddy_array_release(chunks[i]);
    eddy_context_release(context);
}

static void a_field_is_null_where_its_struct_is(void **state) {
    eddy_array *parents[2] = {
        structs(counting(*state, 3), test_bools(*state, (bool[]){true, true, false}, 3))};
    assert_ok(eddy_array_slice(&parents[1], parents[0], 1, 3, &test_error));
    for (size_t i = 0; i < 2; i++) {
        eddy_array *field = NULL;
        uint64_t nulls = 0;
        assert_fails(eddy_array_field(&field, parents[i], 1, &test_error), EDDY_EINDEX, "field 1");
        assert_ok(eddy_array_field(&field, parents[i], 0, &test_error));
        assert_string_equal(eddy_array_encoding(field), i ? "vortex.get_item" : "vortex.primitive");
        assert_ok(eddy_array_null_count(&nulls, field, &test_error));
        assert_int_equal(nulls, 1);
        eddy_array_release(field);
        eddy_array_release(parents[i]);
    }
}

static eddy_array *unions(eddy_context *context, uint64_t last_tag) {
    eddy_field fields[] = {{eddy_bytes_of("a"), eddy_dtype_primitive(EDDY_I32, false)},
                           {eddy_bytes_of("b"), eddy_dtype_primitive(EDDY_I32, false)}};
    eddy_array *tags = test_integers(context, EDDY_U8, true, (uint64_t[]){7, 99, last_tag}, 3,
                                     test_bools(context, (bool[]){true, false, true}, 3));
    test_node node = {
        .id = "vortex.union",
        .length = 3,
        .children = {tags, counting(context, 3), INTEGERS(context, EDDY_I32, 10, 11, 12)},
    };
    assert_ok(
        eddy_dtype_union(&node.dtype, context, fields, (uint8_t[]){7, 3}, 2, true, &test_error));
    eddy_array *array = test_array(context, &node);
    eddy_dtype_release(node.dtype);
    return array;
}

static void a_union_keeps_its_tags_and_nulls(void **state) {
    eddy_array *array = unions(*state, 3);
    eddy_scalar *row = NULL;
    assert_ok(eddy_array_get(&row, array, 2, &test_error));
    assert_int_equal(row->number.integer.limbs[0], 3);
    assert_int_equal(eddy_scalar_as_int(row->items[0]), 12);
    eddy_scalar_release(row);

    struct ArrowArray exported;
    assert_ok(eddy_array_to_arrow(&exported, NULL, array, EDDY_STRINGS_DEFAULT, &test_error));
    assert_memory_equal(exported.buffers[0], ((uint8_t[]){7, 7, 3}), 3);
    assert_int_equal(*(const uint8_t *)exported.children[0]->buffers[0] & 7, 5);
    exported.release(&exported);
    eddy_array_release(array);

    array = unions(*state, 4);
    assert_fails(compute(&array), EDDY_ECORRUPT, "tag 4");
}

static void arrow_is_not_given_rows_of_a_union_without_alternatives(void **state) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_union(&dtype, *state, NULL, NULL, 0, true, &test_error));
    eddy_array *nulls = NULL;
    assert_ok(eddy_constant_null(&nulls, *state, dtype, 2, &test_error));
    struct ArrowArray exported;
    assert_fails(eddy_array_to_arrow(&exported, NULL, nulls, EDDY_STRINGS_DEFAULT, &test_error),
                 EDDY_EUNSUPPORTED, "no alternatives");
    eddy_array_release(nulls);
    eddy_dtype_release(dtype);
}

// Takes over `value`.
static void assert_survives_as_constant(eddy_scalar *value) {
    eddy_array *constant = NULL;
    eddy_scalar *row = NULL;
    assert_ok(eddy_array_constant(&constant, value, 1500, &test_error));
    assert_ok(compute(&constant));
    assert_ok(eddy_plain_scalar_at(&row, constant, 1499, &test_error));
    assert_true(eddy_scalar_identical(row, value));
    eddy_scalar_release(row);
    eddy_scalar_release(value);
    eddy_array_release(constant);
}

static void nested_scalars_become_arrays_and_back(void **state) {
    eddy_array *valid = test_bools(*state, (bool[]){true, false, true}, 3);
    eddy_array *inner = structs(with_a_damaged_row(*state, NULL), valid);
    eddy_array *arrays[] = {lists(inner, INTEGERS(*state, EDDY_U8, 0, 3, 3, 3), NULL, NULL),
                            unions(*state, 3)};
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++) {
        for (uint64_t index = 0; index < 3; index++) {
            eddy_scalar *row = NULL;
            assert_ok(eddy_array_get(&row, arrays[i], index, &test_error));
            assert_survives_as_constant(row);
        }
        eddy_array_release(arrays[i]);
    }
}

// Takes over `item`.
static eddy_scalar *wrap(const eddy_dtype *dtype, eddy_scalar *item) {
    eddy_scalar *outer = NULL;
    assert_ok(eddy_scalar_nested(&outer, item->context, dtype, &item, 1, &test_error));
    eddy_scalar_release(item);
    return outer;
}

static void a_variant_scalar_is_written_in_parquets_encoding(void **state) {
    const eddy_dtype *variant = eddy_dtype_variant(false);
    eddy_scalar *value = NULL;
    assert_ok(
        eddy_scalar_int(&value, *state, eddy_dtype_primitive(EDDY_I8, false), 7, &test_error));
    // {"b": {"a": 7}}
    for (const char *name = "ab"; *name != '\0'; name++) {
        const eddy_dtype *object = NULL;
        eddy_field field = {{(const uint8_t *)name, 1}, variant};
        assert_ok(eddy_dtype_struct(&object, *state, &field, 1, false, &test_error));
        value = wrap(object, wrap(variant, value));
        eddy_dtype_release(object);
    }
    value = wrap(variant, value);
    eddy_array *plain = NULL;
    assert_ok(eddy_plain_from_scalar(&plain, value, &test_error));
    static const uint8_t NAMES[] = {1, 2, 0, 1, 2, 'a', 'b'};
    static const uint8_t VALUE[] = {2, 1, 1, 0, 7, 2, 1, 0, 0, 2, 3 << 2, 7};
    assert_memory_equal(plain->children[0]->buffers[0].data, NAMES, sizeof NAMES);
    assert_memory_equal(plain->children[1]->buffers[0].data, VALUE, sizeof VALUE);
    eddy_array_release(plain);
    assert_survives_as_constant(value);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(the_end_of_a_list_view_may_pass_its_offset_type),
        context_test(damaged_ranges_fail),
        context_test(garbage_in_null_and_unwanted_rows_is_not_followed),
        context_test(a_child_cannot_fail_under_a_null_parent),
        context_test(many_children_cannot_fail_in_null_or_dropped_rows),
        cmocka_unit_test(memory_for_shuffled_chunks_does_not_grow_with_their_fields),
        context_test(a_field_is_null_where_its_struct_is),
        context_test(a_union_keeps_its_tags_and_nulls),
        context_test(arrow_is_not_given_rows_of_a_union_without_alternatives),
        context_test(nested_scalars_become_arrays_and_back),
        context_test(a_variant_scalar_is_written_in_parquets_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
