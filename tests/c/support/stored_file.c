#include "support/stored_file.h"

enum {
    MAX_CHUNKS = 8
};

static eddy_status fill(eddy_container_writer *writer, eddy_array *const *chunks, size_t count,
                        unsigned oldest_reader) {
    eddy_error *err = &test_error;
    eddy_layout_ref flat[MAX_CHUNKS];
    uint64_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        eddy_segment segment;
        EDDY_TRY(eddy_segment_serialize(&segment, chunks[i], oldest_reader, err));
        EDDY_TRY(eddy_container_append(&flat[i], writer, &segment, err));
        rows += chunks[i]->length;
    }
    eddy_layout_ref root = 0;
    EDDY_TRY(eddy_container_add_layout(&root, writer, EDDY_STORED_CHUNKED, rows, (eddy_bytes){0},
                                       flat, count, err));
    if (chunks[0]->dtype->kind != EDDY_KIND_STRUCT) {
        eddy_stored_statistics statistics = {.has_null_count = !chunks[0]->dtype->is_nullable};
        EDDY_TRY(eddy_container_add_statistics(writer, &statistics, err));
    }
    EDDY_TRY(
        eddy_container_add_metadata(writer, eddy_bytes_of("note"), eddy_bytes_of("hello"), err));
    return eddy_container_finish(writer, root, err);
}

eddy_status test_store(eddy_sink *sink, eddy_array *const *chunks, size_t count,
                       unsigned oldest_reader) {
    assert_in_range(count, 1, MAX_CHUNKS);
    eddy_container_writer *writer = NULL;
    EDDY_TRY(
        eddy_container_writer_new(&writer, sink, chunks[0]->dtype, oldest_reader, &test_error));
    eddy_status status = fill(writer, chunks, count, oldest_reader);
    eddy_container_writer_free(writer);
    return status;
}

eddy_buffer test_store_bytes(eddy_array *const *chunks, size_t count, unsigned oldest_reader) {
    eddy_buffer bytes = {0};
    eddy_sink *sink = NULL;
    assert_ok(eddy_sink_open_memory(&sink, chunks[0]->context, &bytes, &test_error));
    assert_ok(test_store(sink, chunks, count, oldest_reader));
    return bytes;
}

static bool are_same(const eddy_scalar *left, const eddy_scalar *right) {
    return (left->is_null && right->is_null) || eddy_scalar_identical(left, right);
}

void test_expect_same_rows(const eddy_array *actual, const eddy_array *expected) {
    assert_int_equal(actual->length, expected->length);
    for (uint64_t row = 0; row < expected->length; row++) {
        eddy_scalar *found = NULL;
        eddy_scalar *wanted = NULL;
        assert_ok(eddy_array_get(&found, actual, row, &test_error));
        assert_ok(eddy_array_get(&wanted, expected, row, &test_error));
        assert_true(are_same(found, wanted));
        eddy_scalar_release(found);
        eddy_scalar_release(wanted);
    }
}
