// What SQL text means: values of literals, result types, and the shape of comparisons.

#include "array/constant.h"
#include "sql_table.h"

typedef struct example {
    const char *text;
    const char *expected;
} example;

typedef void describe(eddy_printer *printer, const eddy_array *array);

static void check_examples(eddy_context *context, const example *examples, size_t count,
                           describe *print) {
    eddy_array *table = sql_table(context);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        char actual[sizeof test_error.message];
        eddy_printer printer = eddy_printer_into(actual, sizeof actual);
        eddy_array *array = NULL;
        if (sql_apply(&array, table, examples[i].text) == EDDY_OK)
            print(&printer, array);
        else
            eddy_print(&printer, "%s", test_error.message);
        if (strcmp(actual, examples[i].expected) != 0) {
            print_error("%s gives %s, not %s\n", examples[i].text, actual, examples[i].expected);
            wrong++;
        }
        eddy_array_release(array);
    }
    eddy_array_release(table);
    assert_int_equal(wrong, 0);
}

static void print_value(eddy_printer *printer, const eddy_array *array) {
    char text[200] = "not a constant";
    if (eddy_array_as_constant(array) != NULL)
        eddy_scalar_format(text, sizeof text, array->scalar);
    eddy_print(printer, "%s", text);
}

static void print_type(eddy_printer *printer, const eddy_array *array) {
    eddy_print(printer, "%s",
               eddy_dtype_describe(eddy_dtype_with_nullable(array->dtype, false)).text);
}

// The options and the constant of a test on a bare column.
static void print_test(eddy_printer *printer, const eddy_array *array) {
    if (array->child_count == 0 || array->children[0]->encoding != &sql_column_encoding) {
        eddy_print(printer, "not on the column");
        return;
    }
    eddy_print(printer, "x");
    eddy_array_function(array)->describe(printer, array);
    if (array->child_count == 2) {
        eddy_print(printer, " ");
        print_value(printer, array->children[1]);
    }
}

static void operators_on_literals_fold(void **state) {
    static const example EXAMPLES[] = {
        {"1 + 2 * 3", "7"},
        {"(1 + 2) * 3", "9"},
        {"10 - 4 - 3", "3"},
        {"-7 / 2", "-3"},
        {"2 - -+-2", "0"},
        {"1_000 -- a comment\n + /* another /* nested */ */ 1", "1001"},
        {"-9223372036854775808", "-9223372036854775808"},
        {"18446744073709551615 / -2", "-9223372036854775807"},
        {"123456789012345678901234567890 + 1", "123456789012345678901234567891"},
        {"0.1 + .25", "0.35"},
        {"1.5 / 2", "0.75"},
        {"25e-1", "2.5"},
        {"-Infinity < NaN", "true"},
        {"NOT 1 = 2 AND FALSE OR TRUE", "true"},
        {"TRUE OR TRUE AND FALSE", "true"},
        {"1 = 1 IS NULL", "false"},
        {"TRUE = NOT FALSE", "true"},
        {"2 BETWEEN 1 AND 1 + 1 AND 3 NOT BETWEEN 4 AND 5", "true"},
        {"2 IN (1, NULL)", "null"},
        {"2 NOT IN (1, 3,)", "true"},
        {"2 IN ()", "false"},
        {"NULL IS NOT DISTINCT FROM NULL", "true"},
        {"1 IS DISTINCT FROM NULL", "true"},
        {"NULL IS NOT TRUE", "true"},
        {"NULL IS FALSE", "false"},
        {"'it''s' LIKE 'it_s'", "true"},
        {"X'41ff' = BLOB 'A\\xFF'", "true"},
        {"CASE 2 WHEN 1 THEN 10 WHEN 2 THEN 20 ELSE 30 END", "20"},
        {"CASE WHEN FALSE THEN 1 END", "null"},
        {"CASE WHEN FALSE THEN 1 / 0 ELSE 2 END::TINYINT", "not a constant"},
        {"CAST(2.5 AS INTEGER) + '4'::BIGINT", "7"},
        {"DATE '2024-01-15' < TIMESTAMP '2024-01-15 00:00:00.000000001'", "true"},
        {"TIMESTAMPTZ '2024-01-15 12:00+02' = TIMESTAMP '2024-01-15 10:00'", "true"},
        {"TIMESTAMP WITH TIME ZONE '2024-01-15 12:00Z' > '2024-01-15'", "true"},
    };
    check_examples(*state, EXAMPLES, EDDY_COUNT_OF(EXAMPLES), print_value);
}

