// Small files, and the tables or the messages that they must give. Each is read at once, and also
// in tiny chunks with provisional types, so that nearly every row comes after the sample.
#include <stdio.h>
#include <stdlib.h>

#include "base/basics.h"
#include "support/harness.h"
#include "support/text_table.h"

typedef struct example {
    const char *text;
    // The fields of the dtype, and then each row's values as JSON, with " / " before each row. For
    // a failure, "!" and a part of its message.
    const char *expected;
    eddy_text_reader_options options;
    size_t size; // If the text holds a NUL.
} example;

#define BYTES(literal) .text = (literal), .size = sizeof(literal) - 1
#define TYPED(name, sql)                                                                           \
    .column_types = &(const eddy_column_type){(name), (sql)}, .column_type_count = 1
#define SIX(row) row row row row row row
#define FORTY_ZEROS "0000000000000000000000000000000000000000"
#define TOO_LONG "1" FORTY_ZEROS FORTY_ZEROS // For any decimal.

// Drops what every table has: "struct(", the marks of nullable types, braces and keys.
static void abridge(char *out, const char *shown) {
    const char *at = shown + strlen("struct(");
    for (; at[1] != '\n'; at++) {
        if (*at != '?')
            *out++ = *at;
    }
    bool is_in_string = false;
    for (at += 2; *at != '\0'; at++) {
        if (!is_in_string && (*at == '{' || *at == ',')) {
            out = stpcpy(out, *at == '{' ? " / " : ",");
            at = strstr(at, "\":") + 1;
        } else if (is_in_string || (*at != '}' && *at != '\n')) {
            is_in_string ^= *at == '"';
            if (*at == '\\')
                *out++ = *at++;
            *out++ = *at;
        }
    }
    *out = '\0';
}

static bool gives_expected(eddy_context *context, const example *one, size_t batch_bytes) {
    eddy_text_reader_options options = one->options;
    options.batch_bytes = batch_bytes;
    options.is_provisional = batch_bytes > 0;
    test_text text = {
        .bytes = {(const uint8_t *)one->text, one->size > 0 ? one->size : strlen(one->text)}};
    char *shown;
    char actual[2000];
    bool is_right;
    if (test_text_read(&shown, context, &text, options, &test_error) == EDDY_OK) {
        abridge(actual, shown);
        is_right = strcmp(actual, one->expected) == 0;
    } else {
        (void)snprintf(actual, sizeof actual, "%s", test_error.message);
        is_right = one->expected[0] == '!' && strstr(actual, one->expected + 1) != NULL;
    }
    free(shown);
    if (!is_right)
        print_error("in chunks of %zu,\n%s\ngave\n  %s\nand not\n  %s\n", batch_bytes, one->text,
                    actual, one->expected);
    return is_right;
}

static void check_all(eddy_context *context, const example *examples, size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong +=
            !(gives_expected(context, &examples[i], 0) && gives_expected(context, &examples[i], 1));
    assert_int_equal(wrong, 0);
}

