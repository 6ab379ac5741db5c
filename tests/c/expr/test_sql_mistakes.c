// Each mistake is named, and pointed at.

#include <stdio.h>

#include "sql_table.h"

// "@" in the text marks where the caret belongs.
typedef struct mistake {
    const char *text;
    eddy_status status;
    const char *message;
} mistake;

typedef eddy_status attempt(eddy_array *table, const char *text);

static eddy_status as_filter(eddy_array *table, const char *text) {
    eddy_columns columns = sql_columns(table);
    eddy_expr *expr = NULL;
    eddy_array *array = NULL;
    eddy_status status = eddy_expr_parse(&expr, table->context, text, &test_error);
    if (status == EDDY_OK)
        status = eddy_bind_filter(&array, expr, &columns, &test_error);
    eddy_array_release(array);
    eddy_expr_release(expr);
    return status;
}

static eddy_status as_select(eddy_array *table, const char *text) {
    eddy_columns columns = sql_columns(table);
    eddy_arena arena = {.context = table->context};
    eddy_select_list list;
    eddy_status status = sql_bind_select(&list, &arena, text, &columns, &test_error);
    eddy_arena_reset(&arena);
    return status;
}

static void check_mistakes(eddy_context *context, const mistake *mistakes, size_t count,
                           attempt *run) {
    eddy_array *table = sql_table(context);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const char *marked = mistakes[i].text;
        int place = (int)(strchr(marked, '@') - marked);
        char text[100];
        char ending[300];
        (void)snprintf(text, sizeof text, "%.*s%s", place, marked, marked + place + 1);
        (void)snprintf(ending, sizeof ending, "\n  %s\n  %*s^", text, place, "");
        test_error.message[0] = '\0';
        eddy_status status = run(table, text);
        const char *shown = strchr(test_error.message, '\n');
        if (status != mistakes[i].status || shown == NULL || strcmp(shown, ending) != 0 ||
            strstr(test_error.message, mistakes[i].message) == NULL) {
            print_error("%s gives status %d: %s\n", marked, status, test_error.message);
            wrong++;
        }
    }
    eddy_array_release(table);
    assert_int_equal(wrong, 0);
}

