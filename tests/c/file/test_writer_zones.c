// The zone maps and statistics that the writer stores and hands back.
#include <math.h>

#include "file/write/bounds.h"
#include "written_file.h"

static const char *const READERS[] = {"0.36", "0.95"};

static void expect_scan(const eddy_file *file, const char *where, uint64_t rows,
                        uint64_t zones_skipped) {
    eddy_scan_options options = {.struct_size = sizeof options, .where = where};
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
    uint64_t found = 0;
    for (eddy_array *batch = NULL;; eddy_array_release(batch)) {
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        if (batch == NULL)
            break;
        found += batch->length;
    }
    assert_int_equal(found, rows);
    assert_int_equal(eddy_scan_counter(scan, EDDY_COUNTER_ZONES_SKIPPED), zones_skipped);
    eddy_scan_release(scan);
}

static uint64_t null_in_third_zone(uint64_t row) {
    return row / 1000 == 2 ? TEST_NULL : 10000 + row;
}

static uint64_t true_in_last_row(uint64_t row) {
    return row == 9999;
}

static eddy_array *make_floats(eddy_context *context, size_t count) {
    double *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = i == 1500 || i / 1000 == 4 ? NAN : -(double)i;
    values[1] = 0.0;
    eddy_array *array = make_fixed(context, eddy_dtype_primitive(EDDY_F64, false), values, count);
    free(values);
    return array;
}

static eddy_array *make_zoned_table(eddy_context *context) {
    eddy_array *columns[] = {
        make_column(context, TEST_I64, null_in_third_zone, 10000),
        make_column(context, TEST_STRING, null_in_third_zone, 10000),
        make_floats(context, 10000),
        make_column(context, TEST_BOOL, true_in_last_row, 10000),
        make_column(context, TEST_LIST, null_in_third_zone, 10000),
    };
    return make_table(context, columns, EDDY_COUNT_OF(columns));
}

static void test_zones_prune(void **state) {
    eddy_array *table = make_zoned_table(*state);
    for (size_t i = 0; i < EDDY_COUNT_OF(READERS); i++) {
        // Chunks end in the middle of zones.
        eddy_writer_options options = {
            .oldest_reader = READERS[i], .zone_rows = 1000, .chunk_rows = 1536};
        written bytes = write_table(table, options, 3333);
        eddy_file *file = open_written(*state, bytes);
        expect_scan(file, "c0 = 15999", 1, 9);
        expect_scan(file, "c0 IS NULL", 1000, 9);
        expect_scan(file, "c1 = '16000'", 1, 9);
        expect_scan(file, "c1 IS NOT NULL", 9000, 1);
        expect_scan(file, "c2 < -9000", 999, 8); // A zone of only NaN has no bounds to go by.
        expect_scan(file, "c2 > 5", 1001, 8);
        expect_scan(file, "c3", 1, 9);
        expect_scan(file, "c4 IS NULL", 1000, 9);
        eddy_file_release(file);
        free(bytes.data);
    }
    eddy_array_release(table);
}

static void test_a_zone_table_written_in_parts_prunes(void **state) {
    eddy_array *table = make_zoned_table(*state);
    written bytes =
        write_table(table, (eddy_writer_options){.zone_rows = 2, .memory_limit = 1 << 20}, 3333);
    eddy_file *file = open_written(*state, bytes);
    expect_scan(file, "c0 = 10001", 1, 4999);
    expect_scan(file, "c1 = '19998'", 1, 4999);
    eddy_file_release(file);
    free(bytes.data);
    eddy_array_release(table);
}

static eddy_statistics statistics_of(const eddy_writer *writer, size_t column) {
    eddy_statistics found;
    assert_ok(eddy_writer_statistics(&found, writer, &column, 1, &test_error));
    assert_true(found.has_null_count && found.has_nan_count);
    return found;
}

