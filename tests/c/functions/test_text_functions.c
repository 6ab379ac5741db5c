// The functions of text on every string encoding and instruction set, against plain loops.
#include "array/string_order.h"
#include "columns.h"
#include "engine/run.h"
#include "functions/rows.h"
#include "support/string_samples.h"

// What a function gives in a row: a number, or text.
typedef struct answer {
    uint64_t number;
    size_t size;
    uint8_t text[1 << 16];
} answer;

typedef eddy_status maker(eddy_array **, const eddy_array *, const eddy_array *, eddy_error *);
typedef void reference(answer *out, eddy_bytes left, eddy_bytes right);

static bool starts_character(uint8_t byte) {
    return byte < 0x80 || byte >= 0xc0;
}

static size_t characters_in(const uint8_t *bytes, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += starts_character(bytes[i]);
    return count;
}

static bool is_at(eddy_bytes text, size_t at, eddy_bytes part) {
    return at <= text.size && part.size <= text.size - at &&
           eddy_bytes_equal((eddy_bytes){text.data + at, part.size}, part);
}

static void plain_starts_with(answer *out, eddy_bytes text, eddy_bytes part) {
    out->number = is_at(text, 0, part);
}

static void plain_ends_with(answer *out, eddy_bytes text, eddy_bytes part) {
    out->number = is_at(text, text.size - part.size, part);
}

static void plain_strpos(answer *out, eddy_bytes text, eddy_bytes part) {
    for (size_t at = 0; at <= text.size && out->number == 0; at++)
        out->number = is_at(text, at, part) ? characters_in(text.data, at) + 1 : 0;
}

static void plain_contains(answer *out, eddy_bytes text, eddy_bytes part) {
    plain_strpos(out, text, part);
    out->number = out->number > 0;
}

static void plain_concat(answer *out, eddy_bytes left, eddy_bytes right) {
    out->size = left.size + right.size;
    assert_true(out->size <= sizeof out->text);
    eddy_copy(out->text, left.data, left.size);
    eddy_copy(out->text + left.size, right.data, right.size);
}

static eddy_status byte_length(eddy_array **out, const eddy_array *left, const eddy_array *right,
                               eddy_error *err) {
    (void)right;
    return eddy_array_byte_length(out, left, err);
}

static void plain_byte_length(answer *out, eddy_bytes left, eddy_bytes right) {
    (void)right;
    out->number = left.size;
}

static eddy_status char_length(eddy_array **out, const eddy_array *left, const eddy_array *right,
                               eddy_error *err) {
    (void)right;
    return eddy_array_char_length(out, left, err);
}

static void plain_char_length(answer *out, eddy_bytes left, eddy_bytes right) {
    (void)right;
    out->number = characters_in(left.data, left.size);
}

// From the third character on, as many as the right side has bytes.
static eddy_status substring(eddy_array **out, const eddy_array *left, const eddy_array *right,
                             eddy_error *err) {
    eddy_scalar *three = NULL;
    eddy_array *length = NULL;
    assert_ok(eddy_scalar_from_number(&three, left->context, primitive(EDDY_I8), integer(3), err));
    assert_ok(eddy_array_byte_length(&length, right, err));
    return eddy_array_substring(out, left, repeated(kept_scalar(three), left->length), kept(length),
                                err);
}

static void plain_substring(answer *out, eddy_bytes left, eddy_bytes right) {
    size_t position = 0;
    for (size_t i = 0; i < left.size; i++) {
        position += starts_character(left.data[i]);
        if (position >= 3 && position < 3 + right.size)
            out->text[out->size++] = left.data[i];
    }
}

static const struct {
    maker *make;
    reference *expect;
} FUNCTIONS[] = {
    {eddy_array_starts_with, plain_starts_with},
    {eddy_array_ends_with, plain_ends_with},
    {eddy_array_contains, plain_contains},
    {eddy_array_strpos, plain_strpos},
    {eddy_array_concat_strings, plain_concat},
    {byte_length, plain_byte_length},
    {char_length, plain_char_length},
    {substring, plain_substring},
};

static eddy_array *stored_as(test_strings *samples, test_string_form form) {
    test_node node = test_strings_node(samples, form);
    return kept(test_array(pool.context, &node));
}

static eddy_array *constant_of(eddy_bytes bytes, const eddy_dtype *dtype, uint64_t length) {
    eddy_scalar *value = NULL;
    assert_ok(eddy_scalar_bytes(&value, pool.context, dtype, bytes, &test_error));
    return repeated(kept_scalar(value), length);
}