static void every_way_of_saving_gives_the_same_table(void **state) {
    const char *same = "name: utf8, price: f64 / \"Zoë\",1.5 / \"Al\",-20.25";
    const example examples[] = {
        {.text = "name,price\nZoë,1.5\nAl,-20.25\n", same},
        {.text = "name,price\r\nZoë,1.5\r\nAl,-20.25", same},
        {.text = "name,price\rZoë,1.5\rAl,-20.25\r", same},
        {.text = "\nname,price\r\r\nZoë,1.5\n  \n\nAl,-20.25\r\n\r\n", same},
        {.text = "name;price\nZoë;1,5\nAl;-20,25\n;\n;\n", same},
        {.text = "name\tprice\nZoë\t1,5\nAl\t-20,25\n", same},
        {.text = "name|price|\nZoë|1.5|\nAl|-20.25|\n", same},
        {.text = "name,price,\nZoë,1.5\nAl,-20.25\n", same},
        {.text = "name,price\nZoë,1.5,\nAl,-20.25,\n", same},
        {.text = ",,\r\n,name,price\r\n,Zoë,1.5\r\n,,\r\n,Al,-20.25\r\n", same},
        {.text = "name,price\nZoë,\"1,5\"\nAl,\"-20,25\"\n", same},
        {.text = "\"name\",\"price\"\n\"Zoë\",\"1.5\"\n\"Al\",\"-20.25\"\n", same},
        {.text = "name , price \nZoë, 1.5\n \"Al\" , -2.025e1\n", same},
        {.text = "sep=:\nname:price\nZoë:1.5\nAl:-20.25\n", same},
        {.text = "Prices, as of May\n\nname;price\nZoë;1,5\nAl;-20,25\n", same},
        {.text = "Prices,\n,\nname,price\nZoë,1.5\nAl,-20.25\n", same},
        {.text = "# by \"hand\"\n# in May\nname,price\nZoë,1.5\nAl,-20.25\n", same},
        {.text = "\xef\xbb\xbfname,price\nZoë,1.5\nAl,-20.25\n", same},
        {.text = "name,price\nZo\xeb,1.5\nAl,-20.25\n", same},
        {.text = "a,\"b\nc\nname,price\nZoë,1.5\nAl,-20.25\n",
         same,
         {.has_skip_rows = true, .skip_rows = 2}},
        {.text = "name price\n'Zoë' 1.5\nAl -20.25\n", same, {.delimiter = ' ', .quote = '\''}},
        {.text = "name,price\n Zoë ,1.5\nAl,-20.25\n,\n",
         same,
         {.trim = EDDY_CHOICE_YES, .keep_empty_rows = EDDY_CHOICE_NO}},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void encodings_are_told_apart(void **state) {
    const char *same = "a: utf8 / \"é😀\"";
    const example examples[] = {
        {BYTES("\xff\xfe"
               "a\0\n\0\xe9\0\x3d\xd8\0\xde"),
         .expected = same},
        {BYTES("\xfe\xff\0a\0\r\0\n\0\xe9\xd8\x3d\xde\0"), .expected = same},
        {BYTES("a\0\n\0b\0c\0\n\0"), .expected = "a: utf8 / \"bc\""},
        {BYTES("\xff\xfe"
               "a\0\n\0\x3d\xd8\n\0"),
         .expected = "!line 2 has half of a UTF-16 character"},
        {BYTES("\xff\xfe"
               "a\0\n\0b"),
         .expected = "!line 2 has half of a UTF-16 character"},
        {BYTES("a\nb\0c\n"), .expected = "a: utf8 / \"b\\u0000c\""},
        {.text = "a\n\x80 \x84gro\xdf\x93\n", "a: utf8 / \"€ „groß“\""},
        {.text = "a\né\nb\n\xe9\n",
         "!line 2 has UTF-8, though other text in the file is not (see line 4)"},
        {.text = "a\né\n", "a: utf8 / \"Ã©\"", {.encoding = EDDY_TEXT_ENCODING_WINDOWS_1252}},
        {.text = "a\n\xe9\n", "!line 2 has the byte 0xE9", {.encoding = EDDY_TEXT_ENCODING_UTF8}},
        {.text = "a\n\xcc\xee\xf1\xea\xe2\xe0\n", "!neither UTF-8 nor likely Windows-1252"},
        {.text = "\x1f\x8b\x08", "!sample: it is compressed with gzip"},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void quotes_protect_what_they_hold(void **state) {
    const example examples[] = {
        {.text = "a,b\n\"x,\r\n\"\"y\"\"\",5\" pipe\n\"\",\n",
         "a: utf8, b: utf8 / \"x,\\r\\n\\\"y\\\"\",\"5\\\" pipe\" / \"\",null"},
        {.text = "a,b\n\"x\\\",y\",C:\\new\n", "a: utf8, b: utf8 / \"x\\\",y\",\"C:\\\\new\""},
        {.text = "a,b\n\"C:\\\",1\n", "a: utf8, b: i64 / \"C:\\\\\",1"},
        {.text = "a,b\n'x,y',1\n", "a: utf8, b: i64 / \"x,y\",1"},
        {.text = "a\tb\n\"Big\" Joe\t1\n", "a: utf8, b: i64 / \"\\\"Big\\\" Joe\",1"},
        {.text = "a,b\n\"x,1\n", "a: utf8, b: i64 / \"\\\"x\",1", {.no_quote = true}},
        {.text = "a,b\n1,1\n1,1\n1,1\n1,1\n1,1\n\"2\",\"\"\n",
         "a: utf8, b: i64 / \"1\",1 / \"1\",1 / \"1\",1 / \"1\",1 / \"1\",1 / \"2\",null"},
        {.text = "\"a\",\"b\"\n\"2024-01-31\",1\n", "a: date, b: i64 / \"2024-01-31\",1"},
        {.text = "a,\"b;c\"\n\"1\",2\n", "a: utf8, b;c: i64 / \"1\",2"},
        {.text = "a\n1\n\n2\n\n", "a: i64 / 1 / null / 2 / null"},
        {.text = "a,b\n1,x\n,\n", "a: i64, b: utf8 / 1,\"x\" / null,null"},
        {.text = "name\nBob\nSmith, John\nAl\nJo\n",
         "name: utf8 / \"Bob\" / \"Smith, John\" / \"Al\" / \"Jo\""},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void headers_are_found_and_names_made_distinct(void **state) {
    const example examples[] = {
        {.text = "1,x\n2,y\n", "column0: i64, column1: utf8 / 1,\"x\" / 2,\"y\""},
        {.text = "08001,x\n08002,y\n",
         "column0: utf8, column1: utf8 / \"08001\",\"x\" / \"08002\",\"y\""},
        {.text = "1,5;2,5\n3,5;4\n", "column0: f64, column1: f64 / 1.5,2.5 / 3.5,4.0"},
        {.text = "a,a,,a_1,a\n1,2,3,4,5\n",
         "a: i64, a_2: i64, column2: i64, a_1: i64, a_3: i64 / 1,2,3,4,5"},
        {.text = "land,2020,2021\nx,1,2\n", "land: utf8, 2020: i64, 2021: i64 / \"x\",1,2"},
        {.text = ",0,1\n0,7,8\n", "column0: i64, 0: i64, 1: i64 / 0,7,8"},
        {.text = "Ann,1984,7\nBob,1990,8\n",
         "column0: utf8, column1: i64, column2: i64 / \"Ann\",1984,7 / \"Bob\",1990,8"},
        {.text = "a,,\nx,y,z\nu,v,w\n",
         "a: utf8, column1: utf8, column2: utf8 / \"x\",\"y\",\"z\" / \"u\",\"v\",\"w\""},
        {.text = "By,Ann,\nOn,2024-01-31,\n,,\na,b,c\n1,2,3\n", "a: i64, b: i64, c: i64 / 1,2,3"},
        {.text = "\"a,b\",c", "a,b: utf8, c: utf8"},
        {.text = "x,y\n", "column0: utf8, column1: utf8 / \"x\",\"y\"", {.header = EDDY_CHOICE_NO}},
        {.text = "1,2\n3,4\n", "1: i64, 2: i64 / 3,4", {.header = EDDY_CHOICE_YES}},
        {.text = "Title,,,\na,b,c,d\n", "a: utf8, b: utf8, c: utf8, d: utf8"},
        {.text = "a,b\nx,y,z\nu,v,1\n", "!line 2 has 3 fields"},
        {.text = ",\n,\n", "!it has no rows"},
        {.text = "", "!sample: it has no rows"},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void malformed_rows_are_refused_with_their_line(void **state) {
    const example examples[] = {
        {.text = "a,b\n\"x\ny\",1\n2\n",
         "!line 4 has 1 field, but line 1 has 2 (delimiter: comma); --pad-rows"},
        {.text = "a,b\n1,2\n3\n", "a: i64, b: i64 / 1,2 / 3,null", {.pad_rows = true}},
        {.text = "a,b\r\n1,2\r\n\r\n3,4,5\r\n", "!line 4 has 3 fields", {.pad_rows = true}},
        {.text = "a,b\n1,2,3\n4,5,6\n", "!line 2 has 3 fields"},
        {.text = "a,b\n1,2\n\"3,4\n5,6\n", "!line 3: the quote that opens \"3,4?5,6"},
        {.text = "a,b\n1,\"x\"y\n", "!line 2: the field \"x\"y goes on after its closing quote"},
        {.text = "a,b\n1,2\n3,xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n",
         "!line 3 starts a row of more than 16 bytes",
         {.max_row_bytes = 16}},
        {.text = "a\n", "!--quote must not be the delimiter", {.delimiter = ';', .quote = ';'}},
        {.text = "a\n", "!\"b\", which is not a column", {TYPED("b", "INT")}},
        {.text = "a\n", "!the type of column \"a\": there is no type", {TYPED("a", "INTT")}},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void columns_settle_each_others_doubts(void **state) {
    const char *const dash[] = {"-"};
    const example examples[] = {
        {.text = "a;b\n1.234;x\n", "!line 2, column \"a\": in \"1.234\", the mark may"},
        {.text = "a,b\n\"1,234\",x\n", "!--decimal-mark"},
        {.text = "a;b\n1.234;0,5\n", "a: i64, b: f64 / 1234,0.5"},
        {.text = "a,b\n\"1,234\",0.5\n", "a: i64, b: f64 / 1234,0.5"},
        {.text = "a;b\n1.234;x\n", "a: f64, b: utf8 / 1.234,\"x\"", {.decimal_mark = '.'}},
        {.text = "a,b\n\"1,2\",0.5\n", "a: utf8, b: f64 / \"1,2\",0.5"},
        {.text = "a,b\n01/02/2024,1\n",
         "!line 2, column \"a\": in \"01/02/2024\", the day or the month"},
        {.text = "a,b\n01/02/2024,13/02/2024\n",
         "a: date, b: date / \"2024-02-01\",\"2024-02-13\""},
        {.text = "a\n01/02/03\n", "a: date / \"2003-01-02\"", {.date_order = EDDY_DATE_ORDER_MDY}},
        {.text = "a\n01/02/03\n", "a: date / \"2001-02-03\"", {.date_order = EDDY_DATE_ORDER_YMD}},
        {.text = "a\n24-01-15\n", "!--date-order dmy, mdy or ymd"},
        {.text = "a,b,c\n1,Oslo,DE\nNA,NA,NA\n2,\"NA\",None\n",
         "a: i64, b: utf8, c: utf8 / 1,\"Oslo\",\"DE\" / null,null,\"NA\" / 2,\"NA\",\"None\""},
        {.text = "a,b\n1,x\n2,NULL\n", "a: i64, b: utf8 / 1,\"x\" / 2,\"NULL\""},
        {.text = "a,b\n1,NA\n-,-\n2,1\n",
         "a: i64, b: utf8 / 1,\"NA\" / null,null / 2,\"1\"",
         {.null_values = dash, .null_value_count = 1, .has_null_values = true}},
        {.text = "a,b\n1,007\n2,NA\n",
         "a: utf8, b: i8 / \"1\",7 / \"2\",null",
         {.all_text = true, TYPED("b", "TINYINT")}},
        {.text = "a\n1\n128\n",
         "!line 3, column \"a\": \"128\" does not fit i8",
         {TYPED("a", "TINYINT")}},
        {.text = "a\n1.5\n1.255\n",
         "!\"1.255\" does not fit decimal(15,2)",
         {TYPED("a", "DECIMAL(15, 2)")}},
        {.text = "a\n13/2/2024\n\"NA\"\nsoon\n",
         "!line 4, column \"a\": \"soon\"",
         {TYPED("a", "DATE")}},
        {.text = "a\n1\nno\n", "a: bool / true / false", {TYPED("a", "BOOLEAN")}},
        {.text = "a\n18446744073709551615\n",
         "a: u64 / 18446744073709551615",
         {TYPED("a", "UBIGINT")}},
        {.text = "a\n0.1\n", "a: f32 / 0.1", {TYPED("a", "FLOAT")}},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void a_late_cell_that_fits_can_change_the_table(void **state) {
    const example examples[] = {
        {.text = "a\n" TOO_LONG "\n" SIX("1\n") "NA\n",
         "a: utf8 / \"" TOO_LONG "\"" SIX(" / \"1\"") " / null"},
        {.text = "a,b\n" SIX("1,NULL\n") "NULL,x\n",
         "a: i8, b: utf8" SIX(" / 1,null") " / null,\"x\"",
         {TYPED("a", "TINYINT")}},
        {.text = "a,b\n" SIX("1,x\n") "NULL,NULL\n",
         "a: i8, b: utf8" SIX(" / 1,\"x\"") " / null,null",
         {TYPED("a", "TINYINT")}},
        // The first point in the file makes 1,2 a list.
        {.text = "a\tb\n" SIX("1,234,567e+0\t1,2\n") "0.5\t1,2\n",
         "a: f64, b: utf8" SIX(" / 1234567.0,\"1,2\"") " / 0.5,\"1,2\""},
        {.text = "a\tb\n" SIX("1,234,567\t1,2\n") "0.5\t1,2\n",
         "a: f64, b: utf8" SIX(" / 1234567.0,\"1,2\"") " / 0.5,\"1,2\"",
         {TYPED("a", "DOUBLE")}},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

static void a_date_order_that_is_ruled_out_leaves_no_trace(void **state) {
    const example examples[] = {
        {.text = "a\n01-01-05\n02-02-2005\n", "a: date / \"2005-01-01\" / \"2005-02-02\""},
        {.text = "a\n02-02-2005\n01-01-05\n", "a: date / \"2005-02-02\" / \"2005-01-01\""},
        {.text = "a\n01-01-05\n01-02-2005\n", "!line 3, column \"a\": in \"01-02-2005\", the day"},
        // Nanoseconds reach back to September 1677.
        {.text = "a\n5/10/1677\n13/1/2024 0:00:00.000000001\n",
         "a: timestamp(ns) / \"1677-10-05T00:00:00\" / \"2024-01-13T00:00:00.000000001\""},
        {.text = "a\n5/10/1677\n1/13/2024 0:00:00.000000001\n",
         "a: utf8 / \"5/10/1677\" / \"1/13/2024 0:00:00.000000001\""},
        {.text = "a\n68-Jan-05\n", "a: utf8 / \"68-Jan-05\""},
        {.text = "a\n68-Jan-05\n", "a: date / \"2068-01-05\"", {.date_order = EDDY_DATE_ORDER_YMD}},
        {.text = "a\n05-Jan-68\n99-01-31\n", "a: utf8 / \"05-Jan-68\" / \"99-01-31\""},
        {.text = "a\n05-Jan-06\n24-01-15\n", "a: date / \"2006-01-05\" / \"2015-01-24\""},
    };
    check_all(*state, examples, EDDY_COUNT_OF(examples));
}

// A column of six cells like `first`, and then `last`.
typedef struct pairing {
    const char *first;
    const char *last;
    const char *dtype;
    const char *first_value;
    const char *last_value;
} pairing;

static void a_column_holds_every_value_exactly(void **state) {
    static const pairing PAIRINGS[] = {
        {"1", "-9223372036854775808", "i64", "1", "-9223372036854775808"},
        {"1", "9223372036854775808", "decimal(38,0)", "1", "9223372036854775808"},
        {"1", "\u22125", "i64", "1", "-5"},
        {"1", "0.5", "f64", "1.0", "0.5"},
        {"1", "08001", "utf8", "\"1\"", "\"08001\""},
        {"1", "+4930123456", "utf8", "\"1\"", "\"+4930123456\""},
        {"1", "192.168.100.200", "utf8", "\"1\"", "\"192.168.100.200\""},
        {"1", "1,234,567", "i64", "1", "1234567"},
        {"1", "1'234.5", "f64", "1.0", "1234.5"},
        {"1", "1 234,5", "f64", "1.0", "1234.5"},
        {"1", "555 123", "utf8", "\"1\"", "\"555 123\""},
        {"1", "12E3", "utf8", "\"1\"", "\"12E3\""},
        {"1", "#N/A", "i64", "1", "null"},
        {"1", "caf\xe9", "utf8", "\"1\"", "\"café\""},
        {"", "7", "i64", "null", "7"},
        {"NULL", "7", "i64", "null", "7"},
        {".5", "-inf", "f64", "0.5", "\"-Infinity\""},
        {"0.5", "0.30000000000000004", "f64", "0.5", "0.30000000000000004"},
        {"0.5", "0.10000000000000001", "f64", "0.5", "0.1"},
        {"0.5", "1.000000000000000056e-01", "f64", "0.5", "0.1"},
        {"0.5", "5e-324", "f64", "0.5", "5e-324"},
        {"0.5", "1e999", "utf8", "\"0.5\"", "\"1e999\""},
        {"0.5", "1e-999", "utf8", "\"0.5\"", "\"1e-999\""},
        {"0.5", "9007199254740993", "decimal(18,1)", "0.5", "9007199254740993.0"},
        {"0.5", "900719925474099.25", "decimal(18,2)", "0.50", "900719925474099.25"},
        {"1", "-0.12345678901234567891", "decimal(38,20)", "1.00000000000000000000",
         "-0.12345678901234567891"},
        {"1", "1234567890123456789012345678901234567890", "decimal(76,0)", "1",
         "1234567890123456789012345678901234567890"},
        {"10000000000000000000", "1e2", "f64", "1e+19", "100.0"},
        {"nan", "0.12345678901234567891", "utf8", "\"nan\"", "\"0.12345678901234567891\""},
        {"TRUE", "False", "bool", "true", "false"},
        {"no", "Yes", "bool", "false", "true"},
        {"F", "F", "utf8", "\"F\"", "\"F\""},
        {"Y", "T", "utf8", "\"Y\"", "\"T\""},
        {"2024-02-29", "1 Mar 1900", "date", "\"2024-02-29\"", "\"1900-03-01\""},
        {"2024/2/9", "January 5, 2024", "date", "\"2024-02-09\"", "\"2024-01-05\""},
        {"05-Jan-68", "01.02.1969", "date", "\"2068-01-05\"", "\"1969-02-01\""},
        {"2024-02-29", "2023-02-29", "utf8", "\"2024-02-29\"", "\"2023-02-29\""},
        {"1/2/2024", "1/13/2024", "date", "\"2024-01-02\"", "\"2024-01-13\""},
        {"1/1/2024", "13/1/2024", "date", "\"2024-01-01\"", "\"2024-01-13\""},
        {"1.2.10", "1.2.11", "utf8", "\"1.2.10\"", "\"1.2.11\""},
        {"2024-01-31", "1/31/2024 12:05 AM", "timestamp(us)", "\"2024-01-31T00:00:00\"",
         "\"2024-01-31T00:05:00\""},
        {"2024-01-31 10:00", "2024-01-31T10:00:00.000000001", "timestamp(ns)",
         "\"2024-01-31T10:00:00\"", "\"2024-01-31T10:00:00.000000001\""},
        {"2024-01-31T10:00:00Z", "2024-01-31 00:30:00 +0100", "timestamp(us, UTC)",
         "\"2024-01-31T10:00:00+00:00\"", "\"2024-01-30T23:30:00+00:00\""},
        {"2024-01-31T10:00Z", "2024-01-31T10:00", "utf8", "\"2024-01-31T10:00Z\"",
         "\"2024-01-31T10:00\""},
        {"9:30", "1:02:03.5 pm", "time(us)", "\"09:30:00\"", "\"13:02:03.500\""},
        {"9:30", "0:00:00.0000000001", "utf8", "\"9:30\"", "\"0:00:00.0000000001\""},
    };
    size_t wrong = 0;
    for (size_t i = 0; i < EDDY_COUNT_OF(PAIRINGS); i++) {
        const pairing *pair = &PAIRINGS[i];
        char text[500] = "a\tb\n";
        char expected[1000];
        (void)snprintf(expected, sizeof expected, "a: %s, b: i64", pair->dtype);
        for (int row = 0; row < 7; row++) {
            (void)sprintf(strchr(text, '\0'), "%s\t%d\n", row < 6 ? pair->first : pair->last, row);
            (void)sprintf(strchr(expected, '\0'), " / %s,%d",
                          row < 6 ? pair->first_value : pair->last_value, row);
        }
        example one = {.text = text, .expected = expected};
        wrong += !(gives_expected(*state, &one, 0) && gives_expected(*state, &one, 1));
    }
    assert_int_equal(wrong, 0);
}

static void it_says_what_it_detected(void **state) {
    test_text text = {
        .bytes = eddy_bytes_of("Title\n\na;b;c\n1,5;31.01.2024;1\nNA;;2\n;;3\n;;f\xfcnf\n")};
    eddy_text_reader *reader;
    assert_ok(test_text_open(&reader, *state, &text, (eddy_text_reader_options){0}, &test_error));
    char said[500];
    eddy_text_reader_describe(said, sizeof said, reader);
    eddy_text_reader_release(reader);
    assert_string_equal(said, "encoding: Windows-1252\ndelimiter: semicolon\n"
                              "lines skipped above the table: 2\nheader: line 3\n"
                              "decimal mark: comma\ndates: day first\nnull: an empty field, NA\n"
                              "column \"c\": text, because line 7 has \"fünf\"\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(every_way_of_saving_gives_the_same_table),
        context_test(encodings_are_told_apart),
        context_test(quotes_protect_what_they_hold),
        context_test(headers_are_found_and_names_made_distinct),
        context_test(malformed_rows_are_refused_with_their_line),
        context_test(columns_settle_each_others_doubts),
        context_test(a_late_cell_that_fits_can_change_the_table),
        context_test(a_date_order_that_is_ruled_out_leaves_no_trace),
        context_test(a_column_holds_every_value_exactly),
        context_test(it_says_what_it_detected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
