// Numbers as text, against the C library's printf() and strtod().
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/harness.h"
#include "types/half.h"
#include "types/number_text.h"

static char text[EDDY_DECIMAL_TEXT_SIZE + 1];

static const char *ended(size_t length) {
    text[length] = '\0';
    return text;
}

static void integers_match_printf(void **state) {
    (void)state;
    uint64_t seed = 1;
    char expected[32];
    for (unsigned i = 0; i < 20000; i++) {
        uint64_t value = i < 40 ? EDDY_POWERS_OF_TEN[i / 2] - i % 2 : test_random(&seed) >> i % 64;
        snprintf(expected, sizeof expected, "%" PRIu64, value);
        assert_string_equal(ended(eddy_format_u64(text, value)), expected);
        snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
        assert_string_equal(ended(eddy_format_i64(text, (int64_t)value)), expected);
    }
    assert_string_equal(ended(eddy_format_i64(text, INT64_MIN)), "-9223372036854775808");
}

static void decimals_print_at_any_scale(void **state) {
    (void)state;
    assert_string_equal(ended(eddy_format_decimal64(text, -50, 3)), "-0.050");
    assert_string_equal(ended(eddy_format_decimal64(text, 12345, 2)), "123.45");
    assert_string_equal(ended(eddy_format_decimal64(text, 12, -2)), "1200");
    assert_string_equal(ended(eddy_format_decimal64(text, 0, -2)), "0");
    assert_string_equal(ended(eddy_format_decimal64(text, 0, 2)), "0.00");
    assert_string_equal(ended(eddy_format_decimal(text, eddy_i256_power_of_ten(20), 22)),
                        "0.0100000000000000000000");
    assert_string_equal(
        ended(eddy_format_decimal(text, EDDY_I256_MIN, 1)),
        "-5789604461865809771178549250434395392663499233282028201972879200395656481996.8");
    assert_int_equal(eddy_format_decimal(text, EDDY_I256_MIN, -128), 1 + 77 + 128);
}

static void check_decimal(const char *input, const char *printed, int precision, int scale) {
    eddy_decimal_literal value;
    assert_true(eddy_parse_decimal(&value, eddy_bytes_of(input)));
    assert_int_equal(value.precision, precision);
    assert_int_equal(value.scale, scale);
    assert_string_equal(ended(eddy_format_decimal(text, value.unscaled, value.scale)), printed);
}

static void decimals_parse(void **state) {
    (void)state;
    check_decimal("0", "0", 1, 0);
    check_decimal("0e500", "0", 1, 0);
    check_decimal("-0.050", "-0.050", 3, 3);
    check_decimal("+007.", "7", 1, 0);
    check_decimal(".5", "0.5", 1, 1);
    check_decimal("1.5e3", "1500", 4, 0);
    check_decimal("15E-3", "0.015", 3, 3);
    const char *longest =
        "-12345678901234567890123456789012345678.90123456789012345678901234567890123456";
    check_decimal(longest, longest, 76, 38);
    const char *refused[] = {
        "", ".", "-", "1e", "1.2.3", " 1", "1 ", "1e76", "1e-77", "nan", "1e99999999999999999999"};
    eddy_decimal_literal value;
    for (size_t i = 0; i < EDDY_COUNT_OF(refused); i++)
        assert_false(eddy_parse_decimal(&value, eddy_bytes_of(refused[i])));
}

