// What the tests of embedding share: a table whose sums are known, and ways to write and scan it.
// Nothing here asserts unless it says so, since other threads use it too.
#pragma once

#include <inttypes.h>

#include "base/status.h"
#include "file/sample_file.h"
#include "file/written_file.h"

static inline uint64_t noise_at(uint64_t row, uint64_t seed) {
    return scrambled(row + (seed << 32)) >> 34;
}

static inline uint64_t noise_total(uint64_t row_count, uint64_t seed) {
    uint64_t total = 0;
    for (uint64_t row = 0; row < row_count; row++)
        total += noise_at(row, seed);
    return total;
}

// c0 is the row's number, c1 is noise, and c2 is that noise as text. It asserts.
static inline eddy_array *host_table(eddy_context *context, size_t row_count, uint64_t seed) {
    uint64_t *values = calloc(2 * row_count, sizeof *values);
    assert_non_null(values);
    for (size_t row = 0; row < row_count; row++) {
        values[row] = row;
        values[row_count + row] = noise_at(row, seed);
    }
    const eddy_dtype *number = eddy_dtype_primitive(EDDY_I64, false);
    eddy_array *columns[3] = {make_fixed(context, number, values, row_count),
                              make_fixed(context, number, values + row_count, row_count)};
    free(values);
    eddy_array *numbers = make_table(context, (eddy_array *[]){eddy_array_retain(columns[1])}, 1);
    eddy_expr *expr = NULL;
    eddy_array *text = NULL;
    assert_ok(eddy_expr_parse(&expr, context, "'number ' || CAST(c0 AS VARCHAR)", &test_error));
    assert_ok(eddy_expr_apply(&text, expr, numbers, &test_error));
    assert_ok(eddy_array_compute(&columns[2], text, EDDY_STRINGS_PLAIN, &test_error));
    eddy_array_release(text);
    eddy_expr_release(expr);
    eddy_array_release(numbers);
    return make_table(context, columns, 3);
}

// It asserts.
static inline written host_file(size_t row_count, uint64_t seed, uint64_t chunk_rows) {
    eddy_context *context = NULL;
    assert_ok(eddy_context_new(&context, NULL, &test_error));
    eddy_array *table = host_table(context, row_count, seed);
    written file = write_table(table, (eddy_writer_options){.chunk_rows = chunk_rows}, row_count);
    eddy_array_release(table);
    eddy_context_release(context);
    return file;
}

static inline eddy_status open_in_place(eddy_file **out, eddy_context *context, written file,
                                        eddy_error *err) {
    return eddy_file_open_borrowed(out, context, (eddy_bytes){file.data, file.size}, NULL, NULL,
                                   NULL, err);
}

// Adds up the first column, which holds integers, with a plain loop.
static inline eddy_status add_batch(uint64_t *total, const eddy_array *batch, eddy_error *err) {
    struct ArrowArray column;
    struct ArrowSchema schema;
    EDDY_TRY(
        eddy_array_to_arrow(&column, &schema, eddy_array_child(batch, 0), EDDY_STRINGS_VIEW, err));
    for (int64_t i = 0; i < column.length; i++)
        *total += ((const uint64_t *)column.buffers[1])[column.offset + i];
    column.release(&column);
    schema.release(&schema);
    return EDDY_OK;
}

static inline eddy_status drain_scan(uint64_t *total, eddy_scan *scan, eddy_error *err) {
    for (;;) {
        eddy_array *batch = NULL;
        EDDY_TRY(eddy_scan_next(&batch, scan, err));
        if (batch == NULL)
            return EDDY_OK;
        eddy_status status = add_batch(total, batch, err);
        eddy_array_release(batch);
        EDDY_TRY(status);
    }
}

// The total of the first column of a scan, which by default is the noise.
static inline eddy_status scan_total(uint64_t *out, const eddy_file *file,
                                     eddy_scan_options options, eddy_error *err) {
    *out = 0;
    options.struct_size = sizeof options;
    options.select = options.select != NULL ? options.select : "c1, c2";
    eddy_scan *scan = NULL;
    EDDY_TRY(eddy_scan_new(&scan, file, &options, err));
    eddy_status status = drain_scan(out, scan, err);
    eddy_scan_release(scan);
    return status;
}

// Gives a digest of the file that `table` makes.
static inline eddy_status write_digest(uint64_t *out, const eddy_array *table,
                                       eddy_writer_options options, eddy_error *err) {
    *out = 1;
    options.struct_size = sizeof options;
    eddy_writer *writer = NULL;
    EDDY_TRY(eddy_writer_open_sink(&writer, table->context, add_to_digest, out, table->dtype,
                                   &options, err));
    eddy_status status = eddy_writer_append(writer, table, err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer);
    return status;
}

static inline bool count_finding(void *user, const eddy_finding *finding) {
    (void)finding;
    ++*(uint64_t *)user;
    return true;
}