static void mistakes_in_filters(void **state) {
    static const mistake MISTAKES[] = {
        {"@", EDDY_EINVAL, "expected a value, but the text ends"},
        {"i8 >@", EDDY_EINVAL, "expected a value"},
        {"(i8 > 1@", EDDY_EINVAL, "expected \")\""},
        {"i8 > 1@)", EDDY_EINVAL, "expected an operator, but found \")\""},
        {"name = @'abc", EDDY_EINVAL, "no closing '"},
        {"flag @/* open", EDDY_EINVAL, "never closed"},
        {"i8 = @12abc", EDDY_EINVAL, "not a number"},
        {"i8 = @1e999", EDDY_EINVAL, "too large"},
        {"1 < i8 @< 5", EDDY_EINVAL, "cannot be chained"},
        {"i8 BETWEEN 1 @OR 2", EDDY_EINVAL, "expected AND"},
        {"i8 IN (1 @2)", EDDY_EINVAL, "expected \",\" or \")\""},
        {"i8 @^ 2 = 0", EDDY_EINVAL, "^ is not supported"},
        {"name = 'a' @ESCAPE '!'", EDDY_EINVAL, "must follow the pattern"},
        {"name LIKE 'a' ESCAPE @'!!'", EDDY_EINVAL, "one character"},
        {"substring(name, @1.5) = ''", EDDY_ETYPE, "substring needs an integer"},
        {"lower(@i8) = ''", EDDY_ETYPE, "lower needs text, but this is i8"},
        {"name || @size = ''", EDDY_ETYPE, "|| needs text"},
        {"[1, 2@)", EDDY_EINVAL, "expected \",\" or \"]\""},
        {"{'a' @1}", EDDY_EINVAL, "expected \":\""},
        {"size[1@, 2]", EDDY_EINVAL, "expected \"]\""},
        {"position('a'@, name)", EDDY_EINVAL, "expected IN"},
        {"EXTRACT(year @day)", EDDY_EINVAL, "expected FROM"},
        {"INTERVAL 3 @DYAS", EDDY_EINVAL, "did you mean \"days\"?"},
        {"INTERVAL @'3 moons'", EDDY_EINVAL, "'3 moons' is not an interval"},
        {"INTERVAL @'999999999999 years'", EDDY_EINVAL, "too long"},
        {"i8::STRUCT(a DOUBLE @b INT)", EDDY_EINVAL, "expected \")\""},
        {"i8::MAP(INT@)", EDDY_EINVAL, "expected \",\""},
        {"i8 @FILTER (WHERE flag)", EDDY_EINVAL, "FILTER must follow"},
        {"@end > 1", EDDY_EINVAL, "needs double quotes"},
        {"CASE WHEN flag THEN flag@", EDDY_EINVAL, "expected WHEN, ELSE or END"},
        {"i8 @BETWEN 1 AND 2", EDDY_EINVAL, "did you mean \"BETWEEN\"?"},
        {"flag @adn flag", EDDY_EINVAL, "did you mean \"AND\"?"},
        {"i8 IS @NUL", EDDY_EINVAL, "did you mean \"NULL\"?"},
        {"day > @DAET '2024-01-15'", EDDY_EINVAL, "did you mean \"DATE\"?"},
        {"flag = @ture", EDDY_EINVAL, "did you mean \"TRUE\"?"},
        {"i8::@INTEGR > 1", EDDY_EINVAL, "did you mean \"INTEGER\"?"},
        {"i8::@DECIMAL(99, 2) > 1", EDDY_EINVAL, "precision"},
        {"@is_nul(i8)", EDDY_EINVAL, "did you mean \"is_null\"?"},
        {"@is_null(i8, u8)", EDDY_EINVAL, "takes 1 argument, not 2"},
        {"1 < @prise", EDDY_EINVAL, "there is no column \"prise\"; did you mean \"price\"?"},
        {"@zzzzzz", EDDY_EINVAL, "the columns are flag, i8, u8"},
        {"@size.heigth > 1", EDDY_EINVAL, "no field \"heigth\"; did you mean \"height\"?"},
        {"@sepal.lenght > 1", EDDY_EINVAL, "did you mean \"sepal.length\"?"},
        {"@twin = 1", EDDY_EINVAL, "could mean \"Twin\" or \"TWIN\""},
        {"@price.amount > 1", EDDY_ETYPE, "not a struct"},
        {"day > DATE @'2023-02-29'", EDDY_EINVAL, "'2023-02-29' is not a date"},
        {"day IN ('2024-01-15', @'soon')", EDDY_EINVAL, "'soon' is not a date"},
        {"i8 = @'five'", EDDY_EINVAL, "'five' is not a value of type i8"},
        {"bytes = @X'abc'", EDDY_EINVAL, "two hexadecimal digits"},
        {"name @> 5", EDDY_ETYPE, "cannot compare utf8 and i32"},
        {"i8 IN (1, @day)", EDDY_ETYPE, "cannot compare i8 and date"},
        {"1 + @name > 1", EDDY_ETYPE, "\"+\" needs a number, but this is utf8"},
        {"flag AND @i8", EDDY_ETYPE, "AND needs a boolean, but this is i8"},
        {"@i8 LIKE '1%'", EDDY_ETYPE, "LIKE needs text"},
        {"i8 @+ 1", EDDY_ETYPE, "a filter needs a boolean"},
        {"@CAST(size AS INT) > 1", EDDY_ETYPE, "cannot cast"},
        {"@sum(i8) > 1", EDDY_EINVAL, "cannot be used in a filter"},
    };
    check_mistakes(*state, MISTAKES, EDDY_COUNT_OF(MISTAKES), as_filter);
}

static void mistakes_in_select_lists(void **state) {
    static const mistake MISTAKES[] = {
        {"i8, @, u8", EDDY_EINVAL, "expected a value"},
        {"i8 AS@", EDDY_EINVAL, "expected a name"},
        {"i8 a @b", EDDY_EINVAL, "expected \",\""},
        {"i8 @BETWEN 1 AND 2", EDDY_EINVAL, "did you mean \"BETWEEN\"?"},
        {"@cuont(*)", EDDY_EINVAL, "did you mean \"count\"?"},
        {"sum(i8), @name", EDDY_EINVAL, "not an aggregate"},
        {"@*, count(*)", EDDY_EINVAL, "not an aggregate"},
        {"sum(i8) + @u8", EDDY_EINVAL, "not an aggregate"},
        {"max(@sum(i8))", EDDY_EINVAL, "inside another"},
        {"is_null(@DISTINCT i8)", EDDY_EINVAL, "not supported"},
        {"@sum(name)", EDDY_ETYPE, "utf8"},
        {"@CASE WHEN flag THEN day ELSE 1 END", EDDY_ETYPE, "cannot make one CASE of"},
    };
    check_mistakes(*state, MISTAKES, EDDY_COUNT_OF(MISTAKES), as_select);
}