static void comparisons_stay_on_the_column(void **state) {
    static const example EXAMPLES[] = {
        {"i8 = 5", "x = 5"},
        {"5 < i8", "x > 5"},
        {"i8 >= -128", "x >= -128"},
        {"i32 < 2 * 12", "x < 24"},
        {"i32 = '7'", "x = 7"},
        {"i32 = 7.00", "x = 7"},
        {"i32 < 2.5", "x <= 2"},
        {"i32 >= -2.5", "x > -3"},
        {"i32 <= -25e-1", "x <= -3"},
        {"i32 = 2.5", "x < -2147483648"},
        {"i32 < NaN", "x <= 2147483647"},
        {"u8 < 300", "x <= 255"},
        {"u8 <> 300", "x >= 0"},
        {"u8 > -1", "x >= 0"},
        {"u8 <= -1", "x < 0"},
        {"i64 < 9007199254740992e0", "x < 9007199254740992"},
        {"u64 = 18446744073709551615", "x = 18446744073709551615"},
        {"price < 24", "x < 24.00"},
        {"price > 0.055", "x > 0.05"},
        {"price = 5e-2", "x = 0.05"},
        {"price > -1e-300", "x > -0.01"},
        {"price < 1e300", "x <= 9999999999999.99"},
        {"f32 = 0.1", "x = 0.1"},
        {"f32 = 0.5::DOUBLE", "x = 0.5"},
        {"f32 = 0.1::DOUBLE", "not on the column"},
        {"f32 = 1e300", "not on the column"},
        {"flag = 1", "x = true"},
        {"day >= '1994-01-01'", "x >= 1994-01-01"},
        {"day < TIMESTAMP '1969-12-31 12:00'", "x <= 1969-12-31"},
        {"seconds >= DATE '2024-01-15'", "x >= 2024-01-15 00:00:00"},
        {"seconds >= '2024-01-15 12:00:00.5'", "x > 2024-01-15 12:00:00"},
        {"nanos < '9999-12-31'", "x <= 2262-04-11 23:47:16.854775807"},
        {"u8 IN (1, 2.0, 2.5, 300, -1)", "x items=2"},
    };
    check_examples(*state, EXAMPLES, EDDY_COUNT_OF(EXAMPLES), print_test);
}

static void operands_get_common_types(void **state) {
    static const example EXAMPLES[] = {
        {"i8 + 1", "i8"},
        {"i8 + -128", "i8"},
        {"i8 + 200", "i32"},
        {"i8 + (1 + 1)", "i32"},
        {"i8 + NULL", "i8"},
        {"u8 + -1", "i32"},
        {"u8 + i8", "i16"},
        {"i32 / i64", "i64"},
        {"u64 + i8", "decimal(21,0)"},
        {"i32 * 1.5", "decimal(12,1)"},
        {"i32 / 2.0", "f64"},
        {"1 - price", "decimal(16,2)"},
        {"price / 2", "f64"},
        {"f32 * 1.5", "f32"},
        {"f32 * i32", "f64"},
        {"CASE WHEN flag THEN 1 ELSE i8 END", "i8"},
        {"CASE WHEN flag THEN i8 ELSE 1.5 END", "decimal(4,1)"},
        {"CASE WHEN flag THEN '2024-01-15' WHEN NOT flag THEN day ELSE seconds END",
         "timestamp(s)"},
        {"i8::DOUBLE PRECISION", "f64"},
        {"i8::NUMERIC", "decimal(18,3)"},
        {"day::TIMESTAMP(9)", "timestamp(ns)"},
    };
    check_examples(*state, EXAMPLES, EDDY_COUNT_OF(EXAMPLES), print_type);
}