static eddy_isa isa_for(size_t round) {
    eddy_isa isa = (eddy_isa)(round % EDDY_ISA_COUNT);
    return eddy_cpu_has(isa) ? isa : EDDY_ISA_BASELINE;
}

static void assert_row(const eddy_vector *vector, size_t row, const answer *expected) {
    const eddy_vector *values = eddy_vector_values(vector);
    if (values->lane == EDDY_LANE_VIEW)
        assert_true(eddy_bytes_equal(eddy_text_at(vector, row),
                                     (eddy_bytes){expected->text, expected->size}));
    else if (values->lane == EDDY_LANE_BIT)
        assert_int_equal(eddy_bit_get(values->data, row), expected->number);
    else
        assert_int_equal(eddy_integer_at(values->data, values->lane, eddy_vector_slot(vector, row)),
                         expected->number);
}

// The right side is `parts[row % part_count]`.
static void check_function(const eddy_array *result, reference *expect, test_strings *samples,
                           const eddy_bytes *parts, size_t part_count, eddy_isa isa) {
    static answer expected;
    test_probe probe = {.reader = eddy_reader_start(pool.context)};
    probe.reader.isa = isa;
    probe.binding = (eddy_binding){.reader = &probe.reader, .arena = {.context = pool.context}};
    assert_ok(eddy_cursor_open(&probe.cursor, result, &probe.binding, &test_error));
    for (size_t round = 0; round < 3; round++) {
        test_call call = {.rows = {.count = EDDY_BLOCK}};
        if (round > 0)
            test_random_call(&call, result->length, &samples->seed);
        assert_ok(test_probe_read(&probe, call.rows));
        for (size_t i = 0; i < call.rows.count; i++) {
            uint64_t row = eddy_row_at(&call.rows, i);
            if (!eddy_bit_or_all(call.rows.demand, i))
                continue;
            assert_int_equal(eddy_bit_or_all(probe.vector.valid, i), samples->valid[row]);
            if (!samples->valid[row])
                continue;
            expected.number = expected.size = 0;
            expect(&expected, samples->rows[row], parts[row % part_count]);
            assert_row(&probe.vector, i, &expected);
        }
    }
    test_probe_close(&probe);
}

static void functions_agree_with_plain_loops(void **state) {
    static const char *const PARTS[] = {"a", "", "%", "_", "\\", "ab", "€", "a part that is long"};
    static const char *column[TEST_STRING_ROWS / 5];
    eddy_bytes parts[EDDY_COUNT_OF(PARTS)];
    for (size_t i = 0; i < EDDY_COUNT_OF(column); i++) {
        column[i] = PARTS[i % EDDY_COUNT_OF(PARTS)];
        parts[i % EDDY_COUNT_OF(PARTS)] = eddy_bytes_of(column[i]);
    }
    eddy_array *fifth = strings(column, EDDY_COUNT_OF(column));
    eddy_array *varying = NULL;
    assert_ok(eddy_array_concatenate(&varying, (eddy_array *[]){fifth, fifth, fifth, fifth, fifth},
                                     5, &test_error));
    kept(varying);
    test_strings *samples = test_strings_new(*state, true, true);
    for (size_t form = 0; form < TEST_STRING_FORMS; form++) {
        eddy_array *left = stored_as(samples, (test_string_form)form);
        for (size_t i = 0; i < EDDY_COUNT_OF(FUNCTIONS); i++) {
            const eddy_bytes *part = &parts[pick(EDDY_COUNT_OF(parts))];
            eddy_array *constant = constant_of(*part, left->dtype, left->length);
            eddy_array *result = NULL;
            assert_ok(FUNCTIONS[i].make(&result, left, varying, &test_error));
            check_function(kept(result), FUNCTIONS[i].expect, samples, parts, EDDY_COUNT_OF(parts),
                           isa_for(form + i));
            assert_ok(FUNCTIONS[i].make(&result, left, constant, &test_error));
            check_function(kept(result), FUNCTIONS[i].expect, samples, part, 1, isa_for(form + i));
        }
    }
    eddy_arena_reset(&pool);
    test_strings_free(samples);
}

