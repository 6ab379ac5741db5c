// Writing Arrow data and restoring its fields, also while allocations fail.
#include <unistd.h>

#include "support/budget.h"
#include "written_file.h"

enum {
    ROWS = 3,
    COLUMNS = 3
};

static void keep_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array) {
    array->release = NULL;
}

static struct ArrowSchema field_of(const char *name, const char *format) {
    return (struct ArrowSchema){.name = name, .format = format, .release = keep_schema};
}

static struct ArrowArray array_of(const void **buffers, int64_t count) {
    return (struct ArrowArray){
        .length = ROWS, .n_buffers = count, .buffers = buffers, .release = keep_array};
}

static const int8_t CODES[ROWS] = {2, 2, 0};
static const int64_t OFFSETS[ROWS + 1] = {0, 1, 3, 6};

// A dictionary of large strings, fixed-size binary and a duration.
static eddy_status write_fields(written *file, eddy_context *context) {
    struct ArrowSchema text = field_of("", "U");
    struct ArrowSchema fields[] = {field_of("d", "c"), field_of("w", "w:2"), field_of("t", "tDm")};
    fields[0].dictionary = &text;
    fields[0].flags = ARROW_FLAG_DICTIONARY_ORDERED;
    struct ArrowSchema schema = field_of("", "+s");
    schema.n_children = COLUMNS;
    schema.children = (struct ArrowSchema *[]){&fields[0], &fields[1], &fields[2]};

    struct ArrowArray values = array_of((const void *[]){NULL, OFFSETS, "abbccc"}, 3);
    struct ArrowArray columns[] = {array_of((const void *[]){NULL, CODES}, 2),
                                   array_of((const void *[]){NULL, "uvwxyz"}, 2),
                                   array_of((const void *[]){NULL, OFFSETS}, 2)};
    columns[0].dictionary = &values;
    struct ArrowArray batch = array_of((const void *[]){NULL}, 1);
    batch.n_children = COLUMNS;
    batch.children = (struct ArrowArray *[]){&columns[0], &columns[1], &columns[2]};

    eddy_key_value pairs[] = {{eddy_bytes_of("own"), eddy_bytes_of("1")},
                              {eddy_bytes_of("eddy.packed"), eddy_bytes_of("22")}};
    eddy_writer_options options = {
        .struct_size = sizeof options, .metadata = pairs, .metadata_count = 2};
    eddy_writer *writer = NULL;
    EDDY_TRY(
        eddy_writer_open_arrow_sink(&writer, context, keep_bytes, file, &schema, &options, NULL));
    eddy_status status = eddy_writer_append_arrow(writer, &schema, &batch, NULL);
    assert_null(batch.release);
    if (status == EDDY_OK)
        status = eddy_writer_finish(writer, NULL);
    else
        assert_int_not_equal(eddy_writer_finish(writer, NULL), EDDY_OK);
    eddy_writer_release(writer);
    return status;
}

static eddy_status check_fields(eddy_scan *scan) {
    struct ArrowSchema schema;
    EDDY_TRY(eddy_scan_schema(&schema, scan, NULL));
    assert_string_equal(schema.children[0]->format, "c");
    assert_int_equal(schema.children[0]->flags, ARROW_FLAG_DICTIONARY_ORDERED);
    assert_string_equal(schema.children[0]->dictionary->format, "U");
    assert_string_equal(schema.children[1]->format, "w:2");
    assert_string_equal(schema.children[2]->format, "tDm");
    schema.release(&schema);

    struct ArrowArray batch;
    EDDY_TRY(eddy_scan_next_arrow(&batch, scan, NULL));
    assert_memory_equal(batch.children[0]->buffers[1], CODES, sizeof CODES);
    assert_memory_equal(batch.children[0]->dictionary->buffers[1], OFFSETS, sizeof OFFSETS);
    assert_memory_equal(batch.children[0]->dictionary->buffers[2], "abbccc", 6);
    assert_int_equal(batch.children[1]->n_buffers, 2);
    assert_memory_equal(batch.children[1]->buffers[1], "uvwxyz", 6);
    assert_memory_equal(batch.children[2]->buffers[1], OFFSETS, ROWS * sizeof *OFFSETS);
    batch.release(&batch);
    return EDDY_OK;
}

static eddy_status check_file(const eddy_file *file) {
    eddy_metadata *metadata = NULL;
    EDDY_TRY(eddy_file_metadata(&metadata, file, NULL));
    assert_int_equal(eddy_metadata_count(metadata), 2);
    assert_true(eddy_bytes_are(eddy_metadata_pairs(metadata)[1].key, "eddy.packed"));
    assert_true(eddy_bytes_are(eddy_metadata_pairs(metadata)[1].value, "22"));
    eddy_metadata_release(metadata);

    eddy_scan *scan = NULL;
    EDDY_TRY(eddy_scan_new(&scan, file, NULL, NULL));
    eddy_status status = check_fields(scan);
    eddy_scan_release(scan);
    return status;
}

