// Round trips through the streaming writer, and what its bytes do not depend on.
#include "encodings/chunked.h"
#include "encodings/dict.h"
#include "file/file.h"
#include "file/layout.h"
#include "written_file.h"

static void expect_same_bytes(written expected, written found) {
    assert_int_equal(found.size, expected.size);
    assert_true(memcmp(found.data, expected.data, found.size) == 0);
    free(found.data);
}

static void test_tables_of_any_length_round_trip(void **state) {
    static const size_t LENGTHS[] = {0, 1, 2, 1023, 1024, 1025, 2048, 4500};
    for (size_t i = 0; i < EDDY_COUNT_OF(LENGTHS); i++) {
        eddy_array *table = make_mixed_table(*state, LENGTHS[i]);
        written file =
            write_table(table, (eddy_writer_options){.chunk_rows = 1024, .zone_rows = 512}, 700);
        expect_table(file, table);
        free(file.data);
        eddy_array_release(table);
    }
}

static void test_options_round_trip(void **state) {
    static const eddy_writer_options OPTIONS[] = {
        {0},
        {.compact = true, .chunk_rows = 2048, .no_checksums = true},
        {.oldest_reader = "0.37", .chunk_rows = 2048, .zone_rows = 1024},
        {.oldest_reader = "0.56.0", .chunk_rows = 777, .zone_rows = 1000},
        {.chunk_rows = 300, .zone_rows = 1},
        {.memory_limit = 1 << 20, .zone_rows = 16},
    };
    eddy_array *table = make_mixed_table(*state, 5000);
    for (size_t i = 0; i < EDDY_COUNT_OF(OPTIONS); i++) {
        written file = write_table(table, OPTIONS[i], 5000);
        expect_table(file, table);
        free(file.data);
    }
    eddy_array_release(table);
}

static void test_bytes_depend_on_neither_batches_nor_threads(void **state) {
    static const eddy_writer_options OPTIONS[] = {{.chunk_rows = 256, .zone_rows = 100},
                                                  {.memory_limit = 1 << 20}};
    static const uint64_t BATCH_ROWS[] = {1, 7, 256, 1000, 4097};
    eddy_array *table = make_mixed_table(*state, 6000);
    for (size_t k = 0; k < EDDY_COUNT_OF(OPTIONS); k++) {
        eddy_writer_options options = OPTIONS[k];
        written expected = write_table(table, options, table->length);
        for (size_t i = 0; i < EDDY_COUNT_OF(BATCH_ROWS); i++) {
            options.threads = i % 2 == 0 ? 4 : 1;
            expect_same_bytes(expected, write_table(table, options, BATCH_ROWS[i]));
        }
        free(expected.data);
    }
    eddy_array_release(table);
}

static void test_bytes_depend_on_neither_isa_nor_encoding(void **state) {
    eddy_writer_options options = {.chunk_rows = 4096, .zone_rows = 1024};
    eddy_array *table = make_mixed_table(*state, 20000);
    written expected = write_table(table, options, table->length);

    eddy_context_options baseline = {.struct_size = sizeof baseline, .max_isa = "baseline"};
    eddy_context *other = NULL;
    assert_ok(eddy_context_new(&other, &baseline, &test_error));
    eddy_array *halves[2] = {NULL, NULL};
    eddy_array *plain = NULL;
    eddy_array *joined = NULL;
    assert_ok(eddy_array_materialize(&plain, table, EDDY_STRINGS_PLAIN, &test_error));
    assert_ok(eddy_array_slice(&halves[0], plain, 0, 9999, &test_error));
    assert_ok(eddy_array_slice(&halves[1], table, 9999, table->length, &test_error));
    assert_ok(eddy_array_concatenate(&joined, halves, 2, &test_error));
    written found = {0};
    eddy_writer *writer = NULL;
    options.threads = 3;
    assert_ok(try_write(&writer, &found, other, joined, options, joined->length));
    expect_same_bytes(expected, found);

    eddy_writer_release(writer);
    eddy_context_release(other);
    eddy_array *arrays[] = {joined, halves[0], halves[1], plain, table};
    for (size_t i = 0; i < EDDY_COUNT_OF(arrays); i++)
        eddy_array_release(arrays[i]);
    free(expected.data);
}

static size_t count_nodes(const eddy_array *layout, const eddy_encoding *encoding) {
    size_t count = layout->encoding == encoding;
    for (size_t i = 0; i < layout->child_count; i++)
        count += count_nodes(layout->children[i], encoding);
    return count;
}