// Spoiling the strings' bytes would fail any read of them.
static void byte_length_reads_no_string(void **state) {
    static const test_string_form FORMS[] = {TEST_VARBIN, TEST_FSST, TEST_OLD_FSST, TEST_ONPAIR};
    test_strings *samples = test_strings_new(*state, true, false);
    eddy_bytes unused = eddy_bytes_of("");
    for (size_t i = 0; i < EDDY_COUNT_OF(FORMS); i++) {
        eddy_array *stored = stored_as(samples, FORMS[i]);
        for (size_t buffer = 0; buffer < stored->buffer_count; buffer++)
            memset(stored->buffers[buffer].data, 0xfe, stored->buffers[buffer].size);
        eddy_array *twice = NULL;
        eddy_array *first = NULL;
        eddy_array *sizes = NULL;
        assert_ok(eddy_array_concatenate(&twice, (eddy_array *[]){stored, stored}, 2, &test_error));
        assert_ok(eddy_array_slice(&first, kept(twice), 0, TEST_STRING_ROWS, &test_error));
        assert_ok(eddy_array_byte_length(&sizes, kept(first), &test_error));
        check_function(kept(sizes), plain_byte_length, samples, &unused, 1, pool.context->isa);
        assert_int_equal(test_read_in_order(eddy_array_retain(first)), EDDY_ECORRUPT);
    }
    eddy_arena_reset(&pool);
    test_strings_free(samples);
}

// The wish for sizes must not reach strings that a program also uses as strings.
static void byte_length_of_rows_taken_from_a_program(void **state) {
    test_strings *samples = test_strings_new(*state, true, false);
    eddy_array *stored = stored_as(samples, TEST_FSST);
    eddy_array *same = NULL;
    eddy_array *masked = NULL;
    eddy_array *twice = NULL;
    eddy_array *sizes = NULL;
    assert_ok(eddy_array_starts_with(&same, stored, stored, &test_error));
    assert_ok(eddy_array_mask(&masked, stored, kept(same), &test_error));
    assert_ok(
        eddy_array_concatenate(&twice, (eddy_array *[]){kept(masked), masked}, 2, &test_error));
    assert_ok(eddy_array_byte_length(&sizes, kept(twice), &test_error));
    assert_ok(eddy_array_slice(&sizes, kept(sizes), 0, TEST_STRING_ROWS, &test_error));
    eddy_bytes unused = eddy_bytes_of("");
    check_function(kept(sizes), plain_byte_length, samples, &unused, 1, pool.context->isa);
    eddy_arena_reset(&pool);
    test_strings_free(samples);
}

// The comparison is the first byte of `which`.
static void plain_compare_with_empty(answer *out, eddy_bytes text, eddy_bytes which) {
    bool is_empty = text.size == 0;
    bool outcomes[] = {is_empty, !is_empty, false, is_empty, !is_empty, true};
    out->number = outcomes[which.data[0]];
}

static uint64_t values_decoded_by(const eddy_array *array) {
    uint64_t before = eddy_context_counter(pool.context, EDDY_COUNTER_VALUES_DECODED);
    computed(array);
    return eddy_context_counter(pool.context, EDDY_COUNTER_VALUES_DECODED) - before;
}

static void prefixes_and_empty_strings_are_tested_on_codes(void **state) {
    test_strings *samples = test_strings_new(*state, false, false);
    eddy_bytes prefix = eddy_bytes_of("a prefix that is longer than any token");
    for (size_t row = 0; row < TEST_STRING_ROWS; row += 2)
        samples->rows[row] = (eddy_bytes){prefix.data, prefix.size - row / 2 % 5};
    prefix.size -= 2;
    for (test_string_form form = TEST_FSST; form <= TEST_ONPAIR; form++) {
        eddy_array *stored = stored_as(samples, form);
        eddy_array *result = NULL;
        assert_ok(eddy_array_starts_with(
            &result, stored, constant_of(prefix, stored->dtype, stored->length), &test_error));
        check_function(kept(result), plain_starts_with, samples, &prefix, 1, pool.context->isa);
        // The count has offsets and codes in it too, but neither lengths nor strings.
        assert_true(values_decoded_by(result) + TEST_STRING_ROWS / 2 < values_decoded_by(stored));

        eddy_array *empty = constant_of(eddy_bytes_of(""), stored->dtype, stored->length);
        for (uint8_t which = EDDY_EQUAL; which <= (uint8_t)EDDY_GREATER_EQUAL; which++) {
            assert_ok(
                eddy_array_compare(&result, stored, (eddy_comparison)which, empty, &test_error));
            check_function(kept(result), plain_compare_with_empty, samples,
                           &(eddy_bytes){&which, 1}, 1, pool.context->isa);
            assert_in_range(values_decoded_by(result), 0, TEST_STRING_ROWS);
        }
    }
    eddy_arena_reset(&pool);
    test_strings_free(samples);
}

