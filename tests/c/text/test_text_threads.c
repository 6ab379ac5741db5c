// The text reader on several threads, on large or failing input, and on failing memory.
#include <stdio.h>
#include <stdlib.h>

#include "base/basics.h"
#include "support/harness.h"
#include "support/text_table.h"
#include "text/read/digits.h"
#include "text/read/numbers.h"

// A CSV file, and what reading it must show.
typedef struct sample {
    char *text;
    size_t size;
    char *expected;
} sample;

// Quoted fields hold what look like rows. The last row makes doubles of a column of integers.
static sample make_sample(size_t rows) {
    sample made;
    size_t expected_size;
    FILE *text = open_memstream(&made.text, &made.size);
    FILE *expected = open_memstream(&made.expected, &expected_size);
    (void)fputs("id,note,size\n", text);
    (void)fputs("struct(id: i64?, note: utf8?, size: f64?)\n", expected);
    uint64_t seed = rows;
    for (size_t row = 0; row < rows; row++) {
        (void)fprintf(text, "%zu,\"x", row);
        (void)fprintf(expected, "{\"id\":%zu,\"note\":\"x", row);
        for (uint64_t lines = test_random(&seed) % 9; lines > 0; lines--) {
            (void)fputs("\n1,\"\"é\"\",2", text);
            (void)fputs("\\n1,\\\"é\\\",2", expected);
        }
        (void)fprintf(text, "\",%zu%s\r\n", row % 7, row + 1 == rows ? ".5" : "");
        (void)fprintf(expected, "\",\"size\":%zu%s}\n", row % 7, row + 1 == rows ? ".5" : ".0");
    }
    (void)fclose(text);
    (void)fclose(expected);
    return made;
}

static void free_sample(sample *made) {
    free(made->text);
    free(made->expected);
}

static test_text text_of(const char *text, size_t size) {
    return (test_text){.bytes = {(const uint8_t *)text, size}};
}

static void threads_and_chunks_do_not_change_the_table(void **state) {
    sample made = make_sample(3000);
    for (unsigned round = 0; round < 12; round++) {
        eddy_text_reader_options options = {.threads = 1 + round % 4,
                                            .is_provisional = round % 3 != 0,
                                            .batch_bytes = 37 + (size_t)round * round * 99};
        test_text text = text_of(made.text, made.size);
        char *shown;
        assert_ok(test_text_read(&shown, *state, &text, options, &test_error));
        assert_true(strcmp(shown, made.expected) == 0);
        assert_int_equal(text.restarts, options.is_provisional);
        free(shown);
    }
    free_sample(&made);
}

static void a_flag_stops_the_reader(void **state) {
    sample made = make_sample(1000);
    test_text text = text_of(made.text, made.size);
    eddy_cancel *cancel;
    assert_ok(eddy_cancel_new(&cancel, *state, &test_error));
    eddy_text_reader_options options = {.threads = 3, .batch_bytes = 500, .cancel = cancel};
    eddy_text_reader *reader;
    eddy_array *batch;
    assert_ok(test_text_open(&reader, *state, &text, options, &test_error));
    assert_ok(eddy_text_reader_next(&batch, reader, &test_error));
    eddy_array_release(batch);

    eddy_cancel_request(cancel);
    eddy_text_reader *late;
    assert_fails(test_text_open(&late, *state, &text, options, &test_error), EDDY_ECANCELED, "");
    eddy_cancel_release(cancel);
    assert_fails(eddy_text_reader_next(&batch, reader, &test_error), EDDY_ECANCELED, "");
    assert_fails(eddy_text_reader_restart(reader, &test_error), EDDY_ECANCELED, "");
    eddy_text_reader_release(reader);
    free_sample(&made);
}

static void a_reader_can_be_dropped_or_restarted_midway(void **state) {
    sample made = make_sample(1000);
    for (unsigned round = 0; round < 10; round++) {
        test_text text = text_of(made.text, made.size);
        eddy_text_reader *reader;
        eddy_array *first;
        eddy_array *again;
        eddy_text_reader_options options = {
            .threads = 3, .is_provisional = true, .batch_bytes = 500};
        assert_ok(test_text_open(&reader, *state, &text, options, &test_error));
        assert_ok(eddy_text_reader_next(&first, reader, &test_error));
        assert_true(eddy_text_reader_progress(reader) > 0 &&
                    eddy_text_reader_progress(reader) < 0.1);
        assert_ok(eddy_text_reader_restart(reader, &test_error));
        assert_ok(eddy_text_reader_next(&again, reader, &test_error));
        eddy_text_reader_release(reader);
        assert_int_equal(eddy_array_length(first), eddy_array_length(again));
        eddy_array_release(first);
        eddy_array_release(again);
    }
    free_sample(&made);
}