// Round-trips one column, and counts the layouts of a kind in the file.
static size_t count_layouts(eddy_array *column, eddy_writer_options options,
                            const eddy_encoding *encoding) {
    eddy_array *table = make_table(column->context, &column, 1);
    written file = write_table(table, options, 5000);
    expect_table(file, table);
    eddy_file *opened = open_written(table->context, file);
    eddy_array *layout = NULL;
    assert_ok(eddy_layout_column(&layout, opened->containers[0], 0, &test_error));
    // The file's own statistics are read as a zone map over the column.
    assert_ptr_equal(layout->encoding, &eddy_encoding_zoned);
    size_t count = count_nodes(layout->children[0], encoding);
    eddy_array_release(layout);
    eddy_file_release(opened);
    free(file.data);
    eddy_array_release(table);
    return count;
}

static uint64_t nulls_come_late(uint64_t row) {
    return row > 9000 && row % 5 == 0 ? TEST_NULL
                                      : scrambled(scrambled(row) % (10 + row / 1000)) >> 8;
}

static uint64_t outgrows_byte_codes(uint64_t row) {
    return scrambled(scrambled(row) % (row < 12000 ? 20 : 300)) >> 8;
}

static uint64_t stops_repeating(uint64_t row) {
    return scrambled(row < 12000 ? scrambled(row) % 300 : row) >> 8;
}

static void test_dictionaries_are_shared_while_they_pay(void **state) {
    static const struct {
        row_maker *maker;
        size_t dictionaries;
    } CASES[] = {{nulls_come_late, 1},
                 {outgrows_byte_codes, 2},
                 {stops_repeating, 1},
                 {scrambled, 0},
                 {always_null, 0}};
    static const test_shape SHAPES[] = {TEST_I64, TEST_STRING};
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        for (size_t k = 0; k < EDDY_COUNT_OF(SHAPES); k++) {
            eddy_writer_options options = {.chunk_rows = 4096,
                                           .oldest_reader = i % 2 == 0 ? "0.36" : NULL};
            eddy_array *column = make_column(*state, SHAPES[k], CASES[i].maker, 24576);
            assert_int_equal(count_layouts(column, options, &eddy_encoding_dict),
                             CASES[i].dictionaries);
        }
    }
}

static void test_layouts_that_give_nothing_are_left_out(void **state) {
    eddy_writer_options none = {0};
    const eddy_encoding *zoned = &eddy_encoding_zoned;
    assert_int_equal(count_layouts(make_column(*state, TEST_I64, rising, 8193), none, zoned), 1);
    assert_int_equal(count_layouts(make_column(*state, TEST_I64, rising, 8192), none, zoned), 0);
    assert_int_equal(
        count_layouts(make_column(*state, TEST_I64, few_with_nulls, 20000), none, zoned), 0);
    assert_int_equal(
        count_layouts(make_column(*state, TEST_I64, rising, 9000), none, &eddy_encoding_chunked),
        0);
    assert_int_equal(count_layouts(make_column(*state, TEST_STRING, few_with_nulls, 9000), none,
                                   &eddy_encoding_dict),
                     0);
}

static void test_a_root_that_is_no_table(void **state) {
    eddy_array *column = make_column(*state, TEST_STRING, many_with_nulls, 3000);
    written file = write_table(column, (eddy_writer_options){.zone_rows = 500}, 1000);
    eddy_bytes name = eddy_bytes_of("value");
    eddy_array *table = NULL;
    assert_ok(eddy_array_pack(&table, *state, &name, &column, 1, column->length, &test_error));
    expect_table(file, table);
    eddy_array_release(table);
    eddy_array_release(column);
    free(file.data);

    assert_ok(eddy_array_pack(&table, *state, NULL, NULL, 0, 77, &test_error));
    file = write_table(table, (eddy_writer_options){0}, 10);
    eddy_file *opened = open_written(*state, file);
    assert_int_equal(eddy_file_row_count(opened), 77);
    eddy_file_release(opened);
    eddy_array_release(table);
    free(file.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_tables_of_any_length_round_trip),
        context_test(test_options_round_trip),
        context_test(test_bytes_depend_on_neither_batches_nor_threads),
        context_test(test_bytes_depend_on_neither_isa_nor_encoding),
        context_test(test_dictionaries_are_shared_while_they_pay),
        context_test(test_layouts_that_give_nothing_are_left_out),
        context_test(test_a_root_that_is_no_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
