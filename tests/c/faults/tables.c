#include "tables.h"

#include <stdio.h>
#include <stdlib.h>

const char *repository_path(const char *relative) {
    static char path[1024];
    int folder_size = (int)(strrchr(__FILE__, '/') - __FILE__);
    (void)snprintf(path, sizeof path, "%.*s/../../../%s", folder_size, __FILE__, relative);
    return path;
}

static int append(void *user, const void *bytes, size_t size) {
    eddy_bytes *kept = user;
    uint8_t *grown = realloc((void *)kept->data, kept->size + size + 1);
    assert_non_null(grown);
    eddy_copy(grown + kept->size, bytes, size);
    *kept = (eddy_bytes){grown, kept->size + size};
    return 0;
}

void free_bytes(eddy_bytes bytes) {
    free((void *)bytes.data);
}

static eddy_array *scan_whole(const char *path, eddy_scan_options options) {
    options.struct_size = sizeof options;
    assert_ok(eddy_file_open(&held.files[0], held.context, path, NULL, &test_error));
    assert_ok(eddy_scan_new(&held.scan, held.files[0], &options, &test_error));
    for (bool has_more = true; has_more;) {
        eddy_array **batch = new_array();
        assert_ok(eddy_scan_next(batch, held.scan, &test_error));
        has_more = *batch != NULL;
    }
    size_t count = held.array_count - 1;
    eddy_array **joined = new_array();
    eddy_array **whole = new_array();
    assert_ok(eddy_array_concatenate(joined, held.arrays, count, &test_error));
    assert_ok(eddy_array_compute(whole, *joined, EDDY_STRINGS_PLAIN, &test_error));
    return *whole;
}

eddy_bytes table_stream(const char *relative, eddy_scan_options options, table_form form) {
    assert_ok(eddy_context_new(&held.context, NULL, &test_error));
    eddy_array *table = scan_whole(repository_path(relative), options);
    if (form != PLAIN) {
        eddy_compress_options how = {.struct_size = sizeof how, .compact = form == COMPACT};
        eddy_array **compressed = new_array();
        assert_ok(eddy_array_compress(compressed, table, &how, &test_error));
        table = *compressed;
    }
    eddy_bytes stream = {0};
    assert_ok(eddy_ipc_writer_new(&held.ipc_writer, held.context, append, &stream,
                                  eddy_array_dtype(table), NULL, &test_error));
    assert_ok(eddy_ipc_writer_append(held.ipc_writer, table, &test_error));
    release_held();
    return stream;
}

eddy_bytes all_types_stream(table_form form) {
    eddy_row_range rows[40];
    for (size_t i = 0; i < EDDY_COUNT_OF(rows); i++)
        rows[i] = (eddy_row_range){2, i % 3 == 0 ? 4 : 3};
    eddy_scan_options options = {
        .rows = rows, .row_range_count = EDDY_COUNT_OF(rows), .has_rows = true};
    return table_stream("tests/fuzz/all_types.vortex", options, form);
}

eddy_bytes table_text(eddy_bytes stream, eddy_text_format format) {
    assert_ok(eddy_context_new(&held.context, NULL, &test_error));
    eddy_array *table = load_table(stream);
    eddy_bytes text = {0};
    eddy_text_writer_options options = {.struct_size = sizeof options, .format = format};
    assert_ok(eddy_text_writer_new(&held.text_writer, held.context, append, &text,
                                   eddy_array_dtype(table), &options, &test_error));
    assert_ok(eddy_text_writer_append(held.text_writer, table, &test_error));
    assert_ok(eddy_text_writer_finish(held.text_writer, &test_error));
    release_held();
    return text;
}

eddy_array *load_table(eddy_bytes stream) {
    pause_faults(true);
    eddy_ipc_reader *reader = NULL;
    eddy_array **table = new_array();
    assert_ok(eddy_ipc_reader_new_borrowed(&reader, held.context, stream, &test_error));
    assert_ok(eddy_ipc_reader_next(table, reader, &test_error));
    eddy_ipc_reader_release(reader);
    pause_faults(false);
    return *table;
}
