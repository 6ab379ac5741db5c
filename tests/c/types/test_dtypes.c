// Dtypes and scalars through their constructors.
#include "base/utf8.h"
#include "support/harness.h"
#include "types/scalar.h"

static void dtypes_describe_and_compare(void **state) {
    const eddy_dtype *price;
    const eddy_dtype *when;
    const eddy_dtype *map;
    const eddy_dtype *rows[2];
    assert_ok(eddy_dtype_decimal(&price, *state, 15, 2, true, &test_error));
    assert_ok(eddy_dtype_temporal(&when, *state, EDDY_TEMPORAL_TIMESTAMP, EDDY_NANOSECONDS, "UTC",
                                  false, &test_error));
    assert_ok(
        eddy_dtype_map(&map, *state, eddy_dtype_utf8(false), price, false, true, &test_error));
    assert_int_equal(when->metadata.size, 6);
    assert_memory_equal(when->metadata.data, "\x00\x03\x00UTC", 6);
    assert_ptr_equal(when->twin->storage, eddy_dtype_primitive(EDDY_I64, true));
    for (size_t i = 0; i < 2; i++) {
        eddy_field fields[] = {{eddy_bytes_of("m"), map},
                               {eddy_bytes_of("t"), eddy_dtype_with_nullable(when, i)}};
        assert_ok(eddy_dtype_struct(&rows[i], *state, fields, 2, false, &test_error));
    }
    eddy_dtype_release(price);
    eddy_dtype_release(when);
    eddy_dtype_release(map);
    assert_string_equal(eddy_dtype_describe(rows[0]).text,
                        "struct(m: map(utf8, decimal(15,2)?)?, t: timestamp(ns, UTC))");
    assert_true(eddy_dtype_same_type(rows[0], rows[0]->twin));
    assert_false(eddy_dtype_equal(rows[0], rows[0]->twin));
    assert_false(eddy_dtype_same_type(rows[0], rows[1]));
    assert_int_equal(eddy_dtype_find_field(rows[0], eddy_bytes_of("t")), 1);
    eddy_dtype_release(rows[0]);
    eddy_dtype_release(rows[1]->twin);
}

static void impossible_dtypes_are_refused(void **state) {
    const eddy_dtype *dtype;
    const eddy_dtype *text = eddy_dtype_utf8(true);
    assert_fails(eddy_dtype_decimal(&dtype, *state, 77, 0, false, &test_error), EDDY_EINVAL,
                 "precision");
    assert_fails(eddy_dtype_decimal(&dtype, *state, 5, 6, false, &test_error), EDDY_EINVAL,
                 "scale");
    assert_fails(eddy_dtype_map(&dtype, *state, text, text, false, false, &test_error), EDDY_EINVAL,
                 "keys");
    assert_fails(eddy_dtype_temporal(&dtype, *state, EDDY_TEMPORAL_TIME, EDDY_DAYS, NULL, false,
                                     &test_error),
                 EDDY_EINVAL, "unit");
    assert_fails(eddy_dtype_extension(&dtype, *state, eddy_bytes_of("vortex.date"), text,
                                      eddy_bytes_of("\x04"), &test_error),
                 EDDY_EINVAL, "stored as");
    const eddy_dtype *deep = text;
    for (int i = 0; i < EDDY_MAX_DTYPE_DEPTH; i++, deep = dtype) {
        assert_ok(eddy_dtype_list(&dtype, *state, deep, false, &test_error));
        eddy_dtype_release(deep);
    }
    assert_fails(eddy_dtype_list(&dtype, *state, deep, false, &test_error), EDDY_ELIMIT, "64");
    assert_non_null(strstr(eddy_dtype_describe(deep).text, "..."));
    eddy_dtype_release(deep);
}

static void scalars_check_their_values(void **state) {
    eddy_scalar *value;
    const eddy_dtype *byte = eddy_dtype_primitive(EDDY_U8, false);
    assert_fails(eddy_scalar_int(&value, *state, byte, 256, &test_error), EDDY_EOVERFLOW, "u8");
    assert_fails(eddy_scalar_int(&value, *state, byte, -1, &test_error), EDDY_EOVERFLOW, "u8");
    assert_fails(eddy_scalar_float(&value, *state, byte, 1, &test_error), EDDY_ETYPE, "u8");
    assert_fails(
        eddy_scalar_float(&value, *state, eddy_dtype_primitive(EDDY_F16, false), 1e5, &test_error),
        EDDY_EOVERFLOW, "f16");
    assert_fails(eddy_scalar_bytes(&value, *state, eddy_dtype_utf8(false), eddy_bytes_of("\xff"),
                                   &test_error),
                 EDDY_EINVAL, "UTF-8");
}

