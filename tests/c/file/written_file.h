// What the tests of the writer share: tables made from numbers, and files kept in memory.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "array/logic.h"
#include "encodings/finish.h"
#include "encodings/finish/parts.h"
#include "engine/run.h"
#include "support/cursor_check.h"
#include "support/harness.h"

typedef struct written {
    uint8_t *data;
    size_t size;
    size_t capacity;
} written;

static inline int keep_bytes(void *user, const void *bytes, size_t size) {
    written *file = user;
    if (file->size + size > file->capacity) {
        file->capacity = 2 * (file->size + size);
        uint8_t *grown = realloc(file->data, file->capacity);
        assert_non_null(grown);
        file->data = grown;
    }
    eddy_copy(file->data + file->size, bytes, size);
    file->size += size;
    return 0;
}

typedef uint64_t row_maker(uint64_t row);

static inline uint64_t scrambled(uint64_t row) {
    return test_random(&row);
}

static inline uint64_t rising(uint64_t row) {
    return row;
}

static inline uint64_t few_with_nulls(uint64_t row) {
    return scrambled(row) % 11 == 0 ? TEST_NULL : scrambled(row) % 7 * 1000003;
}

static inline uint64_t many_with_nulls(uint64_t row) {
    return row / 700 % 5 == 3 ? TEST_NULL : scrambled(row) >> 24;
}

static inline uint64_t always_null(uint64_t row) {
    return row | TEST_NULL;
}

static inline eddy_array *make_column(eddy_context *context, test_shape shape, row_maker *maker,
                                      size_t count) {
    uint64_t *rows = calloc(count + 1, sizeof *rows);
    assert_non_null(rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = maker(i);
    eddy_array *column = test_shaped(context, shape, rows, count);
    free(rows);
    return column;
}

// A plain array without nulls, over a copy of values in the dtype's lane.
static inline eddy_array *make_fixed(eddy_context *context, const eddy_dtype *dtype,
                                     const void *values, size_t count) {
    eddy_buffer buffer;
    assert_ok(eddy_buffer_new_copy(&buffer, context, values, count * eddy_lane_size(dtype->lane),
                                   &test_error));
    eddy_array *array = NULL;
    assert_ok(eddy_plain_fixed(&array, context, dtype, count, buffer, NULL, &test_error));
    eddy_buffer_release(&buffer);
    return array;
}

// A struct of `columns`, which it releases, named c0, c1 and so on.
static inline eddy_array *make_table(eddy_context *context, eddy_array **columns, size_t count) {
    char(*texts)[24] = calloc(count, sizeof *texts);
    eddy_bytes *names = calloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        (void)snprintf(texts[i], sizeof texts[i], "c%zu", i);
        names[i] = eddy_bytes_of(texts[i]);
    }
    eddy_array *table = NULL;
    assert_ok(
        eddy_array_pack(&table, context, names, columns, count, columns[0]->length, &test_error));
    for (size_t i = 0; i < count; i++)
        eddy_array_release(columns[i]);
    free(names);
    free((void *)texts);
    return table;
}

static inline eddy_status append_rows(eddy_writer *writer, const eddy_array *table, uint64_t start,
                                      uint64_t stop) {
    eddy_array *batch = NULL;
    EDDY_TRY(eddy_array_slice(&batch, table, start, stop, &test_error));
    eddy_status status = eddy_writer_append(writer, batch, &test_error);
    eddy_array_release(batch);
    return status;
}

// Leaves the writer for the caller to release, on failure too.
static inline eddy_status try_write(eddy_writer **writer, written *file, eddy_context *context,
                                    const eddy_array *table, eddy_writer_options options,
                                    uint64_t batch_rows) {
    options.struct_size = sizeof options;
    EDDY_TRY(eddy_writer_open_sink(writer, context, keep_bytes, file, table->dtype, &options,
                                   &test_error));
    for (uint64_t start = 0; start < table->length; start += batch_rows)
        EDDY_TRY(append_rows(*writer, table, start, EDDY_MIN(start + batch_rows, table->length)));
    return eddy_writer_finish(*writer, &test_error);
}

static inline written write_table(const eddy_array *table, eddy_writer_options options,
                                  uint64_t batch_rows) {
    written file = {0};
    eddy_writer *writer = NULL;
    assert_ok(try_write(&writer, &file, table->context, table, options, batch_rows));
    assert_int_equal(eddy_writer_row_count(writer), table->length);
    assert_int_equal(eddy_writer_byte_count(writer), file.size);
    eddy_writer_release(writer);
    return file;
}