static void views_order_as_their_bytes_do(void **state) {
    (void)state;
    static const uint8_t BYTES[] = {0, 'a', 0x80, 0xff};
    static uint8_t text[2][EDDY_BLOCK][48];
    static eddy_view views[2][EDDY_BLOCK];
    for (size_t round = 0; round < 40; round++) {
        size_t count = round % 5 == 0 ? EDDY_BLOCK : 1 + pick(200);
        eddy_heap_entry heap[] = {{.bytes = {text[0][0], sizeof text[0], NULL}},
                                  {.bytes = {text[1][0], sizeof text[1], NULL}}};
        eddy_vector sides[2];
        for (size_t side = 0; side < 2; side++) {
            for (size_t row = 0; row < count; row++) {
                // Nearly equal strings, so that every byte and the size get to decide.
                memset(text[side][row], BYTES[round / 4 % 4], sizeof text[side][row]);
                text[side][row][pick(sizeof text[side][row])] = BYTES[pick(4)];
                eddy_bytes bytes = {text[side][row],
                                    (row % 3 == 0 ? row % 46 : row % 14) + pick(2)};
                views[side][row] =
                    eddy_view_of(bytes, (uint32_t)side, (uint32_t)(row * sizeof text[0][0]));
            }
            sides[side] = eddy_vector_flat(EDDY_LANE_VIEW, views[side], count);
            sides[side].heap = heap;
            sides[side].form = pick(6) == 0 ? EDDY_FORM_CONSTANT : EDDY_FORM_FLAT;
        }
        eddy_block_bits equal;
        eddy_block_bits less;
        eddy_strings_compare(equal.words, &sides[0], &sides[1], false, count, NULL, isa_for(round));
        eddy_strings_compare(less.words, &sides[0], &sides[1], true, count, NULL, isa_for(round));
        for (size_t row = 0; row < count; row++) {
            int order =
                eddy_bytes_compare(eddy_text_at(&sides[0], row), eddy_text_at(&sides[1], row));
            assert_int_equal(eddy_bit_get(equal.words, row), order == 0);
            assert_int_equal(eddy_bit_get(less.words, row), order < 0);
        }
    }
}

static void assert_texts(const eddy_array *array, const char *const *expected, size_t count) {
    const eddy_array *plain = computed(array);
    assert_int_equal(plain->length, count);
    for (size_t row = 0; row < count; row++)
        assert_true(eddy_bytes_are(row_of(plain, row)->bytes, expected[row]));
}

// The expected values are those of Unicode's SpecialCasing.txt.
static void full_case_may_change_the_length(void **state) {
    (void)state;
    const char *texts[] = {"Straße", "İ", "ΟΔΟΣ ΟΔΟΣ.Α Σ", "ΑΣ'", "ﬃ", "ΐΐΐΐΐΐ", "ᾼ", "ẞ", "Ⱥ", ""};
    const char *lower[] = {"straße", "i\u0307", "οδος οδοσ.α σ", "ας'", "ﬃ", "ΐΐΐΐΐΐ", "ᾳ", "ß",
                           "ⱥ",      ""};
    const char *upper[] = {"STRASSE",
                           "İ",
                           "ΟΔΟΣ ΟΔΟΣ.Α Σ",
                           "ΑΣ'",
                           "FFI",
                           ("\u0399\u0308\u0301\u0399\u0308\u0301\u0399\u0308\u0301"
                            "\u0399\u0308\u0301\u0399\u0308\u0301\u0399\u0308\u0301"),
                           "ΑΙ",
                           "ẞ",
                           "Ⱥ",
                           ""};
    eddy_array *column = strings(texts, EDDY_COUNT_OF(texts));
    eddy_array *result = NULL;
    assert_ok(eddy_array_lower(&result, column, &test_error));
    assert_texts(kept(result), lower, EDDY_COUNT_OF(lower));
    assert_ok(eddy_array_upper(&result, column, &test_error));
    assert_texts(kept(result), upper, EDDY_COUNT_OF(upper));
}

