// Adds an encoding to Eddy, writes a file of made-up sensor readings with it, and queries that. Try
//
//     encoding readings.vortex "count(*)" "millis BETWEEN 1700000100000 AND 1700000200000"
//
// The encoding suits integers that drift, as clocks do. Each group of 64 rows has a base, and each
// row stores its distance from that in 16 bits. The distances are a buffer; the bases are a child
// array, which Eddy compresses.
#include <stdio.h>
#include <stdlib.h>

#include "eddy/eddy.h"

#define ID "example.drift"

enum {
    GROUP = 64,
    ROWS = 500000
};

static uint64_t groups_in(uint64_t rows) {
    return (rows + GROUP - 1) / GROUP;
}

static bool is_i64(const eddy_dtype *dtype) {
    return eddy_dtype_equal(dtype, eddy_dtype_primitive(EDDY_I64, false));
}

static eddy_status parse(eddy_children *children, const eddy_encoded *encoded, void *user,
                         eddy_error *err) {
    (void)user;
    if (!is_i64(encoded->dtype))
        return eddy_error_report(err, EDDY_ECORRUPT, "it holds only 64-bit integers");
    if (encoded->buffer_count != 1 ||
        encoded->buffers[0].size != encoded->length * sizeof(uint16_t))
        return eddy_error_report(err, EDDY_ECORRUPT, "it needs one distance for each row");
    return eddy_children_expect(children, encoded->dtype, groups_in(encoded->length), err);
}

static const uint16_t *distances_of(const eddy_decoder *decoder) {
    return (const uint16_t *)decoder->encoded->buffers[0].data;
}

// Any stored bits give some value, so nothing here needs checking, and `wanted` does not matter.
static eddy_status read_rows(void *out, eddy_decoder *decoder, uint64_t start, size_t count,
                             const uint64_t *wanted, eddy_error *err) {
    (void)wanted;
    uint64_t first = start / GROUP;
    const void *bases = NULL;
    eddy_status status = eddy_decoder_read_child(&bases, NULL, decoder, 0, first,
                                                 groups_in(start + count) - first, NULL, err);
    if (status != EDDY_OK)
        return status;
    const uint16_t *distances = distances_of(decoder);
    uint64_t *values = out;
    for (uint64_t row = start; row < start + count; row++)
        values[row - start] = ((const uint64_t *)bases)[row / GROUP - first] + distances[row];
    return EDDY_OK;
}

static eddy_status gather_rows(void *out, eddy_decoder *decoder, const uint64_t *rows, size_t count,
                               const uint64_t *wanted, eddy_error *err) {
    uint64_t groups[EDDY_BLOCK_ROWS] = {0};
    for (size_t i = 0; i < count; i++)
        groups[i] = rows[i] / GROUP;
    const void *bases = NULL;
    eddy_status status =
        eddy_decoder_gather_child(&bases, NULL, decoder, 0, groups, count, wanted, err);
    for (size_t i = 0; i < count && status == EDDY_OK; i++)
        ((uint64_t *)out)[i] = ((const uint64_t *)bases)[i] + distances_of(decoder)[rows[i]];
    return status;
}

// A compressed copy of some integers.
static eddy_status array_of(eddy_array **out, eddy_context *context, const int64_t *values,
                            size_t count, eddy_error *err) {
    const eddy_dtype *dtype = eddy_dtype_primitive(EDDY_I64, false);
    eddy_array *plain = NULL;
    eddy_status status = eddy_array_from_values(&plain, context, dtype, values, NULL, count, err);
    if (status == EDDY_OK)
        status = eddy_array_compress(out, plain, NULL, err);
    eddy_array_release(plain);
    return status;
}

// Returns false if a group spans too much.
static bool split(int64_t *bases, uint16_t *distances, const int64_t *values, const uint64_t *valid,
                  size_t count) {
    for (size_t start = 0; start < count; start += GROUP) {
        size_t size = count - start < GROUP ? count - start : GROUP;
        uint64_t present = valid != NULL ? valid[start / GROUP] : UINT64_MAX;
        int64_t base = INT64_MAX;
        for (size_t i = 0; i < size; i++) {
            if ((present >> i & 1) && values[start + i] < base)
                base = values[start + i];
        }
        bases[start / GROUP] = base;
        for (size_t i = 0; i < size; i++) {
            uint64_t distance = present >> i & 1 ? (uint64_t)values[start + i] - (uint64_t)base : 0;
            if (distance > UINT16_MAX)
                return false;
            distances[start + i] = (uint16_t)distance;
        }
    }
    return true;
}

