// The JSON tokenizer, against the grammar of RFC 8259.
#include <stdlib.h>

#include "support/harness.h"
#include "wire/json.h"

// A letter for each token. The text is copied, so that a sanitizer sees any read past its end.
static void assert_tokens(const char *text, const char *expected) {
    size_t size = strlen(text);
    uint8_t *copy = malloc(size + (size == 0));
    assert_non_null(copy);
    eddy_copy(copy, text, size);
    eddy_json_reader reader = {.text = {copy, size}};
    char letters[160] = {0};
    eddy_json_kind kind = EDDY_JSON_NULL;
    for (size_t i = 0; kind >= EDDY_JSON_NULL; i++) {
        kind = eddy_json_next(&reader).kind;
        letters[i] = ".!^nftids:{}[]"[kind];
    }
    free(copy);
    assert_string_equal(letters, expected);
    assert_int_equal(reader.problem != NULL, kind != EDDY_JSON_END);
}

static void sound_text_gives_its_tokens(void **state) {
    (void)state;
    assert_tokens(" null\r\n\t", "n.");
    assert_tokens("[true,false , -0,10,1.5,0e0,-1E-2,2e+3]", "[tfiidddd].");
    assert_tokens("{\"a\":{},\"\" : [[],{\"b\":\"\\\"\"}]}", "{:{}:[[]{:s}]}.");
    assert_tokens("\"more than eight bytes, and \xc3\xa9\x7f\"", "s.");
}

static void anything_else_is_refused(void **state) {
    (void)state;
    static const char *const LEAVES[] = {
        "",
        " ",
        "nul",
        "True",
        "+1",
        "01",
        "-",
        "1.",
        ".5",
        "1e",
        "1e+",
        "NaN",
        "'a'",
        "\"a",
        "\"\\",
        "\"\\x\"",
        "\"\\u12g4\"",
        "\"\\ud800\"",
        "\"\\udc00\\udc00\"",
        "\"\\ud800\\u0041\"",
        "\"a\tb\"",
        "\"a long line\nbreaks\"",
        "]",
        "\f1",
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(LEAVES); i++)
        assert_tokens(LEAVES[i], "!");
    static const char *const OTHERS[][2] = {
        {"1 2", "i!"},   {"nullx", "n!"},   {"[1,]", "[i!"},     {"[,1]", "[!"},
        {"[1}", "[i!"},  {"[1 2]", "[i!"},  {"[[]", "[[]!"},     {"[]]", "[]!"},
        {"{1:2}", "{!"}, {"{\"a\"}", "{!"}, {"{\"a\":}", "{:!"}, {"{\"a\":1,}", "{:i!"},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(OTHERS); i++)
        assert_tokens(OTHERS[i][0], OTHERS[i][1]);
}

static void depth_is_limited(void **state) {
    (void)state;
    char text[2 * EDDY_JSON_MAX_DEPTH + 1] = {0};
    char expected[sizeof text + 1] = {0};
    memset(text, '[', EDDY_JSON_MAX_DEPTH);
    memset(text + EDDY_JSON_MAX_DEPTH, ']', EDDY_JSON_MAX_DEPTH);
    memcpy(expected, text, sizeof text);
    expected[sizeof text - 1] = '.';
    assert_tokens(text, expected);
    text[EDDY_JSON_MAX_DEPTH] = '[';
    memcpy(expected + EDDY_JSON_MAX_DEPTH, "^", 2);
    assert_tokens(text, expected);
}

static void strings_and_integers_have_their_values(void **state) {
    (void)state;
    static const char MEANT[] = "a\"\\/\b\f\n\r\t\0\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
    uint8_t spelt[64];
    eddy_bytes text =
        eddy_bytes_of("a\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0000\\u00E9\\u20ac\\ud83d\\ude00");
    assert_int_equal(eddy_json_unescape(spelt, text), sizeof MEANT - 1);
    assert_memory_equal(spelt, MEANT, sizeof MEANT - 1);

    int64_t value = 0;
    assert_true(eddy_json_integer(&value, eddy_bytes_of("-9223372036854775808")));
    assert_true(value == INT64_MIN);
    assert_true(eddy_json_integer(&value, eddy_bytes_of("9223372036854775807")));
    assert_true(value == INT64_MAX);
    assert_false(eddy_json_integer(&value, eddy_bytes_of("9223372036854775808")));
    assert_false(eddy_json_integer(&value, eddy_bytes_of("18446744073709551617")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_text_gives_its_tokens),
        cmocka_unit_test(anything_else_is_refused),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(strings_and_integers_have_their_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
