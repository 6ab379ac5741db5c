// The IPC writer, read back by the IPC reader.
#include <errno.h>

#include "eddy/ipc.h"
#include "support/cursor_check.h"
#include "support/stored_file.h"

typedef struct output {
    uint8_t bytes[1 << 14];
    size_t size;
    int refusal;
} output;

static int collect(void *user, const void *bytes, size_t size) {
    output *into = user;
    if (into->refusal != 0)
        return into->refusal;
    assert_in_range(size, 1, sizeof into->bytes - into->size);
    memcpy(into->bytes + into->size, bytes, size);
    into->size += size;
    return 0;
}

static const uint64_t ROWS[] = {7, TEST_NULL, 100, 33, 33, TEST_NULL, 1, 12345, 0};

static void arrays_come_back_one_by_one(void **state) {
    for (test_shape shape = 0; shape < TEST_SHAPES; shape++) {
        eddy_array *arrays[4] = {test_shaped(*state, shape, ROWS, EDDY_COUNT_OF(ROWS))};
        assert_ok(eddy_array_slice(&arrays[1], arrays[0], 1, 8, &test_error));
        assert_ok(eddy_array_slice(&arrays[2], arrays[0], 0, 0, &test_error));
        assert_ok(eddy_array_concatenate(&arrays[3], arrays, 2, &test_error));
        static output stream;
        stream.size = 0;
        eddy_ipc_writer *writer = NULL;
        assert_ok(eddy_ipc_writer_new(&writer, *state, collect, &stream, arrays[0]->dtype, NULL,
                                      &test_error));
        for (size_t i = 0; i < 4; i++)
            assert_ok(eddy_ipc_writer_append(writer, arrays[i], &test_error));
        eddy_ipc_writer_release(writer);

        eddy_ipc_reader *reader = NULL;
        assert_ok(eddy_ipc_reader_new_borrowed(
            &reader, *state, (eddy_bytes){stream.bytes, stream.size}, &test_error));
        assert_true(eddy_dtype_equal(eddy_ipc_reader_dtype(reader), arrays[0]->dtype));
        eddy_array *array = NULL;
        for (size_t i = 0; i < 4; i++) {
            assert_ok(eddy_ipc_reader_next(&array, reader, &test_error));
            test_expect_same_rows(array, arrays[i]);
            eddy_array_release(array);
            eddy_array_release(arrays[i]);
        }
        assert_ok(eddy_ipc_reader_next(&array, reader, &test_error));
        assert_null(array);
        eddy_ipc_reader_release(reader);
    }
}

static void a_wrong_array_changes_nothing_and_a_failed_write_ends_the_stream(void **state) {
    static output stream;
    eddy_array *numbers = test_shaped(*state, TEST_I64, ROWS, 3);
    eddy_array *text = test_shaped(*state, TEST_STRING, ROWS, 3);
    eddy_ipc_writer *writer = NULL;
    assert_ok(
        eddy_ipc_writer_new(&writer, *state, collect, &stream, numbers->dtype, NULL, &test_error));
    size_t size = stream.size;
    assert_fails(eddy_ipc_writer_append(writer, text, &test_error), EDDY_ETYPE, "the stream holds");
    assert_int_equal(stream.size, size);
    assert_ok(eddy_ipc_writer_append(writer, numbers, &test_error));
    size = stream.size;
    stream.refusal = EPIPE;
    assert_int_equal(eddy_ipc_writer_append(writer, numbers, NULL), EDDY_EIO);
    stream.refusal = 0;
    assert_fails(eddy_ipc_writer_append(writer, numbers, &test_error), EDDY_EIO, "cannot write");
    assert_int_equal(test_error.os_error, EPIPE);
    assert_int_equal(stream.size, size);
    eddy_ipc_writer_release(writer);
    eddy_array_release(numbers);
    eddy_array_release(text);
}

static void the_oldest_reader_is_checked_before_any_byte(void **state) {
    static const struct {
        const char *release;
        eddy_status status;
    } CASES[] = {
        {"0", EDDY_EINVAL},
        {"85", EDDY_EINVAL},
        {"0.35", EDDY_EINVAL},
        {"0.85.", EDDY_EINVAL},
        {"0.85x", EDDY_EINVAL},
        {"0.36", EDDY_EUNSUPPORTED},
        {"0.84.1", EDDY_EUNSUPPORTED},
        {"0.85", EDDY_OK},
        {"0.100.0", EDDY_OK},
        {"1.0", EDDY_OK},
        {NULL, EDDY_OK},
    };
    for (size_t i = 0; i < EDDY_COUNT_OF(CASES); i++) {
        static output stream;
        stream.size = 0;
        eddy_ipc_writer_options options = {.struct_size = sizeof options,
                                           .oldest_reader = CASES[i].release};
        eddy_ipc_writer *writer = NULL;
        assert_int_equal(eddy_ipc_writer_new(&writer, *state, collect, &stream,
                                             eddy_dtype_variant(true), &options, NULL),
                         CASES[i].status);
        assert_int_equal(stream.size > 0, CASES[i].status == EDDY_OK);
        eddy_ipc_writer_release(writer);
    }
}

static void a_field_that_fails_under_a_null_struct_is_sent(void **state) {
    eddy_array *numbers = test_integers(*state, EDDY_I32, false, (uint64_t[]){5, 0}, 2, NULL);
    eddy_array *keep = test_bools(*state, (bool[]){true, false}, 2);
    eddy_array *ratios = NULL, *rows = NULL, *masked = NULL, *received = NULL;
    eddy_bytes name = eddy_bytes_of("ratio");
    assert_ok(eddy_array_arithmetic(&ratios, numbers, EDDY_DIVIDE, numbers, &test_error));
    assert_ok(eddy_array_pack(&rows, *state, &name, &ratios, 1, 2, &test_error));
    assert_ok(eddy_array_mask(&masked, rows, keep, &test_error));

    static output stream;
    eddy_ipc_writer *writer = NULL;
    assert_ok(
        eddy_ipc_writer_new(&writer, *state, collect, &stream, masked->dtype, NULL, &test_error));
    assert_ok(eddy_ipc_writer_append(writer, masked, &test_error));
    eddy_ipc_writer_release(writer);
    eddy_ipc_reader *reader = NULL;
    assert_ok(eddy_ipc_reader_new_borrowed(&reader, *state, (eddy_bytes){stream.bytes, stream.size},
                                           &test_error));
    assert_ok(eddy_ipc_reader_next(&received, reader, &test_error));
    eddy_ipc_reader_release(reader);
    test_expect_same_rows(received, masked);
    eddy_array *made[] = {numbers, keep, ratios, rows, masked, received};
    for (size_t i = 0; i < EDDY_COUNT_OF(made); i++)
        eddy_array_release(made[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(arrays_come_back_one_by_one),
        context_test(a_wrong_array_changes_nothing_and_a_failed_write_ends_the_stream),
        context_test(the_oldest_reader_is_checked_before_any_byte),
        context_test(a_field_that_fails_under_a_null_struct_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