static eddy_status encode(eddy_array **out, eddy_context *context, const eddy_dtype *dtype,
                          const void *values, const uint64_t *valid, size_t count, void *user,
                          eddy_error *err) {
    (void)user;
    int64_t *bases = malloc(groups_in(count) * sizeof *bases);
    uint16_t *distances = malloc(count * sizeof *distances);
    eddy_array *child = NULL;
    eddy_status status = EDDY_OK;
    if (bases == NULL || distances == NULL)
        status = eddy_error_report(err, EDDY_ENOMEM, "out of memory");
    else if (is_i64(dtype) && split(bases, distances, values, valid, count))
        status = array_of(&child, context, bases, groups_in(count), err);
    if (child != NULL) {
        eddy_bytes buffer = {(const uint8_t *)distances, count * sizeof *distances};
        eddy_encoded encoded = {.struct_size = sizeof encoded,
                                .dtype = dtype,
                                .length = count,
                                .buffers = &buffer,
                                .buffer_count = 1};
        status = eddy_array_from_encoded(out, context, ID, &encoded, &child, 1, NULL, err);
    }
    eddy_array_release(child);
    free(distances);
    free(bases);
    return status;
}

static const eddy_encoding_table DRIFT = {
    .struct_size = sizeof DRIFT,
    .id = ID,
    .parse = parse,
    .read = read_rows,
    .gather = gather_rows,
    .encode = encode,
    .mask_rule = true,
};

static eddy_status make_readings(eddy_array **out, eddy_context *context, eddy_error *err) {
    static const eddy_bytes NAMES[] = {{(const uint8_t *)"millis", 6},
                                       {(const uint8_t *)"sensor", 6}};
    static int64_t values[2][ROWS];
    for (int64_t i = 0; i < ROWS; i++) {
        values[0][i] = 1700000000000 + 250 * i + i * i % 997;
        values[1][i] = i % 7;
    }
    eddy_array *columns[2] = {NULL, NULL};
    eddy_status status = array_of(&columns[0], context, values[0], ROWS, err);
    if (status == EDDY_OK)
        status = array_of(&columns[1], context, values[1], ROWS, err);
    if (status == EDDY_OK)
        status = eddy_array_pack(out, context, NAMES, columns, 2, ROWS, err);
    eddy_array_release(columns[0]);
    eddy_array_release(columns[1]);
    return status;
}

static eddy_status write_file(eddy_context *context, const char *path, eddy_error *err) {
    eddy_column_encoding choice = {.column = "millis", .encoding = ID};
    eddy_writer_options options = {
        .struct_size = sizeof options, .column_encodings = &choice, .column_encoding_count = 1};
    eddy_array *table = NULL;
    eddy_writer *writer = NULL;
    eddy_status status = make_readings(&table, context, err);
    if (status == EDDY_OK)
        status = eddy_writer_open(&writer, context, path, eddy_array_dtype(table), &options, err);
    if (status == EDDY_OK)
        status = eddy_writer_append(writer, table, err);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, err);
    eddy_writer_release(writer);
    eddy_array_release(table);
    return status;
}

static eddy_status print_query(eddy_context *context, const char *path, const char *aggregate,
                               const char *condition, eddy_error *err) {
    eddy_scan_options options = {
        .struct_size = sizeof options, .select = aggregate, .where = condition};
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    eddy_array *batch = NULL;
    eddy_scalar *value = NULL;
    eddy_status status = eddy_file_open(&file, context, path, NULL, err);
    if (status == EDDY_OK)
        status = eddy_scan_new(&scan, file, &options, err);
    if (status == EDDY_OK)
        status = eddy_scan_next(&batch, scan, err);
    if (batch != NULL)
        status = eddy_array_get(&value, eddy_array_child(batch, 0), 0, err);
    if (value != NULL) {
        char text[200];
        eddy_scalar_format(text, sizeof text, value);
        puts(text);
    }
    eddy_scalar_release(value);
    eddy_array_release(batch);
    eddy_scan_release(scan);
    eddy_file_release(file);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("Usage: encoding NEW_FILE AGGREGATE CONDITION\n", stderr);
        return 2;
    }
    eddy_error err;
    eddy_context *context = NULL;
    eddy_status status = eddy_context_new(&context, NULL, &err);
    if (status == EDDY_OK)
        status = eddy_encoding_register(context, &DRIFT, &err);
    if (status == EDDY_OK)
        status = write_file(context, argv[1], &err);
    if (status == EDDY_OK)
        status = print_query(context, argv[1], argv[2], argv[3], &err);
    if (status != EDDY_OK)
        fprintf(stderr, "%s\n", err.message);
    eddy_context_release(context);
    return status != EDDY_OK;
}