static inline eddy_file *open_written(eddy_context *context, written file) {
    eddy_file *opened = NULL;
    assert_ok(eddy_file_open_memory(&opened, context, (eddy_bytes){file.data, file.size}, NULL,
                                    &test_error));
    return opened;
}

// The file must hold the rows of `table`, a struct without nulls.
static inline void expect_table(written file, const eddy_array *table) {
    eddy_file *opened = open_written(table->context, file);
    assert_true(eddy_dtype_equal(eddy_file_dtype(opened), table->dtype));
    eddy_array *plain = NULL;
    assert_ok(eddy_array_materialize(&plain, table, EDDY_STRINGS_VIEW, &test_error));
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, opened, NULL, &test_error));
    uint64_t row = 0;
    for (eddy_array *batch = NULL;; eddy_array_release(batch)) {
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        if (batch == NULL)
            break;
        for (uint64_t i = 0; i < batch->length; i++, row++) {
            eddy_scalar *found = NULL;
            eddy_scalar *expected = NULL;
            assert_ok(eddy_plain_scalar_at(&found, batch, i, &test_error));
            assert_ok(eddy_plain_scalar_at(&expected, plain, row, &test_error));
            if (!eddy_scalar_identical(found, expected))
                fail_msg("row %llu differs", (unsigned long long)row);
            eddy_scalar_release(found);
            eddy_scalar_release(expected);
        }
    }
    assert_int_equal(row, table->length);
    eddy_scan_release(scan);
    eddy_array_release(plain);
    eddy_file_release(opened);
}

// Keeps the rows of `array`, which it releases, for which `maker` gives no null.
static inline eddy_array *with_nulls(eddy_array *array, row_maker *maker) {
    eddy_array *model = make_column(array->context, TEST_U8, maker, array->length);
    eddy_array *valid = NULL;
    eddy_array *masked = NULL;
    assert_ok(eddy_array_validity(&valid, model, &test_error));
    assert_ok(eddy_array_mask(&masked, array, valid, &test_error));
    eddy_array_release(valid);
    eddy_array_release(model);
    eddy_array_release(array);
    return masked;
}

// The same rows under a non-nullable dtype. It releases `array`.
static inline eddy_array *without_nulls(eddy_array *array) {
    eddy_array *sure = NULL;
    assert_ok(eddy_array_assume_valid(&sure, array, &test_error));
    eddy_array_release(array);
    return sure;
}

// Prices in cents.
static inline eddy_array *make_decimals(eddy_context *context, int precision, size_t count) {
    const eddy_dtype *dtype = NULL;
    assert_ok(eddy_dtype_decimal(&dtype, context, precision, 2, false, &test_error));
    size_t size = eddy_lane_size(dtype->lane);
    uint8_t *values = calloc(count + 1, size);
    for (size_t i = 0; i < count; i++) {
        eddy_i256 value = eddy_i256_of(((int64_t)(scrambled(i) % 50) - 20) * 12345);
        memcpy(values + i * size, &value, size);
    }
    eddy_array *array = make_fixed(context, dtype, values, count);
    free(values);
    eddy_dtype_release(dtype);
    return array;
}

// A column of each kind that the writer treats apart, plain and lazy.
static inline eddy_array *make_mixed_table(eddy_context *context, size_t count) {
    eddy_array *inner[] = {without_nulls(make_column(context, TEST_STRING, rising, count))};
    eddy_array *fields[] = {
        without_nulls(make_column(context, TEST_I64, rising, count)),
        without_nulls(make_column(context, TEST_BOOL, scrambled, count)),
        without_nulls(make_column(context, TEST_LIST, rising, count)),
        make_column(context, TEST_STRING, few_with_nulls, count),
        make_table(context, inner, 1),
    };
    eddy_array *columns[] = {
        make_column(context, TEST_I64, rising, count),
        make_column(context, TEST_I64, few_with_nulls, count),
        make_column(context, TEST_U8, many_with_nulls, count),
        make_column(context, TEST_BOOL, few_with_nulls, count),
        make_column(context, TEST_STRING, few_with_nulls, count),
        make_column(context, TEST_STRING, many_with_nulls, count),
        make_column(context, TEST_STRING, always_null, count),
        make_column(context, TEST_LIST, many_with_nulls, count),
        with_nulls(make_decimals(context, 15, count), many_with_nulls),
        make_decimals(context, 30, count),
        make_decimals(context, 60, count),
        with_nulls(make_table(context, fields, EDDY_COUNT_OF(fields)), many_with_nulls),
    };
    return make_table(context, columns, EDDY_COUNT_OF(columns));
}