static void floats_are_laid_out_as_in_python(void **state) {
    (void)state;
    const struct {
        double value;
        const char *text;
    } cases[] = {
        {1, "1.0"},           {-0.0, "-0.0"},
        {0.1, "0.1"},         {1e-4, "0.0001"},
        {9.9e-5, "9.9e-05"},  {1e15, "1000000000000000.0"},
        {1.5e16, "1.5e+16"},  {1e16, "1e+16"},
        {1e23, "1e+23"},      {5e-324, "5e-324"},
        {123.456, "123.456"}, {1.7976931348623157e308, "1.7976931348623157e+308"},
        {NAN, "nan"},         {-INFINITY, "-inf"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(cases); i++)
        assert_string_equal(ended(eddy_format_f64(text, cases[i].value)), cases[i].text);
    assert_string_equal(ended(eddy_format_f32(text, 0.1f)), "0.1");
    assert_string_equal(ended(eddy_format_f16(text, 0x7bff)), "65500.0");
}

static double read_back(const char *digits, eddy_lane lane) {
    if (lane == EDDY_LANE_F16)
        return eddy_half_to_float(eddy_half_from_double(strtod(digits, NULL)));
    return lane == EDDY_LANE_F32 ? strtof(digits, NULL) : strtod(digits, NULL);
}

static int significant_digits(const char *number) {
    int seen = 0;
    int count = 0;
    for (const char *at = number + strcspn(number, "123456789"); *at != '\0' && *at != 'e'; at++) {
        seen += *at != '.';
        count = *at > '0' ? seen : count;
    }
    return count;
}

// It reads back, no shorter text does, and it is the nearest of its length that does.
static void check_shortest(const char *printed, double value, eddy_lane lane) {
    if (!isfinite(value) || value == 0)
        return;
    assert_true(read_back(printed, lane) == value);
    int count = significant_digits(printed);
    char other[40];
    snprintf(other, sizeof other, "%.*e", count - 1, value);
    if (read_back(other, lane) == value && strtold(other, NULL) != strtold(printed, NULL))
        fail_msg("%s is nearer than %s", other, printed);
    snprintf(other, sizeof other, "%.*e", EDDY_MAX(count - 2, 0), value);
    if (count > 1 && read_back(other, lane) == value)
        fail_msg("%s is shorter than %s", other, printed);
}

static void floats_print_in_their_shortest_form(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x8000; bits++)
        check_shortest(ended(eddy_format_f16(text, bits)), eddy_half_to_float(bits), EDDY_LANE_F16);
    for (int exponent = -1074; exponent < 1024; exponent++) {
        double power = ldexp(1, exponent);
        check_shortest(ended(eddy_format_f64(text, power)), power, EDDY_LANE_F64);
        check_shortest(ended(eddy_format_f32(text, (float)power)), (float)power, EDDY_LANE_F32);
    }
    uint64_t seed = 2;
    for (int i = 0; i < 20000; i++) {
        double values[3] = {0, ldexp((double)test_random(&seed), i % 130 - 115), i / 100.0};
        float narrow;
        test_random_bytes(&values[0], sizeof values[0], &seed);
        test_random_bytes(&narrow, sizeof narrow, &seed);
        for (size_t j = 0; j < 3; j++)
            check_shortest(ended(eddy_format_f64(text, values[j])), values[j], EDDY_LANE_F64);
        check_shortest(ended(eddy_format_f32(text, narrow)), narrow, EDDY_LANE_F32);
    }
}

static void check_double(const char *input) {
    double value;
    double expected = strtod(input, NULL);
    assert_true(eddy_parse_f64(&value, eddy_bytes_of(input)));
    if (eddy_load_u64(&value) != eddy_load_u64(&expected))
        fail_msg("%s gave %a, not %a", input, value, expected);
}

static void doubles_parse_as_strtod_does(void **state) {
    (void)state;
    const char *cases[] = {"0",
                           "-0.0",
                           "0e999",
                           "9007199254740993",
                           "9007199254740992.5",
                           "4503599627370497.5",
                           "1e999",
                           "-1e-999",
                           "2.4703282292062328e-324",
                           "-Infinity",
                           "inf",
                           "NaN"};
    for (size_t i = 0; i < EDDY_COUNT_OF(cases); i++)
        check_double(cases[i]);
    char input[1100];
    uint64_t seed = 3;
    for (int i = 0; i < 100000; i++) {
        snprintf(input, sizeof input, "%" PRIu64 ".%de%d", test_random(&seed) >> i % 64, i % 7,
                 i % 71 - 35);
        check_double(input);
    }
    // A tie that only the thousandth digit breaks.
    snprintf(input, sizeof input, "9007199254740993.%01000d", 1);
    check_double(input);
    double value;
    assert_false(eddy_parse_f64(&value, eddy_bytes_of("0x10")));
    assert_false(eddy_parse_f64(&value, eddy_bytes_of("1,5")));
}

static void halves_round_to_nearest_even(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x7c00; bits++) {
        double value =
            bits < 0x400 ? ldexp(bits, -24) : ldexp(1024 + bits % 1024, bits / 1024 - 25);
        assert_true(eddy_half_to_float(bits) == value);
        assert_int_equal(eddy_half_from_double(-value), bits | 0x8000);
        double tie = bits < 0x7bff ? (value + eddy_half_to_float(bits + 1)) / 2 : 65520;
        assert_int_equal(eddy_half_from_double(tie), bits + bits % 2);
        assert_int_equal(eddy_half_from_double(nextafter(tie, 0)), bits);
        assert_int_equal(eddy_half_from_double(nextafter(tie, INFINITY)), bits + 1);
    }
    assert_true(isnan(eddy_half_to_float(eddy_half_from_double(NAN))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(decimals_print_at_any_scale),
        cmocka_unit_test(decimals_parse),
        cmocka_unit_test(floats_are_laid_out_as_in_python),
        cmocka_unit_test(floats_print_in_their_shortest_form),
        cmocka_unit_test(doubles_parse_as_strtod_does),
        cmocka_unit_test(halves_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