static void test_statistics_are_handed_back_and_stored(void **state) {
    eddy_array *table = make_zoned_table(*state);
    written bytes = {0};
    eddy_writer *writer = NULL;
    assert_ok(try_write(&writer, &bytes, *state, table, (eddy_writer_options){.zone_rows = 1 << 20},
                        999));
    eddy_statistics found = statistics_of(writer, 0);
    assert_int_equal(eddy_scalar_as_int(found.min), 10000);
    assert_int_equal(eddy_scalar_as_int(found.max), 19999);
    assert_int_equal(found.null_count, 1000);
    assert_true(found.is_min_exact && found.is_max_exact);
    eddy_statistics_release(&found);

    found = statistics_of(writer, 2);
    assert_true(eddy_scalar_as_float(found.min) == -9999);
    assert_true(eddy_scalar_as_float(found.max) == 0 && !signbit(eddy_scalar_as_float(found.max)));
    assert_int_equal(found.nan_count, 1001);
    eddy_statistics_release(&found);

    found = statistics_of(writer, 4);
    assert_null(found.min);
    assert_int_equal(found.null_count, 1000);
    assert_fails(eddy_writer_statistics(&found, writer, (size_t[]){5}, 1, &test_error), EDDY_EINDEX,
                 "no field 5");

    eddy_file *file = open_written(*state, bytes);
    expect_scan(file, "c0 > 19999", 0, 1);
    expect_scan(file, "c0 >= 19999", 1, 0);
    expect_scan(file, "c1 < '10000'", 0, 1);
    eddy_file_release(file);
    eddy_writer_release(writer);
    free(bytes.data);
    eddy_array_release(table);
}

static void test_values_under_a_null_struct_do_not_count(void **state) {
    eddy_array *field = without_nulls(make_column(*state, TEST_I64, rising, 3000));
    eddy_array *parent = with_nulls(make_table(*state, &field, 1), null_in_third_zone);
    eddy_array *table = make_table(*state, &parent, 1);
    written bytes = {0};
    eddy_writer *writer = NULL;
    assert_ok(
        try_write(&writer, &bytes, *state, table, (eddy_writer_options){.zone_rows = 500}, 3000));
    assert_int_equal(statistics_of(writer, 0).null_count, 1000);
    eddy_statistics found;
    assert_ok(eddy_writer_statistics(&found, writer, (size_t[]){0, 0}, 2, &test_error));
    assert_int_equal(eddy_scalar_as_int(found.max), 1999);
    assert_int_equal(found.null_count, 1000);
    eddy_statistics_release(&found);

    eddy_file *file = open_written(*state, bytes);
    expect_scan(file, "c0.c0 IS NULL", 1000, 0);
    expect_scan(file, "c0.c0 >= 1999", 1, 0);
    eddy_file_release(file);
    eddy_writer_release(writer);
    free(bytes.data);
    eddy_array_release(table);
}

// `tail` after enough of `filler` to make `size` bytes, of which a bound keeps the first.
static eddy_bound padded(char filler, const char *tail, size_t size) {
    uint8_t text[2 * EDDY_BOUND_BYTES];
    memset(text, filler, sizeof text);
    memcpy(text + size - strlen(tail), eddy_bytes_of(tail).data, strlen(tail));
    eddy_bound bound = {.text = {.size = (uint8_t)EDDY_MIN(size, EDDY_BOUND_BYTES + 1)}};
    memcpy(bound.text.bytes, text, bound.text.size);
    return bound;
}

static void expect_cut(eddy_bound value, bool is_utf8, eddy_bound lower, eddy_bound upper) {
    eddy_bound cut = value;
    eddy_bound_cut_below(&cut, is_utf8);
    assert_true(eddy_bytes_equal(eddy_bound_text(&cut), eddy_bound_text(&lower)));
    assert_true(eddy_bound_cut_above(&value, is_utf8));
    assert_true(eddy_bytes_equal(eddy_bound_text(&value), eddy_bound_text(&upper)));
}

static void test_long_strings_are_cut_to_bounds(void **state) {
    (void)state;
    eddy_bound whole = padded('a', "", 64);
    expect_cut(whole, true, whole, whole);
    expect_cut(padded('a', "", 65), true, whole, padded('a', "b", 64));
    // A character that straddles the limit, one whose successor carries, one whose successor is
    // longer, and the one before the surrogates.
    expect_cut(padded('a', "\u20ac", 65), true, padded('a', "", 62), padded('a', "b", 62));
    expect_cut(padded('a', "\u00ffz", 65), true, padded('a', "\u00ff", 64),
               padded('a', "\u0100", 64));
    expect_cut(padded('a', "\x7fz", 65), true, padded('a', "\x7f", 64), padded('a', "b", 63));
    expect_cut(padded('a', "\ud7ffz", 65), true, padded('a', "\ud7ff", 64), padded('a', "b", 61));
    expect_cut(padded('a', "\xff\xffz", 65), false, padded('a', "\xff\xff", 64),
               padded('a', "b", 62));
    eddy_bound greatest = padded('\xff', "", 65);
    assert_false(eddy_bound_cut_above(&greatest, false));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_zones_prune),
        context_test(test_a_zone_table_written_in_parts_prunes),
        context_test(test_statistics_are_handed_back_and_stored),
        context_test(test_values_under_a_null_struct_do_not_count),
        cmocka_unit_test(test_long_strings_are_cut_to_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
