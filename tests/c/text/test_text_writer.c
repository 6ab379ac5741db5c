// The text writer's options, and the types that no file reaches. The command's tests cover the
// usual types.
#include <errno.h>

#include "base/basics.h"
#include "relay.h"
#include "text/output.h"

typedef struct capture {
    char text[256];
    size_t size;
    int code;
} capture;

static int collect(void *user, const void *text, size_t size) {
    capture *out = user;
    assert_true(size < sizeof out->text - out->size);
    memcpy(out->text + out->size, text, size);
    out->size += size;
    return out->code;
}

// A lazy batch with two rows of `value` in a column "v". Takes over the value.
static eddy_array *batch_of(eddy_context *context, eddy_scalar *value) {
    eddy_array *column;
    eddy_array *batch;
    eddy_bytes name = eddy_bytes_of("v");
    assert_ok(eddy_array_constant(&column, value, 2, &test_error));
    assert_ok(eddy_array_pack(&batch, context, &name, &column, 1, 2, &test_error));
    eddy_array_release(column);
    eddy_scalar_release(value);
    return batch;
}

static eddy_scalar *text_of(eddy_context *context, const char *text) {
    eddy_scalar *value;
    assert_ok(eddy_scalar_bytes(&value, context, eddy_dtype_utf8(false), eddy_bytes_of(text),
                                &test_error));
    return value;
}

// Takes over the item.
static eddy_scalar *wrap(eddy_context *context, const eddy_dtype *dtype, eddy_scalar *item) {
    eddy_scalar *value;
    assert_ok(eddy_scalar_nested(&value, context, dtype, &item, 1, &test_error));
    eddy_scalar_release(item);
    return value;
}

static void check_text(eddy_context *context, eddy_scalar *value, eddy_text_format format,
                       const char *expected) {
    eddy_array *batch = batch_of(context, value);
    eddy_text_writer_options options = {
        .struct_size = sizeof options, .format = format, .no_header = true};
    eddy_text_writer *writer;
    capture out = {0};
    assert_ok(eddy_text_writer_new(&writer, context, collect, &out, eddy_array_dtype(batch),
                                   &options, &test_error));
    assert_ok(eddy_text_writer_append(writer, batch, &test_error));
    assert_ok(eddy_text_writer_finish(writer, &test_error));
    assert_string_equal(out.text, expected);
    eddy_text_writer_release(writer);
    eddy_array_release(batch);
}

static void unions_and_variants_show_their_value(void **state) {
    const eddy_dtype *choice;
    eddy_field fields[] = {{eddy_bytes_of("n"), eddy_dtype_bool(false)},
                           {eddy_bytes_of("s"), eddy_dtype_utf8(false)}};
    assert_ok(eddy_dtype_union(&choice, *state, fields, (uint8_t[]){9, 4}, 2, false, &test_error));
    check_text(*state, wrap(*state, choice, text_of(*state, "a")), EDDY_TEXT_JSON_LINES,
               "{\"v\":\"a\"}\n{\"v\":\"a\"}\n");
    eddy_dtype_release(choice);

    const eddy_dtype *record;
    assert_ok(eddy_dtype_struct(&record, *state, &fields[1], 1, false, &test_error));
    eddy_scalar *variant =
        wrap(*state, eddy_dtype_variant(false), wrap(*state, record, text_of(*state, "a")));
    check_text(*state, variant, EDDY_TEXT_JSON_LINES,
               "{\"v\":{\"s\":\"a\"}}\n{\"v\":{\"s\":\"a\"}}\n");
    eddy_dtype_release(record);
}

static void check_ticks(eddy_context *context, eddy_temporal temporal, const char *zone,
                        const char *expected) {
    const eddy_dtype *dtype;
    eddy_scalar *value;
    assert_ok(
        eddy_dtype_temporal(&dtype, context, temporal, EDDY_SECONDS, zone, false, &test_error));
    assert_ok(eddy_scalar_int(&value, context, dtype, 61, &test_error));
    eddy_dtype_release(dtype);
    check_text(context, value, EDDY_TEXT_CSV, expected);
}

static void durations_and_unknown_zones_print(void **state) {
    check_ticks(*state, EDDY_TEMPORAL_DURATION, NULL, "PT61S\nPT61S\n");
    check_ticks(*state, EDDY_TEMPORAL_TIMESTAMP, "Mars/Olympus",
                "1970-01-01 00:01:01+00:00\n1970-01-01 00:01:01+00:00\n");
}