static eddy_status round_trip(eddy_context *context) {
    written bytes = {0};
    eddy_file *file = NULL;
    eddy_status status = write_fields(&bytes, context);
    if (status == EDDY_OK)
        status =
            eddy_file_open_memory(&file, context, (eddy_bytes){bytes.data, bytes.size}, NULL, NULL);
    if (status == EDDY_OK)
        status = check_file(file);
    eddy_file_release(file);
    free(bytes.data);
    return status;
}

static void test_any_allocation_may_fail(void **state) {
    assert_int_equal(round_trip(*state), EDDY_OK);
    eddy_status status = EDDY_ENOMEM;
    for (size_t calls = 0; status != EDDY_OK; calls++) {
        test_budget memory = {.calls_left = SIZE_MAX};
        eddy_allocator allocator = test_budget_allocator(&memory);
        eddy_context_options options = {
            .struct_size = sizeof options, .allocator = &allocator, .pool_limit = 1};
        eddy_context *context = NULL;
        assert_ok(eddy_context_new(&context, &options, &test_error));
        memory.calls_left = calls;
        status = round_trip(context);
        eddy_context_release(context);
        assert_true(status == EDDY_OK || status == EDDY_ENOMEM);
        assert_int_equal(memory.live, 0);
    }
}

static void test_a_stream_is_written_whole(void **state) {
    written bytes = {0};
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    assert_int_equal(write_fields(&bytes, *state), EDDY_OK);
    assert_ok(eddy_file_open_memory(&file, *state, (eddy_bytes){bytes.data, bytes.size}, NULL,
                                    &test_error));
    assert_ok(eddy_scan_new(&scan, file, NULL, &test_error));
    eddy_file_release(file);
    free(bytes.data);

    char path[] = "/tmp/eddy-stream-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    struct ArrowArrayStream stream;
    eddy_scan_into_stream(&stream, scan);
    assert_ok(eddy_write_stream(*state, path, &stream, NULL, &test_error));
    stream.release(&stream);
    assert_ok(eddy_file_open(&file, *state, path, NULL, &test_error));
    assert_ok(eddy_scan_new(&scan, file, NULL, &test_error));
    assert_int_equal(check_fields(scan), EDDY_OK);
    eddy_scan_release(scan);
    eddy_file_release(file);
    assert_int_equal(unlink(path), 0);
}

static void test_a_writer_takes_only_its_own_kind_of_batch(void **state) {
    struct ArrowSchema schema = field_of("", "l");
    struct ArrowArray batch = array_of((const void *[]){NULL, OFFSETS}, 2);
    struct ArrowArray copy = batch;
    eddy_array *array = NULL;
    assert_ok(eddy_array_from_arrow(&array, *state, &schema, &copy, &test_error));
    for (int has_schema = 0; has_schema < 2; has_schema++) {
        written bytes = {0};
        eddy_writer *writer = NULL;
        assert_ok(has_schema ? eddy_writer_open_arrow_sink(&writer, *state, keep_bytes, &bytes,
                                                           &schema, NULL, &test_error)
                             : eddy_writer_open_sink(&writer, *state, keep_bytes, &bytes,
                                                     eddy_array_dtype(array), NULL, &test_error));
        copy = batch;
        assert_int_equal(eddy_writer_append_arrow(writer, NULL, &copy, NULL),
                         has_schema ? EDDY_OK : EDDY_ETYPE);
        assert_null(copy.release);
        assert_int_equal(eddy_writer_append(writer, array, NULL),
                         has_schema ? EDDY_ETYPE : EDDY_OK);
        assert_ok(eddy_writer_finish(writer, &test_error));
        assert_int_equal(eddy_writer_row_count(writer), ROWS);

        // A late batch leaves the finished file's statistics alone.
        copy = batch;
        assert_fails(eddy_writer_append_arrow(writer, NULL, &copy, &test_error), EDDY_EINVAL,
                     "finished");
        eddy_statistics statistics;
        assert_ok(eddy_writer_statistics(&statistics, writer, &(size_t){0}, 1, &test_error));
        assert_int_equal(eddy_scalar_as_int(statistics.max), OFFSETS[ROWS - 1]);
        eddy_statistics_release(&statistics);
        eddy_writer_release(writer);
        free(bytes.data);
    }
    eddy_array_release(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_any_allocation_may_fail),
        context_test(test_a_stream_is_written_whole),
        context_test(test_a_writer_takes_only_its_own_kind_of_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