static void names_find_columns_and_fields(void **state) {
    static const example EXAMPLES[] = {
        {"NAME", "utf8"},
        {"\"Name\"", "utf8"},
        {"Twin", "i32"},
        {"TWIN", "utf8"},
        {"size.height", "i16"},
        {"(size).\"HEIGHT\"", "i16"},
        {"sepal.length", "f64"},
        {"\"sepal.length\"", "f64"},
        {"struct_extract(size, 'height')", "i16"},
    };
    check_examples(*state, EXAMPLES, EDDY_COUNT_OF(EXAMPLES), print_type);
}

static void built_literals_act_like_written_ones(void **state) {
    eddy_array *column = sql_column(*state, eddy_dtype_primitive(EDDY_I8, true));
    eddy_scalar *value = NULL;
    eddy_expr *sides[2] = {0};
    assert_ok(
        eddy_scalar_int(&value, *state, eddy_dtype_primitive(EDDY_I64, false), 200, &test_error));
    assert_ok(eddy_expr_literal(&sides[0], value, &test_error));
    assert_ok(eddy_expr_array(&sides[1], column, &test_error));

    static const example EXAMPLES[] = {{">", "x <= 127"}, {"+", "i32"}};
    for (size_t i = 0; i < EDDY_COUNT_OF(EXAMPLES); i++) {
        eddy_expr *call = NULL;
        eddy_array *result = NULL;
        assert_ok(eddy_expr_call(&call, EXAMPLES[i].text, sides, 2, &test_error));
        assert_ok(eddy_expr_apply(&result, call, NULL, &test_error));
        char actual[100];
        eddy_printer printer = eddy_printer_into(actual, sizeof actual);
        (i == 0 ? print_test : print_type)(&printer, result);
        assert_string_equal(actual, EXAMPLES[i].expected);
        assert_int_equal(result->length, SQL_TABLE_ROWS);
        eddy_array_release(result);
        eddy_expr_release(call);
    }
    eddy_expr_release(sides[0]);
    eddy_expr_release(sides[1]);
    eddy_scalar_release(value);
    eddy_array_release(column);
}

static void select_items_get_names(void **state) {
    static const char *const NAMES[] = {"name", "i8  + 1", "a", "b c", "size.height", "flag"};
    eddy_array *table = sql_table(*state);
    eddy_columns columns = sql_columns(table);
    eddy_arena arena = {.context = *state};
    eddy_select_list list;
    assert_ok(sql_bind_select(&list, &arena, "NAME, i8  + 1, u8 AS a, 1 \"b c\", size.height, *",
                              &columns, &test_error));
    assert_int_equal(list.count, 5 + table->child_count);
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES); i++) {
        assert_true(eddy_bytes_are(list.items[i].name, NAMES[i]));
        assert_null(list.items[i].aggregate);
    }

    assert_ok(
        sql_bind_select(&list, &arena, "count(*), avg(price) average", &columns, &test_error));
    assert_true(eddy_bytes_are(list.items[0].name, "count(*)"));
    assert_string_equal(list.items[0].aggregate->id, "count");
    assert_int_equal(list.items[1].dtype->lane, EDDY_LANE_F64);
    eddy_arena_reset(&arena);
    eddy_array_release(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(operators_on_literals_fold),
        context_test(comparisons_stay_on_the_column),
        context_test(operands_get_common_types),
        context_test(names_find_columns_and_fields),
        context_test(built_literals_act_like_written_ones),
        context_test(select_items_get_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