static void only_the_part_near_the_mistake_is_shown(void **state) {
    eddy_array *table = sql_table(*state);
    assert_fails(as_filter(table, "flag AND\n\t'é' = nam\r\nOR flag"), EDDY_EINVAL,
                 "\n   'é' = nam\n         ^");

    char text[500];
    (void)snprintf(text, sizeof text, "flag %200s AND nam %200s AND flag", "", "");
    assert_fails(as_filter(table, text), EDDY_EINVAL, "\n  ...  ");
    const char *line = strchr(test_error.message, '\n');
    const char *caret_line = strchr(line + 1, '\n');
    assert_in_range(caret_line - line, 60, 100);
    assert_int_equal(strstr(line, "nam") - line, strchr(caret_line, '^') - caret_line);
    eddy_array_release(table);
}

static void mistakes_in_built_expressions(void **state) {
    eddy_array *table = sql_table(*state);
    eddy_array *shorter = NULL;
    eddy_array *result = NULL;
    eddy_expr *leaves[2] = {0};
    eddy_expr *call = NULL;
    assert_ok(eddy_array_slice(&shorter, table, 0, 2, &test_error));
    assert_ok(eddy_expr_column(&leaves[0], *state, eddy_bytes_of("NAME"), &test_error));
    assert_ok(eddy_expr_array(&leaves[1], shorter, &test_error));

    assert_fails(eddy_expr_call(&call, "betwen", leaves, 2, &test_error), EDDY_EINVAL, "between");
    assert_fails(eddy_expr_call(&call, "AND", leaves, 1, &test_error), EDDY_EINVAL, "at least 2");
    assert_fails(eddy_expr_apply(&result, leaves[0], table, &test_error), EDDY_EINVAL, "\"name\"");
    assert_fails(eddy_expr_apply(&result, leaves[0], NULL, &test_error), EDDY_EINVAL, "no table");
    assert_fails(eddy_expr_apply(&result, leaves[1], table, &test_error), EDDY_EINVAL, "5 and 2");
    assert_fails(eddy_expr_parse(&call, *state, "'\xff'", &test_error), EDDY_EINVAL, "UTF-8");
    eddy_expr_release(leaves[0]);
    eddy_expr_release(leaves[1]);
    eddy_array_release(shorter);
    eddy_array_release(table);
}

static void any_sequence_of_tokens_is_bound_or_explained(void **state) {
    static const char *const TOKENS[] = {
        "(",       ")",        ",",        "+",       "-",         "/",          "=",
        "<",       "AND",      "OR",       "NOT",     "IS",        "NULL",       "IN (",
        "BETWEEN", "CASE",     "WHEN",     "THEN",    "ELSE",      "END",        "CAST(",
        "AS",      "INT",      "::",       ".",       "sum(",      "*",          "1",
        "2.5",     "'a'",      "i8",       "flag",    "name",      "size",       "LIKE",
        "u64",     "price",    "DATE",     "TRUE",    "'",         "[",          "]",
        "{",       "}",        ":",        "||",      "%",         "ESCAPE",     "INTERVAL",
        "DAY",     "FROM",     "FOR",      "IN",      "position(", "substring(", "struct_pack(",
        ":=",      "FILTER (", "count(*)", "STRUCT(",
    };
    eddy_array *table = sql_table(*state);
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char text[100];
        eddy_printer printer = eddy_printer_into(text, sizeof text);
        for (uint64_t count = 1 + test_random(&seed) % 7; count > 0; count--)
            eddy_print(&printer, "%s ", TOKENS[test_random(&seed) % EDDY_COUNT_OF(TOKENS)]);
        eddy_status status = as_select(table, text);
        if (status != EDDY_OK && strchr(test_error.message, '^') == NULL)
            fail_msg("%s gives status %d: %s", text, status, test_error.message);
    }
    eddy_array_release(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(mistakes_in_filters),
        context_test(mistakes_in_select_lists),
        context_test(only_the_part_near_the_mistake_is_shown),
        context_test(mistakes_in_built_expressions),
        context_test(any_sequence_of_tokens_is_bound_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
