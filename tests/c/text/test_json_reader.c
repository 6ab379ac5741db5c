// Reading JSON. In the texts here, ' stands for ".
#include "base/basics.h"
#include "relay.h"

#define FORTY_ZEROS "0000000000000000000000000000000000000000"
#define FOUR(row) row row row row

// The caller frees it.
static char *with_quotes(const char *text) {
    char *copy = strdup(text);
    for (char *at = copy; (at = strchr(at, '\'')) != NULL;)
        *at = '"';
    return copy;
}

// Where the chunks end, and whether the types come from a sample, must change nothing.
static const eddy_text_reader_options WAYS[] = {
    {0},
    {.batch_bytes = 1},
    {.batch_bytes = 1, .is_provisional = true},
    {.batch_bytes = 13, .is_provisional = true},
};

// With EDDY_OK, `outcome` is the rows and `dtype` a part of their type. Otherwise it is a part of
// the message.
static void check_given(eddy_context *context, const char *input, const char *type_of_a,
                        eddy_status status, const char *dtype, const char *outcome) {
    char *text = with_quotes(input);
    char *expected = with_quotes(outcome);
    for (size_t i = 0; i < EDDY_COUNT_OF(WAYS); i++) {
        relay trial = {.input = text, .reading = WAYS[i], .writing.format = EDDY_TEXT_JSON_LINES};
        eddy_column_type given = {"a", type_of_a};
        trial.reading.column_types = &given;
        trial.reading.column_type_count = type_of_a != NULL;
        assert_fails(relay_run(&trial, context), status, status == EDDY_OK ? "" : expected);
        if (status == EDDY_OK)
            assert_string_equal(trial.text, expected);
        if (strstr(trial.dtype, dtype) == NULL)
            fail_msg("%.200s is read as %s, not as %s", text, trial.dtype, dtype);
        free(trial.text);
    }
    free(text);
    free(expected);
}

static void check(eddy_context *context, const char *input, const char *dtype, const char *rows) {
    check_given(context, input, NULL, EDDY_OK, dtype, rows != NULL ? rows : input);
}

static void every_layout_gives_the_same_rows(void **state) {
    static const char *const TEXTS[] = {
        "{'a':1}\n{'a':2}",
        "\n\n{'a':1}\r\n\r\n  {'a':2}\r\n\n",
        "{'a':1}\r{'a':2}\r",
        "{'a':1}{'a':2}",
        "{\n  'a': 1\n}\n{\n  'a': 2\n}\n",
        "[{'a':1},{'a':2}]",
        "\n [\n  {'a': 1}\n ,\n{'a': 2}\n]\n\n",
        "[{'a':1}]\n[]\n[{'\\u0061':2}]",
        "\xef\xbb\xbf[{'a':1},{'a':2}]",
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(TEXTS); i++)
        check(*state, TEXTS[i], "struct(a: i64?)", "{'a':1}\n{'a':2}\n");

    static const char UTF16[] = "\xff\xfe{\0\"\0\xe9\0\"\0:\0[\0]\0}\0";
    relay trial = {
        .input = UTF16, .input_size = sizeof UTF16 - 1, .writing.format = EDDY_TEXT_JSON_LINES};
    assert_ok(relay_run(&trial, *state));
    assert_string_equal(trial.text, "{\"\xc3\xa9\":[]}\n");
    assert_non_null(strstr(trial.description, "one JSON document"));
    free(trial.text);
}