static void ascii_case_at_every_size(void **state) {
    (void)state;
    enum {
        SIZES = 99
    };
    static char texts[3][SIZES][SIZES];
    const char *rows[3][SIZES];
    for (size_t size = 0; size < SIZES; size++) {
        for (size_t i = 0; i < size; i++) {
            int byte = 1 + (int)pick(127);
            texts[0][size][i] = (char)byte;
            texts[1][size][i] = (char)(byte >= 'A' && byte <= 'Z' ? byte + 32 : byte);
            texts[2][size][i] = (char)(byte >= 'a' && byte <= 'z' ? byte - 32 : byte);
        }
        for (size_t i = 0; i < 3; i++)
            rows[i][size] = texts[i][size];
    }
    for (size_t round = 0; round < EDDY_ISA_COUNT; round++) {
        pool.context->isa = isa_for(round);
        eddy_array *result = NULL;
        assert_ok(eddy_array_lower(&result, strings(rows[0], SIZES), &test_error));
        assert_texts(kept(result), rows[1], SIZES);
        assert_ok(eddy_array_upper(&result, strings(rows[0], SIZES), &test_error));
        assert_texts(kept(result), rows[2], SIZES);
    }
}

static void ignoring_case_folds_one_code_point_to_one(void **state) {
    (void)state;
    static const struct {
        const char *text;
        const char *pattern;
        bool matches;
    } CASES[] = {
        {"\u212a", "k", true},
        {"K", "\u212a", true},
        {"a long text that ends in a \u017fale, after seventy bytes or so of padding: SALE",
         "%SALE,%", true},
        {"a long text that has, after some seventy bytes or so of padding, a GooGle", "%gOOg%",
         true},
        {"a long text whose brackets differ from the pattern's only by one bit: [A]", "%{a}%",
         false},
        {"ΣΣ", "σς", true},
        {"ß", "ss", false},
        {"ß", "ẞ", true},
        {"İ", "i", false},
        {"ı", "I", false},
        {"İ", "_", true},
        {"Éa%", "é_\\%", true},
        {"A\nB", "a%b", true},
        {"A\\", "a\\", true},
        {"", "%", true},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES) * EDDY_ISA_COUNT; i++) {
        pool.context->isa = isa_for(i);
        size_t which = i / EDDY_ISA_COUNT;
        const char *texts[] = {CASES[which].text, NULL};
        const char *patterns[] = {CASES[which].pattern, "x"};
        eddy_array *each = strings(patterns, 2);
        eddy_array *result = NULL;
        assert_ok(
            eddy_array_like(&result, strings(texts, 2), each, EDDY_LIKE_IGNORE_CASE, &test_error));
        assert_reads(kept(result), CASES[which].matches ? "true|null" : "false|null");
        assert_ok(eddy_array_like(&result, strings(texts, 2), repeated(row_of(each, 0), 2),
                                  EDDY_LIKE_IGNORE_CASE | EDDY_LIKE_NEGATED, &test_error));
        assert_reads(kept(result), CASES[which].matches ? "false|null" : "true|null");
    }
}

static void binary_counts_bytes(void **state) {
    (void)state;
    const eddy_dtype *binary = eddy_dtype_binary(false);
    eddy_array *bytes = constant_of(eddy_bytes_of("\xc3\xa9\x80_z"), binary, 1);
    eddy_array *part = constant_of(eddy_bytes_of("\x80_"), binary, 1);
    eddy_array *position = NULL;
    eddy_array *result = NULL;
    assert_ok(eddy_array_strpos(&position, bytes, part, &test_error));
    assert_reads(kept(position), "3");
    assert_ok(eddy_array_contains(&result, computed(bytes), part, &test_error));
    assert_reads(kept(result), "true");
    assert_ok(eddy_array_substring(&result, bytes, position, NULL, &test_error));
    assert_texts(kept(result), (const char *[]){"\x80_z"}, 1);

    eddy_array *text = constant_of(eddy_bytes_of("z"), eddy_dtype_utf8(false), 1);
    assert_fails(eddy_array_contains(&result, bytes, text, &test_error), EDDY_ETYPE, "two texts");
    assert_fails(eddy_array_lower(&result, bytes, &test_error), EDDY_ETYPE, "needs text");
    assert_fails(eddy_array_byte_length(&result, position, &test_error), EDDY_ETYPE, "not i64");
    assert_fails(eddy_array_substring(&result, text, text, NULL, &test_error), EDDY_ETYPE,
                 "integers");
    assert_fails(eddy_array_like(&result, text, text, 4, &test_error), EDDY_EINVAL, "flags");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        column_test(functions_agree_with_plain_loops),
        column_test(byte_length_reads_no_string),
        column_test(byte_length_of_rows_taken_from_a_program),
        column_test(prefixes_and_empty_strings_are_tested_on_codes),
        column_test(views_order_as_their_bytes_do),
        column_test(full_case_may_change_the_length),
        column_test(ascii_case_at_every_size),
        column_test(ignoring_case_folds_one_code_point_to_one),
        column_test(binary_counts_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