static void failures_are_reported(void **state) {
    eddy_array *batch = batch_of(*state, text_of(*state, ""));
    const eddy_dtype *dtype = eddy_array_dtype(batch);
    eddy_text_writer *writer;
    capture out = {.code = ENOSPC};
    assert_fails(eddy_text_writer_new(&writer, *state, collect, &out, eddy_dtype_bool(false), NULL,
                                      &test_error),
                 EDDY_ETYPE, "struct");
    assert_ok(eddy_text_writer_new(&writer, *state, collect, &out, dtype, NULL, &test_error));
    assert_fails(eddy_text_writer_append(writer, batch, &test_error), EDDY_EIO, "cannot write");
    assert_int_equal(test_error.os_error, ENOSPC);
    eddy_text_writer_release(writer);

    eddy_cell_formatter *formatter;
    eddy_bytes cell;
    assert_ok(eddy_cell_formatter_new(&formatter, *state, dtype, &test_error));
    assert_ok(eddy_cell_formatter_text(&cell, formatter, batch, 1, 0, &test_error));
    assert_true(cell.data != NULL && cell.size == 0);
    assert_fails(eddy_cell_formatter_text(&cell, formatter, batch, 2, 0, &test_error), EDDY_EINDEX,
                 "row 2");
    assert_fails(
        eddy_cell_formatter_text(&cell, formatter, eddy_array_child(batch, 0), 0, 0, &test_error),
        EDDY_ETYPE, "batch");
    eddy_cell_formatter_release(formatter);
    eddy_array_release(batch);
}

static void json_is_valid_even_if_the_text_is_not(void **state) {
    eddy_output output = {.context = *state};
    assert_ok(eddy_output_json_string(&output, eddy_bytes_of("\xc3\xa9\xff\x01\xe2"), &test_error));
    assert_true(eddy_bytes_are(eddy_output_bytes(&output), "\"\xc3\xa9\\ufffd\\u0001\\ufffd\""));
    eddy_buffer_release(&output.room);
}

// `json` gives the table.
static void check_csv(eddy_context *context, const char *json, eddy_text_writer_options options,
                      const char *expected) {
    relay trial = {.input = json, .writing = options};
    assert_ok(relay_run(&trial, context));
    assert_string_equal(trial.text, expected);
    free(trial.text);
}

static void text_that_looks_like_a_value_is_quoted(void **state) {
    check_csv(
        *state,
        "[\"\", null, \"NULL\", \"NA\", \"Y\", \"false\", \"08001\", \"1e5\", \"inf\", \" a\","
        "\"Jan 5 2020\", \"a;b\", \"a\\\"b\", \"1-URGENT\", \"Nancy\", \"a b\"]",
        (eddy_text_writer_options){0},
        "json\n\"\"\n\n\"NULL\"\n\"NA\"\n\"Y\"\n\"false\"\n\"08001\"\n\"1e5\"\n\"inf\"\n"
        "\" a\"\n\"Jan 5 2020\"\n\"a;b\"\n\"a\"\"b\"\n1-URGENT\nNancy\na b\n");
}

static void the_delimiter_and_null_can_be_chosen(void **state) {
    const char *json = "{\"a,b\":\"x,y\",\"7\":-1.5}{\"a,b\":\"x\\ty\",\"7\":0}{\"a,b\":\"none\"}";
    check_csv(*state, json, (eddy_text_writer_options){.delimiter = '\t', .null_value = "none"},
              "\"a,b\"\t\"7\"\nx,y\t-1.5\n\"x\ty\"\t0.0\n\"none\"\tnone\n");
    check_csv(*state, json,
              (eddy_text_writer_options){.delimiter = '-', .null_value = "0.0", .no_header = true},
              "x,y-\"-1.5\"\nx\ty-\"0.0\"\nnone-0.0\n");
    relay trial = {.input = json, .writing.delimiter = '"'};
    assert_fails(relay_run(&trial, *state), EDDY_EINVAL, "a delimiter is");
    trial.writing = (eddy_text_writer_options){.null_value = "a,b"};
    assert_fails(relay_run(&trial, *state), EDDY_EINVAL, "spelling of null");
    free(trial.text);
}

static void a_spreadsheet_runs_and_changes_nothing(void **state) {
    check_csv(
        *state,
        "{\"=a\":\"=1+1\",\"n\":-5,\"f\":-0.5}{\"=a\":\"+1\",\"n\":1234567890123456}"
        "{\"=a\":\"-x\",\"n\":999999999999999,\"f\":-Infinity}{\"=a\":\"@a\\\"\"}"
        "{\"=a\":\"\\tx\"}{\"=a\":\"\\rx\"}{\"=a\":\" =1\"}{\"=a\":\"08001\"}{\"=a\":\"a=b\"}",
        (eddy_text_writer_options){.spreadsheet = true},
        "\xef\xbb\xbf\"'=a\",n,f\r\n\"'=1+1\",-5,-0.5\r\n\"'+1\",\"=\"\"1234567890123456\"\"\",\r\n"
        "\"'-x\",999999999999999,\"'-inf\"\r\n\"'@a\"\"\",,\r\n\"'\tx\",,\r\n\"'\rx\",,\r\n"
        "\"' =1\",,\r\n\"=\"\"08001\"\"\",,\r\na=b,,\r\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(unions_and_variants_show_their_value),
        context_test(durations_and_unknown_zones_print),
        context_test(text_that_looks_like_a_value_is_quoted),
        context_test(the_delimiter_and_null_can_be_chosen),
        context_test(a_spreadsheet_runs_and_changes_nothing),
        context_test(failures_are_reported),
        context_test(json_is_valid_even_if_the_text_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
