// Writing files, IPC streams and text. The result is the bytes written.
#include "tables.h"

typedef struct job {
    eddy_bytes table;
    eddy_writer_options options;
    eddy_text_format format;
} job;

// Two batches, of which the first ends within a chunk.
static eddy_array **load_batches(const job *given) {
    eddy_array *table = load_table(given->table);
    uint64_t length = eddy_array_length(table);
    eddy_array **batches = new_array();
    pause_faults(true);
    assert_ok(eddy_array_slice(batches, table, 0, length / 3, &test_error));
    assert_ok(eddy_array_slice(new_array(), table, length / 3, length, &test_error));
    pause_faults(false);
    return batches;
}

static eddy_status write_file(const void *input) {
    static const size_t FIRST_COLUMN = 0;
    const job *given = input;
    eddy_array **batches = load_batches(given);
    MAKE(held.writer,
         eddy_writer_open_sink(&held.writer, held.context, faulty_sink, NULL,
                               eddy_array_dtype(batches[0]), &given->options, &test_error));
    for (size_t i = 0; i < 2; i++)
        STEP(eddy_writer_append(held.writer, batches[i], &test_error));
    STEP(eddy_writer_finish(held.writer, &test_error));
    STEP(eddy_writer_statistics(&held.statistics, held.writer, &FIRST_COLUMN, 1, &test_error));
    note_scalar(held.statistics.max);
    return EDDY_OK;
}

static eddy_status write_ipc(const void *input) {
    const job *given = input;
    eddy_array **batches = load_batches(given);
    eddy_ipc_writer_options options = {sizeof options,
                                       .oldest_reader = given->options.oldest_reader};
    MAKE(held.ipc_writer,
         (forget_result(),
          eddy_ipc_writer_new(&held.ipc_writer, held.context, faulty_sink, NULL,
                              eddy_array_dtype(batches[0]), &options, &test_error)));
    STEP(eddy_ipc_writer_append(held.ipc_writer, held.arrays[0], &test_error));
    STEP(eddy_ipc_writer_append(held.ipc_writer, batches[1], &test_error));
    return EDDY_OK;
}

static eddy_status write_text(const void *input) {
    const job *given = input;
    eddy_array **batches = load_batches(given);
    const eddy_dtype *dtype = eddy_array_dtype(batches[0]);
    eddy_text_writer_options options = {sizeof options, .format = given->format,
                                        .threads = given->options.threads};
    MAKE(held.text_writer, eddy_text_writer_new(&held.text_writer, held.context, faulty_sink, NULL,
                                                dtype, &options, &test_error));
    for (size_t i = 0; i < 2; i++)
        ONCE(eddy_text_writer_append(held.text_writer, batches[i], &test_error));
    ONCE(eddy_text_writer_finish(held.text_writer, &test_error));
    return EDDY_OK;
}

static eddy_status format_cells(const void *input) {
    eddy_array *table = load_table(((const job *)input)->table);
    const eddy_dtype *dtype = eddy_array_dtype(table);
    MAKE(held.formatter,
         eddy_cell_formatter_new(&held.formatter, held.context, dtype, &test_error));
    for (size_t column = 0; column < eddy_dtype_field_count(dtype); column++) {
        eddy_bytes text = {0};
        STEP(eddy_cell_formatter_text(&text, held.formatter, table, 0, column, &test_error));
        note_bytes(text.data, text.size);
    }
    return EDDY_OK;
}

static void check_writers(eddy_bytes table, const char *name, const char *oldest_reader) {
    const eddy_key_value pair = {eddy_bytes_of("key"), eddy_bytes_of("value")};
    const struct {
        const char *name;
        scenario *run;
        job job;
    } cases[] = {
        {"file", write_file, {.options = {.metadata = &pair, .metadata_count = 1}}},
        {"compact file", write_file, {.options = {.compact = true}}},
        {"zoned file", write_file, {.options = {.chunk_rows = 128, .zone_rows = 32}}},
        {"old file", write_file, {.options = {.oldest_reader = oldest_reader, .zone_rows = 32}}},
        {"file on two threads", write_file, {.options = {.threads = 2, .chunk_rows = 128}}},
        {"IPC stream", write_ipc, {.options = {0}}},
        {"old IPC stream", write_ipc, {.options = {.oldest_reader = oldest_reader}}},
        {"CSV", write_text, {.format = EDDY_TEXT_CSV}},
        {"JSON on two threads", write_text, {.format = EDDY_TEXT_JSON_LINES, .options.threads = 2}},
        {"cells", format_cells, {.options = {0}}},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(cases); i++) {
        job given = cases[i].job;
        given.table = table;
        given.options.struct_size = sizeof given.options;
        check_faults(cases[i].run, &given, "%s of %s", cases[i].name, name);
    }
    free_bytes(table);
}

static void test_tables(void **state) {
    (void)state;
    eddy_scan_options few = {.limit = 300, .has_limit = true};
    check_writers(all_types_stream(PLAIN), "all types", NULL);
    check_writers(table_stream("tests/fixtures/default.vortex", few, COMPRESSED), "the fixture",
                  "0.36");
}

// The stream is of another context, whose own count shows whether every batch was released.
static eddy_status write_arrow(const void *input) {
    eddy_scan_options query = {.struct_size = sizeof query, .keep_dictionaries = true};
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, input, &query, &test_error));
    eddy_scan_into_stream(&held.stream, scan);
    assert_int_equal(held.stream.get_schema(&held.stream, &held.schema), 0);
    MAKE(held.writer, eddy_writer_open_arrow_sink(&held.writer, held.context, faulty_sink, NULL,
                                                  &held.schema, NULL, &test_error));
    STEP(eddy_writer_append_stream(held.writer, &held.stream, &test_error));
    STEP(eddy_writer_finish(held.writer, &test_error));
    return EDDY_OK;
}

static void test_arrow_streams(void **state) {
    const char *path = repository_path("tests/fixtures/arrow_types.vortex");
    eddy_file *file = NULL;
    assert_ok(eddy_file_open(&file, *state, path, NULL, &test_error));
    check_faults(write_arrow, file, "Arrow stream");
    eddy_file_release(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tables),
        context_test(test_arrow_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