static void any_read_may_fail(void **state) {
    sample made = make_sample(100);
    size_t failures = 0;
    for (size_t failing = 1;; failing++) {
        test_text text = text_of(made.text, made.size);
        text.failing_read = failing;
        eddy_text_reader_options options = {
            .threads = 1 + failing % 2, .is_provisional = true, .batch_bytes = 300};
        char *shown;
        eddy_status status = test_text_read(&shown, *state, &text, options, &test_error);
        // A read ahead of the sample may fail unnoticed.
        if (status == EDDY_OK)
            assert_string_equal(shown, made.expected);
        else
            assert_fails(status, EDDY_EIO, "cannot read sample");
        free(shown);
        failures += status != EDDY_OK;
        if (text.reads < failing)
            break;
    }
    assert_true(failures > 20);
    free_sample(&made);
}

typedef struct ration {
    _Atomic size_t calls;
    size_t failing_call;
    _Atomic size_t live;
} ration;

static void *allocate_from_ration(void *user, size_t size, size_t alignment) {
    ration *left = user;
    void *memory = NULL;
    if (++left->calls >= left->failing_call || posix_memalign(&memory, alignment, size) != 0)
        return NULL;
    left->live += size;
    return memory;
}

static void release_to_ration(void *user, void *memory, size_t size) {
    ((ration *)user)->live -= size;
    free(memory);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    const char csv[] = "Title\n\na;a;b;c;\n1;\xe9;1,5;31.01.2024;\n2;;;;\n3;;;;\n4;;;;\n5;;;;\n"
                       "12345678901234567890;x;;;\n";
    eddy_column_type type = {"b", "DECIMAL(4, 1)"};
    const char *const nulls[] = {"-"};
    eddy_status status = EDDY_ENOMEM;
    size_t failing = 0;
    while (status == EDDY_ENOMEM) {
        ration left = {.failing_call = ++failing};
        eddy_allocator allocator = {allocate_from_ration, release_to_ration, &left};
        eddy_context_options settings = {
            .struct_size = sizeof settings, .allocator = &allocator, .pool_limit = 1};
        eddy_text_reader_options options = {.is_provisional = true,
                                            .batch_bytes = 8,
                                            .column_types = &type,
                                            .column_type_count = 1,
                                            .null_values = nulls,
                                            .null_value_count = 1,
                                            .has_null_values = true};
        eddy_context *context = NULL;
        char *shown = NULL;
        test_text text = text_of(csv, sizeof csv - 1);
        status = eddy_context_new(&context, &settings, &test_error);
        if (status == EDDY_OK)
            status = test_text_read(&shown, context, &text, options, &test_error);
        if (status == EDDY_OK)
            assert_non_null(
                strstr(shown, "{\"a\":1,\"a_1\":\"é\",\"b\":1.5,\"c\":\"2024-01-31\"}"));
        free(shown);
        eddy_context_release(context);
        assert_int_equal(left.live, 0);
    }
    assert_ok(status);
    assert_true(failing > 100);
}

// `head`, `count` times `piece`, and `tail`.
static test_text repeat(const char *head, const char *piece, size_t count, const char *tail) {
    char *text = malloc(strlen(head) + count * strlen(piece) + strlen(tail) + 1);
    assert_non_null(text);
    char *end = stpcpy(text, head);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, piece);
    return text_of(text, (size_t)(stpcpy(end, tail) - text));
}

typedef struct outcome {
    eddy_status status;
    uint64_t rows;
    size_t columns;
    double passes; // The bytes read, over the size of the text.
} outcome;

// Frees the text.
static outcome read_within(size_t memory_limit, test_text text, eddy_text_reader_options options) {
    eddy_context_options settings = {.struct_size = sizeof settings, .memory_limit = memory_limit};
    eddy_context *context;
    assert_ok(eddy_context_new(&context, &settings, &test_error));
    options.is_provisional = true;
    eddy_text_reader *reader;
    outcome got = {.status = test_text_open(&reader, context, &text, options, &test_error)};
    for (bool has_more = true; has_more && got.status == EDDY_OK;) {
        eddy_array *batch;
        got.columns = eddy_dtype_field_count(eddy_text_reader_dtype(reader));
        got.status = eddy_text_reader_next(&batch, reader, &test_error);
        has_more = batch != NULL;
        got.rows += has_more ? eddy_array_length(batch) : 0;
        eddy_array_release(batch);
    }
    eddy_text_reader_release(reader);
    got.passes =
        (double)eddy_context_counter(context, EDDY_COUNTER_BYTES_READ) / (double)text.bytes.size;
    eddy_context_release(context);
    free((void *)text.bytes.data);
    return got;
}