static void items_take_the_dtype_of_their_place(void **state) {
    const eddy_dtype *dtype;
    const eddy_dtype *text = eddy_dtype_utf8(false);
    eddy_scalar *items[2];
    eddy_scalar *list;
    assert_ok(eddy_scalar_bytes(&items[0], *state, text, eddy_bytes_of("it's"), &test_error));
    assert_ok(eddy_scalar_null(&items[1], *state, text, &test_error));
    assert_ok(eddy_dtype_list(&dtype, *state, text, false, &test_error));
    assert_fails(eddy_scalar_nested(&list, *state, dtype, items, 2, &test_error), EDDY_ETYPE,
                 "item 1");
    eddy_dtype_release(dtype);

    assert_ok(eddy_dtype_list(&dtype, *state, text->twin, false, &test_error));
    assert_ok(eddy_scalar_nested(&list, *state, dtype, items, 2, &test_error));
    assert_ptr_equal(list->items[0]->dtype, text->twin);
    assert_true(eddy_scalar_identical(list->items[0], items[0]));
    char printed[32];
    eddy_scalar_format(printed, sizeof printed, list);
    assert_string_equal(printed, "['it''s', null]");
    eddy_scalar_release(list);
    eddy_scalar_release(items[0]);
    eddy_scalar_release(items[1]);
    eddy_dtype_release(dtype);
}

static void utf8_follows_the_standard(void **state) {
    (void)state;
    const char *valid[] = {"\x7f",         "\xc2\x80",         "\xe0\xa0\x80",
                           "\xed\x9f\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"};
    const char *invalid[] = {"\x80",         "\xc1\xbf",         "\xe0\x9f\xbf",
                             "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"};
    for (size_t i = 0; i < EDDY_COUNT_OF(valid); i++) {
        for (size_t at = 0; at <= 76; at++) {
            uint8_t text[80];
            memset(text, 'a', sizeof text);
            memcpy(text + at, valid[i], strlen(valid[i]));
            assert_true(eddy_utf8_is_valid((eddy_bytes){text, sizeof text}));
            memset(text, 'a', sizeof text);
            memcpy(text + at, invalid[i], strlen(invalid[i]));
            assert_false(eddy_utf8_is_valid((eddy_bytes){text, sizeof text}));
        }
        assert_false(eddy_utf8_is_valid(eddy_bytes_of(invalid[i])));
    }
}

static void getters_give_back_what_a_dtype_was_made_from(void **state) {
    const eddy_dtype *days = eddy_dtype_primitive(EDDY_I32, true);
    const eddy_dtype *date = NULL;
    const eddy_dtype *birthday = NULL;
    assert_ok(
        eddy_dtype_temporal(&date, *state, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true, &test_error));
    assert_ok(eddy_dtype_extension(&birthday, *state, eddy_bytes_of("acme.birthday"), date,
                                   eddy_bytes_of(""), &test_error));
    assert_true(eddy_dtype_equal(eddy_dtype_extension_storage(birthday), date));
    assert_true(eddy_dtype_equal(eddy_dtype_extension_storage(date), days));
    assert_true(eddy_dtype_equal(eddy_dtype_storage(birthday), days));
    assert_null(eddy_dtype_extension_storage(days));
    assert_false(eddy_dtype_is_nullable(
        eddy_dtype_extension_storage(eddy_dtype_with_nullable(birthday, false))));

    eddy_field fields[] = {{eddy_bytes_of("a"), days}, {eddy_bytes_of("b"), date}};
    const eddy_dtype *either = NULL;
    assert_ok(
        eddy_dtype_union(&either, *state, fields, (const uint8_t[]){7, 3}, 2, false, &test_error));
    assert_int_equal(eddy_dtype_find_field(either, eddy_bytes_of("b")), 1);
    assert_int_equal(eddy_dtype_find_field(either, eddy_bytes_of("B")), SIZE_MAX);
    assert_int_equal(eddy_dtype_type_id(either, 1), 3);
    assert_int_equal(eddy_dtype_type_id(either, 2), 0);
    for (int is_sorted = 0; is_sorted < 2; is_sorted++) {
        const eddy_dtype *map = NULL;
        assert_ok(eddy_dtype_map(&map, *state, eddy_dtype_utf8(false), days, is_sorted, false,
                                 &test_error));
        assert_int_equal(eddy_dtype_keys_sorted(map), is_sorted);
        eddy_dtype_release(map);
    }
    eddy_dtype_release(either);
    eddy_dtype_release(birthday);
    eddy_dtype_release(date);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(dtypes_describe_and_compare),
        context_test(getters_give_back_what_a_dtype_was_made_from),
        context_test(impossible_dtypes_are_refused),
        context_test(scalars_check_their_values),
        context_test(items_take_the_dtype_of_their_place),
        cmocka_unit_test(utf8_follows_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
