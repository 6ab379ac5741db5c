// Reading past 2^32 rows and past 2^32 bytes, in files that cost nothing to make. bench/scale.py
// writes real ones.
#include "support/raw_file.h"

#define FAR ((uint64_t)1 << 32)

enum {
    CHUNKS = 5,
    PADDING = 100 << 10 // Keeps the segments out of the bytes that opening reads.
};

// Each chunk is longer than 2^31 rows, and ends at no round number.
static const uint64_t CHUNK_ROWS = FAR / 2 + 77;

typedef struct far_file {
    raw_file raw;
    eddy_bytes bytes;
    eddy_file *file;
} far_file;

static eddy_status read_far(void *user, const eddy_read_request *requests, size_t count,
                            eddy_error *err) {
    (void)err;
    const far_file *self = user;
    for (size_t i = 0; i < count; i++) {
        assert_true(requests[i].offset >= self->raw.gap);
        memcpy(requests[i].into, self->bytes.data + (requests[i].offset - self->raw.gap),
               requests[i].size);
    }
    return EDDY_OK;
}

// Row n holds 3n.
static void open_far(far_file *out, eddy_context *context) {
    static const uint8_t ZEROS[PADDING] = {0};
    *out = (far_file){.raw = raw_file_start(context)};
    out->raw.gap = FAR + 4096;
    eddy_flat_ref chunks[CHUNKS];
    for (size_t i = 0; i < CHUNKS; i++) {
        raw_node node = {.id = "vortex.sequence"};
        test_message first = test_integer_scalar(3 * i * CHUNK_ROWS, false);
        test_message step = test_integer_scalar(3, false);
        test_put_bytes(&node.metadata, 1, first.bytes, first.size);
        test_put_bytes(&node.metadata, 2, step.bytes, step.size);
        chunks[i] = raw_flat(&out->raw, &node, CHUNK_ROWS);
    }
    raw_node unused = {.id = "vortex.primitive", .buffers = {{ZEROS, PADDING}}, .buffer_count = 1};
    raw_flat(&out->raw, &unused, PADDING);
    eddy_flat_ref root = raw_layout(&out->raw, "vortex.chunked", CHUNKS * CHUNK_ROWS,
                                    (eddy_bytes){0}, chunks, CHUNKS);
    out->bytes = raw_finish(&out->raw, eddy_dtype_primitive(EDDY_U64, false), root);
    eddy_host_source source = {.struct_size = sizeof source,
                               .read = read_far,
                               .user = out,
                               .size = out->raw.gap + out->bytes.size,
                               .name = "far"};
    assert_ok(eddy_file_open_source(&out->file, context, &source, NULL, &test_error));
}

// The scan must give these values in its first column.
static void expect_values(const far_file *far, eddy_scan_options options, const uint64_t *expected,
                          size_t count) {
    options.struct_size = sizeof options;
    options.row_index_name = "place";
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, far->file, &options, &test_error));
    size_t seen = 0;
    for (;;) {
        struct ArrowArray batch;
        assert_ok(eddy_scan_next_arrow(&batch, scan, &test_error));
        if (batch.release == NULL)
            break;
        const struct ArrowArray *column = batch.children[0];
        assert_in_range(batch.length, 1, count - seen);
        assert_memory_equal((const uint64_t *)column->buffers[1] + column->offset, expected + seen,
                            (size_t)batch.length * sizeof *expected);
        seen += (size_t)batch.length;
        batch.release(&batch);
    }
    assert_int_equal(seen, count);
    eddy_scan_release(scan);
}

static void far_rows_are_counted_taken_filtered_and_deleted(void **state) {
    far_file far;
    open_far(&far, *state);
    uint64_t rows = CHUNKS * CHUNK_ROWS;
    expect_values(&far, (eddy_scan_options){.select = "count(*)"}, &rows, 1);

    eddy_row_range taken[] = {{rows - 1, rows}, {5, 6}, {FAR + 5, FAR + 6}, {FAR - 1, FAR + 1}};
    eddy_scan_options take = {
        .rows = taken, .row_range_count = EDDY_COUNT_OF(taken), .has_rows = true};
    expect_values(&far, take, (uint64_t[]){3 * (rows - 1), 15, 3 * FAR + 15, 3 * FAR - 3, 3 * FAR},
                  5);
    take.select = "place";
    take.deleted_rows = (uint64_t[]){FAR + 5, FAR - 1};
    take.deleted_row_count = 2;
    expect_values(&far, take, (uint64_t[]){rows - 1, 5, FAR}, 3);

    // A range across both 2^32 and the end of a chunk.
    eddy_row_range across = {FAR - 200000, FAR + 200000};
    eddy_scan_options filter = {.rows = &across,
                                .row_range_count = 1,
                                .has_rows = true,
                                .select = "place",
                                .where = "value BETWEEN 12884901885 AND 12884901894",
                                .deleted_rows = (uint64_t[]){0, FAR + 1},
                                .deleted_row_count = 2};
    expect_values(&far, filter, (uint64_t[]){FAR - 1, FAR, FAR + 2}, 3);
    filter.select = "max(value)";
    filter.where = NULL;
    expect_values(&far, filter, (uint64_t[]){3 * (across.stop - 1)}, 1);
    eddy_file_release(far.file);
    raw_file_release(&far.raw);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(far_rows_are_counted_taken_filtered_and_deleted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