static void types_lose_nothing(void **state) {
    static const char *const CASES[][3] = {
        // The text, its type, and its rows if they differ.
        {"{'a':-9223372036854775808}\n{'a':9223372036854775807}\n", "i64?"},
        {"{'a':0}\n{'a':18446744073709551615}\n", "u64?"},
        {"{'a':-1}\n{'a':18446744073709551615}\n", "decimal(38,0)?"},
        {"{'a':18446744073709551616}\n", "decimal(38,0)?"},
        {"{'a':1}\n{'a':2.5}\n{'a':-0.0}\n{'a':1E300}\n", "f64?",
         "{'a':1.0}\n{'a':2.5}\n{'a':-0.0}\n{'a':1e+300}\n"},
        {"{'a':9007199254740993}\n{'a':0.5}\n", "decimal(18,1)?",
         "{'a':9007199254740993.0}\n{'a':0.5}\n"},
        {"{'a':0.123456789012345678901234567890123}\n", "decimal(38,33)?"},
        {"{'a':59590e9}\n{'a':12E3}\n", "f64?", "{'a':59590000000000.0}\n{'a':12000.0}\n"},
        {"{'a':9007199254740993}\n{'a':12E3}\n", "decimal(18,0)?",
         "{'a':9007199254740993}\n{'a':12000}\n"},
        {"{'a':18446744073709551615}\n{'a':-0}\n", "u64?", "{'a':18446744073709551615}\n{'a':0}\n"},
        {"{'a':0.123456789012345678}\n{'a':0}\n", "decimal(18,18)?",
         "{'a':0.123456789012345678}\n{'a':0.000000000000000000}\n"},
        {FOUR("{'a':1" FORTY_ZEROS FORTY_ZEROS "}\n") "{'a':0.5}\n", "f64?",
         FOUR("{'a':1e+80}\n") "{'a':0.5}\n"},
        {"{'a':1e999}\n{'a':1}\n", "json"},
        {"{'a':1e99999999999999999999}\n", "json"},
        {"{'a':'NaN'}\n{'a':'-Infinity'}\n{'a':1.5}\n", "f64?"},
        {"{'a':NaN}\n{'a':-Infinity}\n{'a':Infinity}\n", "f64?",
         "{'a':'NaN'}\n{'a':'-Infinity'}\n{'a':'Infinity'}\n"},
        {"{'a':'NaN'}\n", "utf8?"},
        {"{'a':true}\n{'a':null}\n{'a':false}\n", "bool?"},
        {"{'a':''}\n{'a':null}\n{'a':'08001'}\n{'a':'null'}\n", "utf8?"},
        {"{'a':'\\u00e9\\ud83d\\ude00\\/\\n\\u0000 and some more'}\n{'a':''}\n", "utf8?",
         "{'a':'é😀/\\n\\u0000 and some more'}\n{'a':''}\n"},
        {"{'a':'2024-02-29'}\n{'a':null}\n{'a':'0001-01-01'}\n", "date"},
        {"{'a':'2024-02-29'}\n{'a':'2023-02-29'}\n", "utf8?"},
        {"{'a':'2024-02-29'}\n{'a':'Jan 5 2020'}\n", "utf8?"},
        {"{'a':'2024-02-29'}\n{'a':''}\n", "utf8?"},
        {"{'a':'2024-02-29T10:00:00'}\n{'a':'2024-02-29'}\n", "utf8?"},
        {"{'a':'2024-02-29T10:00:00'}\n{'a':'2024-02-29T10:00:00Z'}\n", "utf8?"},
        {"{'a':'2024-02-29T10:00:00.250'}\n{'a':'2024-02-29T10:00:00.000000001'}\n", "ns"},
        {"{'a':'1500-01-01T10:00:00'}\n{'a':'2024-02-29T10:00:00.000000001'}\n", "utf8?"},
        {"{'a':'2024-02-29 10:00:00+02:00'}\n", "UTC", "{'a':'2024-02-29T08:00:00+00:00'}\n"},
        {"{'a':'23:59:59.500'}\n", "time"},
        {"{'a':1}\n{'a':'1'}\n{'a':null}\n{'a':[ 1, {'b c': NaN} ]}\n{'a':true}\n", "json",
         "{'a':1}\n{'a':'1'}\n{'a':null}\n{'a':[1,{'b c':'NaN'}]}\n{'a':true}\n"},
        {"{'a':{'b':1}}\n{'a':{'b':1,'b':2}}\n", "json"},
        {"{'a':{}}\n{'a':null}\n", "json"},
        {"{'a':{}}\n{'a':null}\n{'a':{'b':1}}\n", "struct(b: i64?)?",
         "{'a':{'b':null}}\n{'a':null}\n{'a':{'b':1}}\n"},
        {"{'a':[]}\n{'a':null}\n{'a':[[1,null],null,[]]}\n", "list(list(i64?)?)?"},
        {"{'a':[{'x':1},{'y':'}]'}]}\n{'a':[null,{'y':'\\\\','x':2}]}\n",
         "list(struct(x: i64?, y: utf8?)?)?",
         "{'a':[{'x':1,'y':null},{'x':null,'y':'}]'}]}\n{'a':[null,{'x':2,'y':'\\\\'}]}\n"},
        {"{'a':1}\n{}\nnull\n{'b':true,'a':2}\n{'':3}\n", "(a: i64?, b: bool?, ",
         "{'a':1,'b':null,'':null}\n{'a':null,'b':null,'':null}\n{'a':null,'b':null,'':null}\n{'a':"
         "2,'b':true,'':null}\n{'a':null,'b':null,'':3}\n"},
        {"[1, null, 3]", "(json: i64?)", "{'json':1}\n{'json':null}\n{'json':3}\n"},
        {"[1,2]\n[3]\n", "(json: list(i64?)?)", "{'json':[1,2]}\n{'json':[3]}\n"},
        {"'x'\n'y'\n", "(json: utf8?)", "{'json':'x'}\n{'json':'y'}\n"},
        {"{}\n{}\n", "struct()"},
        {"[ ]", "struct()", ""},
        {" \n", "struct()", ""},
        {"", "struct()", ""},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++)
        check(*state, CASES[i][0], CASES[i][1], CASES[i][2]);
}

