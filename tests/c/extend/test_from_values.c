// Arrays from C values.
#include "as_user.h"

static const bool VALID[] = {true, false, true};
static const uint8_t VALID_BITS[] = {5};

static void each_c_type_gives_its_rows(void **state) {
    const int64_t numbers[] = {INT64_MIN, 2, 3};
    assert_rows(MADE(eddy_array_from_values, *state, eddy_dtype_primitive(EDDY_I64, true), numbers,
                     VALID, 3),
                3, VALID_BITS, numbers, NULL);

    // What lies under a null is never followed.
    const eddy_bytes words[] = {
        eddy_bytes_of("S\xc3\xa3o Paulo, the city"), {NULL, SIZE_MAX}, {NULL, 0}};
    const int32_t offsets[] = {0, 20, 20, 20};
    assert_rows(MADE(eddy_array_from_values, *state, eddy_dtype_utf8(true), words, VALID, 3), 3,
                VALID_BITS, offsets, "S\xc3\xa3o Paulo, the city");
    assert_rows(MADE(eddy_array_from_values, *state, eddy_dtype_utf8(false), NULL, NULL, 0), 0,
                NULL, offsets, "");

    static bool flags[ROWS];
    static uint8_t bits[ROWS / 8 + 1];
    for (size_t i = 0; i < ROWS; i++) {
        flags[i] = i % 3 == 1;
        set_bit(bits, i, flags[i]);
    }
    assert_rows(MADE(eddy_array_from_values, *state, eddy_dtype_bool(false), flags, NULL, ROWS),
                ROWS, NULL, bits, NULL);
    release_held();
}

static void assert_last_row(eddy_context *context, const eddy_dtype *dtype, const void *values,
                            const char *expected) {
    eddy_array *array = MADE(eddy_array_from_values, context, dtype, values, VALID, 3);
    eddy_scalar *last = NULL;
    char text[100];
    assert_ok(eddy_array_get(&last, array, 2, &test_error));
    eddy_scalar_format(text, sizeof text, last);
    assert_string_equal(text, expected);
    eddy_scalar_release(last);
    eddy_dtype_release(dtype);
    release_held();
}

static void decimals_and_extensions_keep_their_dtype(void **state) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, *state, 4, 2, true, &test_error));
    assert_last_row(*state, dtype, (const eddy_int128[]){9999, 10000, -9999}, "-99.99");
    assert_ok(eddy_dtype_decimal(&dtype, *state, 40, 0, true, &test_error));
    assert_last_row(*state, dtype, (const eddy_int256[]){{{0}}, {{0}}, {{0, 1}}},
                    "18446744073709551616");
    assert_ok(eddy_dtype_temporal(&dtype, *state, EDDY_TEMPORAL_DATE, EDDY_DAYS, NULL, true,
                                  &test_error));
    assert_last_row(*state, dtype, (const int32_t[]){0, 0, 31}, "1970-02-01");
}

static void assert_refused(eddy_context *context, const eddy_dtype *dtype, const void *values,
                           eddy_status status, const char *text) {
    assert_fails(eddy_array_from_values(&latest, context, dtype, values, VALID, 3, &test_error),
                 status, text);
    assert_null(latest);
}

static void values_that_the_dtype_cannot_hold_are_refused(void **state) {
    eddy_bytes words[] = {eddy_bytes_of("a"), eddy_bytes_of("b"), eddy_bytes_of("\xff")};
    assert_refused(*state, eddy_dtype_utf8(true), words, EDDY_EINVAL, "row 2 is not UTF-8");
    assert_refused(*state, eddy_dtype_binary(false), words, EDDY_EINVAL, "not nullable");
    assert_refused(*state, eddy_dtype_variant(true), words, EDDY_ETYPE, "no C type");
    words[2].size = INT32_MAX;
    assert_refused(*state, eddy_dtype_binary(true), words, EDDY_ELIMIT, "2 GiB");

    const eddy_dtype *price = NULL;
    assert_ok(eddy_dtype_decimal(&price, *state, 4, 2, true, &test_error));
    assert_refused(*state, price, (const eddy_int128[]){10000, 0, 0}, EDDY_EINVAL, "row 0");
    assert_refused(*state, price, (const eddy_int128[]){0, 0, -10000}, EDDY_EINVAL, "row 2");
    eddy_dtype_release(price);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(each_c_type_gives_its_rows),
        context_test(decimals_and_extensions_keep_their_dtype),
        context_test(values_that_the_dtype_cannot_hold_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