static void memory_and_work_stay_in_proportion(void **state) {
    (void)state;
    eddy_text_reader_options options = {.threads = 2, .batch_bytes = 32 << 10};
    outcome got =
        read_within(3 << 20, repeat("a,b\n", "123456,some longer text\n", 400000, ""), options);
    assert_ok(got.status);
    assert_int_equal(got.rows, 400000);
    assert_true(got.passes < 1.1);

    options.max_row_bytes = 1 << 20;
    got = read_within(16 << 20, repeat("a,b\n1,\"2\n", "3,4\n", 2000000, ""), options);
    assert_fails(got.status, EDDY_ELIMIT, "line 2 starts a row of more than 1048576 bytes");
    assert_true(got.passes < 0.5);

    options = (eddy_text_reader_options){0};
    got = read_within(64 << 20, repeat("a,b\n1,\"", "\"\",\n", 500000, "\"\n"), options);
    assert_ok(got.status);
    assert_int_equal(got.rows, 1);

    options.pad_rows = true;
    got = read_within(256 << 20, repeat("", "a,", 99999, "a\n1\n2\n"), options);
    assert_ok(got.status);
    assert_int_equal(got.columns, 100000);
    assert_int_equal(got.rows, 2);

    got = read_within(64 << 20, repeat("", "a,", 200000, "a\n"), options);
    assert_fails(got.status, EDDY_ELIMIT, "200001 columns, and the limit is 200000");
}

static void quick_parsers_agree_with_the_c_library(void **state) {
    (void)state;
    uint64_t seed = 3;
    size_t taken = 0;
    for (int round = 0; round < 200000; round++) {
        char text[48] = {0};
        size_t size = 1 + test_random(&seed) % 18;
        for (size_t i = 0; i < 40; i++)
            text[i] = "01234567890123456789012345.-/:"[test_random(&seed) % 30];
        eddy_bytes cell = {(const uint8_t *)text, size};
        int64_t integer;
        double real;
        bool is_integer = eddy_quick_integer(&integer, cell);
        bool is_real = eddy_quick_double(&real, cell, '.');
        text[size] = '\0';
        char *end;
        if (is_integer)
            assert_true(strtoll(text, &end, 10) == integer && *end == '\0');
        if (is_real)
            assert_true(strtod(text, &end) == real && *end == '\0');
        taken += is_integer + is_real;
    }
    assert_true(taken > 100000);
    for (int32_t days = -719162; days < 2932897; days += 11) {
        char text[EDDY_TEMPORAL_TEXT_SIZE] = {0};
        eddy_bytes cell = {(const uint8_t *)text, eddy_format_date(text, days, EDDY_DAYS)};
        int32_t parsed;
        assert_true(eddy_quick_date(&parsed, cell) ? parsed == days
                                                   : strstr(text, "-02-29") != NULL);
    }
}

// What a program prints of a double is one, and the same with another last digit is not.
static void printed_doubles_are_told_from_longer_numbers(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 20000; round++) {
        uint64_t bits = test_random(&seed) >> 12 | (uint64_t)(1023 - 12 + round % 40) << 52;
        double value;
        memcpy(&value, &bits, sizeof value);
        char text[64];
        int size = snprintf(text, sizeof text, round % 2 == 0 ? "%.17g" : "%.18e", value);
        eddy_numeral numeral;
        double read;
        assert_true(eddy_numeral_parse(&numeral, eddy_bytes_of(text), '.'));
        assert_true(eddy_numeral_to_f64(&read, &numeral) && read == value);
        if (round % 2 == 0)
            continue;
        char *last_digit = &text[size - strlen("0e+00")];
        *last_digit = *last_digit == '7' ? '3' : '7';
        assert_true(eddy_numeral_parse(&numeral, eddy_bytes_of(text), '.'));
        assert_false(eddy_numeral_to_f64(&read, &numeral));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(threads_and_chunks_do_not_change_the_table),
        context_test(a_reader_can_be_dropped_or_restarted_midway),
        context_test(a_flag_stops_the_reader),
        context_test(any_read_may_fail),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(memory_and_work_stay_in_proportion),
        cmocka_unit_test(printed_doubles_are_told_from_longer_numbers),
        cmocka_unit_test(quick_parsers_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