static void malformed_text_names_its_line_and_cause(void **state) {
    static const char *const CASES[][2] = {
        {"{'a':1}\n{'a':2,'a':3}\n", "line 2: a key is repeated in one row"},
        {"{'a':1}\n{'a':'\\ud800 '}\n",
         "line 2: bad JSON: a string holds an escape for half of a surrogate pair"},
        {"{'a':1}\n{'a':2,}\n", "line 2: bad JSON: a trailing comma"},
        {"[{'a':1},\n{'a':2},\n]", "line 2: bad JSON: a trailing comma"},
        {"[{'a':1},,{'a':2}]", "line 1: bad JSON: expected a value"},
        {"[,{'a':2}]", "line 1: bad JSON: expected a value"},
        {"[{'a':1}\n{'a':2}]", "line 2: bad JSON: expected a comma"},
        {"[{'a':1}],{'a':2}]", "line 1: bad JSON: more text follows the array"},
        {"[{'a':1},\n{'a':2}\n\n", "line 2: the array is not closed"},
        {"[{'a':1},\n{'a':2},", "line 2: the array is not closed"},
        {"{'a':1}\n{'a':\n'x",
         "line 2: the row that starts here is not closed; the file may have been cut short"},
        {"{'a':1}\n{'a':tr", "line 2: the row that starts here is not closed"},
        {"{'a':1}\n{'a':2\n{'a':3}\n",
         "line 3, in the row that starts on line 2: bad JSON: expected a comma"},
        {"{'a':1}\n{'a':'x\n{'a':3}\n",
         "line 2: bad JSON: a string has no closing quote on its line"},
        {"{'a':1},\n{'a':2}\n", "line 1: bad JSON: a comma follows a row"},
        {"{'a':1}\n\n[1]\n", "line 3: a row is not an object"},
        {"{'a':1}\n{a:01}\n", "line 2: bad JSON: expected a name in double quotes, near `{a:01}`"},
        {"{'a':01}", "line 1: bad JSON: a number is malformed"},
        {"// saved today\n{'a':1}", "line 1: bad JSON: comments are not allowed"},
        {"{'a':1}\n{'a':None}", "line 2: bad JSON: Python"},
        {"1\n2-3\n", "line 2: bad JSON: more text follows the value"},
        {"{'a':1}}\n", "line 1: bad JSON: expected a value"},
        {"{'a':'\xc3\xa9'}\n{'a':'\xff'}\n", "line 2"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++)
        check_given(*state, CASES[i][0], NULL, EDDY_ECORRUPT, "", CASES[i][1]);
}

static void a_value_in_the_last_row_widens(void **state) {
    static const char *const CASES[][3] = {
        // The usual value, the last, and the type.
        {"1", "18446744073709551615", "u64?"},
        {"18446744073709551615", "-1", "decimal(38,0)?"},
        {"1", "'1'", "json"},
        {"1.5", "'nan'", "json"},
        {"null", "'2020-01-01'", "date"},
        {"'2020-01-01'", "'2020/01/01'", "utf8?"},
        {"'2020-01-01T00:00:00'", "'2020-01-01T00:00:00.000000001'", "ns"},
        {"'2020-01-01T00:00:00+00:00'", "'2020-01-01T00:00:00+00:00 '", "utf8?"},
        {"'x'", "true", "json"},
        {"[]", "[1]", "list(i64?)?"},
        {"{'b':1}", "{'b':1,'b':1}", "json"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        char *text;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        for (int row = 0; row <= 20; row++)
            append(stream, "{'a':%s}\n", CASES[i][row == 20]);
        fclose(stream);
        check(*state, text, CASES[i][2], NULL);
        free(text);
    }
}

// Rows that each have a key of their own, between `before` and `after`.
static char *keyed_rows(const char *before, const char *after, int count) {
    static char *text; // Otherwise GCC takes the result to point at this variable.
    static size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (int row = 0; row < count; row++)
        append(stream, "%s{'k%d':[%d]}%s\n", before, row, row, after);
    fclose(stream);
    return text;
}

static void objects_with_many_keys_are_maps(void **state) {
    static const int COUNTS[] = {300, 1200}; // Too sparse, and then too many.
    for (size_t i = 0; i < EDDY_COUNT_OF(COUNTS); i++) {
        char *text = keyed_rows("{'id':1,'a':", "}", COUNTS[i]);
        check(*state, text, "(id: i64?, a: map(", NULL);
        free(text);
    }
    char *text = keyed_rows("", "", 1200);
    char *wrapped = keyed_rows("{'json':", "}", 1200);
    check(*state, text, "(json: map(", wrapped);
    free(text);
    free(wrapped);
}

// One full row of `columns` keys for each of `full`, and then many without any.
static char *thinning_rows(int columns, int full, const char *between) {
    static char *text;
    static size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (int row = 0; row < full; row++) {
        for (int key = 0; key < columns; key++)
            append(stream, "%c\"k%d\":1", key == 0 ? '{' : ',', key);
        append(stream, "}%s", between);
    }
    for (int row = 0; row < 30000; row++)
        append(stream, "{}%s", between);
    fclose(stream);
    return text;
}

static void short_rows_of_a_wide_table_take_little_memory(void **state) {
    static const char *const BETWEEN[] = {"\n", " "};
    for (size_t i = 0; i < EDDY_COUNT_OF(BETWEEN); i++) {
        char *text = thinning_rows(150, 1, BETWEEN[i]);
        eddy_context *limited;
        eddy_context_options options = {.struct_size = sizeof options, .memory_limit = 40 << 20};
        assert_ok(eddy_context_new(&limited, &options, &test_error));
        relay trial = {.input = text, .writing.no_header = true};
        assert_ok(relay_run(&trial, limited));
        assert_int_equal(trial.size, 150 * 2 + 30000 * 150);
        eddy_context_release(limited);
        free(trial.text);
        free(text);
    }
    char *text = thinning_rows(1100, 8, "\n");
    relay trial = {.input = text, .reading = {.batch_bytes = 12000, .is_provisional = true}};
    assert_ok(relay_run(&trial, *state));
    assert_non_null(strstr(trial.dtype, "(json: map("));
    free(trial.text);
    free(text);
}

static void nesting_has_a_limit(void **state) {
    static const int DEPTHS[] = {29, 30, 63, 64};
    for (size_t i = 0; i < EDDY_COUNT_OF(DEPTHS); i++) {
        int depth = DEPTHS[i];
        char text[200] = "{'a':";
        char *at = text + strlen(text);
        memset(at, '[', (size_t)depth);
        at = stpcpy(at + depth, "'2020-01-01'");
        memset(at, ']', (size_t)depth);
        stpcpy(at + depth, "}\n");
        if (depth < 64)
            check(*state, text, depth == 29 ? "date" : "json", NULL);
        else
            check_given(*state, text, NULL, EDDY_ELIMIT, "", "line 1: JSON nests deeper");
    }
}

static void given_types_replace_detection(void **state) {
    static const char *const CASES[][4] = {
        // The text, the type, its name, and the rows.
        {"{'a':'x\\ty'}\n{'a':1.50}\n{'a':[1, 2]}", "VARCHAR", "utf8?",
         "{'a':'x\\ty'}\n{'a':'1.50'}\n{'a':'[1,2]'}\n"},
        {"{'a':1.5}\n{'a':'2'}", "DECIMAL(5,2)", "decimal(5,2)?", "{'a':1.50}\n{'a':2.00}\n"},
        {"{'a':{'b':1}}", "JSON", "json", "{'a':{'b':1}}\n"},
        {"{'a':{'b':1}}\n{'a':{'\\u00e9':2}}", "MAP(VARCHAR, TINYINT)", "i8?",
         "{'a':{'b':1}}\n{'a':{'\xc3\xa9':2}}\n"},
        {"{'a':{'c':1}}", "STRUCT(b DATE, c FLOAT)", "f32?", "{'a':{'b':null,'c':1.0}}\n"},
        {"{'a':null}\n{'a':[1,2]}\n{}", "FLOAT[2]", "f32?",
         "{'a':null}\n{'a':[1.0,2.0]}\n{'a':null}\n"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++)
        check_given(*state, CASES[i][0], CASES[i][1], EDDY_OK, CASES[i][2], CASES[i][3]);
    check_given(*state, "{'a':1}\n{'a':300}", "TINYINT", EDDY_ECORRUPT, "",
                "line 2: `300}` does not fit 'a', whose type --column-type gives as i8?");
    check_given(*state, "{'a':[1,2,3]}", "FLOAT[2]", EDDY_ECORRUPT, "", "line 1: `[1,2,3]}`");
    check_given(*state, "{'a':{'c':1}}", "STRUCT(b DATE)", EDDY_ECORRUPT, "", "line 1: `'c':1}}`");
    check_given(*state, "{'b':1}", "DATE", EDDY_EINVAL, "", "no such column");
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    char *text = with_quotes("[{'a':[{'\\u0062':'\\n'},null],'c':1e999,'m':{'k':1}},"
                             "{'d':'2020-01-01','e':123456789012345678901}]");
    char *expected =
        with_quotes("{'a':[{'b':'\\n'},null],'c':1e999,'m':{'k':1},'d':null,'e':null}\n"
                    "{'a':null,'c':null,'m':null,'d':'2020-01-01','e':123456789012345678901}\n");
    eddy_column_type given = {"m", "MAP(VARCHAR, INTEGER)"};
    relay trial = {.input = text,
                   .reading = {.batch_bytes = 60, .column_types = &given, .column_type_count = 1},
                   .writing.format = EDDY_TEXT_JSON_LINES};
    relay_refuse_each_allocation(&trial, expected);
    free(trial.text);
    free(text);
    free(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_layout_gives_the_same_rows),
        context_test(types_lose_nothing),
        context_test(malformed_text_names_its_line_and_cause),
        context_test(a_value_in_the_last_row_widens),
        context_test(objects_with_many_keys_are_maps),
        context_test(short_rows_of_a_wide_table_take_little_memory),
        context_test(nesting_has_a_limit),
        context_test(given_types_replace_detection),
        context_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
