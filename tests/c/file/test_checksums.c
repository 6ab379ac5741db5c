// The container writer: its checksums, its metadata, and what a failure leaves behind.
#include <errno.h>

#include "file/checksums.h"
#include "file/file.h"
#include "support/fake_node.h"
#include "support/stored_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// The numbers from `first` on.
static eddy_array *counting(eddy_context *context, uint64_t first, size_t count) {
    static uint64_t values[40000];
    for (size_t i = 0; i < count; i++)
        values[i] = first + i;
    return test_integers(context, EDDY_I64, false, values, count, NULL);
}

static eddy_buffer counting_file(eddy_context *context, size_t chunk_rows) {
    eddy_array *chunks[] = {counting(context, 0, chunk_rows),
                            counting(context, chunk_rows, chunk_rows)};
    eddy_buffer bytes = test_store_bytes(chunks, 2, EDDY_DEFAULT_READER);
    eddy_array_release(chunks[0]);
    eddy_array_release(chunks[1]);
    return bytes;
}

// Counts the rows that do not hold their own number.
static eddy_status scan_file(uint64_t *wrong, const eddy_file *file, eddy_scan_options options) {
    options.struct_size = sizeof options;
    eddy_scan *scan = NULL;
    eddy_status status = eddy_scan_new(&scan, file, &options, &test_error);
    *wrong = 0;
    for (uint64_t row = 0; status == EDDY_OK;) {
        eddy_array *batch = NULL;
        status = eddy_scan_next(&batch, scan, &test_error);
        if (batch == NULL)
            break;
        for (uint64_t i = 0; i < batch->length; i++)
            *wrong += eddy_load_u64(batch->children[0]->buffers[0].data + 8 * i) != row++;
        eddy_array_release(batch);
    }
    eddy_scan_release(scan);
    return status;
}

static eddy_file *open_bytes(eddy_context *context, eddy_buffer bytes) {
    eddy_file *file = NULL;
    assert_ok(eddy_file_open_memory(&file, context, eddy_buffer_bytes(bytes), NULL, &test_error));
    return file;
}

// Follows docs/format.md, with nothing but xxHash.
static void the_checksums_are_as_documented(void **state) {
    for (size_t rows = 3; rows <= 30000; rows *= 100) {
        eddy_buffer bytes = counting_file(*state, rows);
        const uint8_t *end = bytes.data + bytes.size;
        const uint8_t *postscript = end - 8 - eddy_load_u16(end - 6);
        const uint8_t *seal = postscript - 40;
        const uint8_t *start = bytes.data + eddy_load_u64(seal);
        assert_int_equal(eddy_load_u32(seal + 8), 1);
        assert_int_equal(eddy_load_u32(seal + 12), 2);
        assert_int_equal(eddy_load_u64(seal + 16),
                         XXH3_64bits(postscript, (size_t)(end - postscript)));
        assert_int_equal(eddy_load_u64(seal + 24), XXH3_64bits(start, (size_t)(seal + 24 - start)));
        assert_memory_equal(seal + 32, "EDDYXXH3", 8);
        eddy_file *file = open_bytes(*state, bytes);
        eddy_segment_place place;
        for (uint32_t i = 0; i < 2; i++) {
            assert_ok(eddy_container_locate(&place, file->containers[0], i, &test_error));
            assert_int_equal(eddy_load_u64(seal - 16 + 8 * (size_t)i),
                             XXH3_64bits(bytes.data + place.offset, place.size));
        }
        assert_int_equal(place.offset + place.size, eddy_load_u64(seal));
        assert_int_equal(file->containers[0]->encodings.count, 1);
        assert_int_equal(file->containers[0]->layout_id_count, 2);
        eddy_file_release(file);
        eddy_buffer_release(&bytes);
    }
}

static bool count_finding(void *count, const eddy_finding *finding) {
    assert_non_null(strstr(finding->message, "does not match its checksum"));
    ++*(size_t *)count;
    return true;
}

static size_t count_findings(const eddy_file *file) {
    size_t count = 0;
    assert_ok(eddy_file_verify(file, NULL, count_finding, &count, &test_error));
    return count;
}

static void every_flipped_bit_that_matters_is_caught(void **state) {
    eddy_buffer bytes = counting_file(*state, 5);
    eddy_file *file = open_bytes(*state, bytes);
    eddy_segment_place first;
    eddy_segment_place second;
    assert_ok(eddy_container_locate(&first, file->containers[0], 0, &test_error));
    assert_ok(eddy_container_locate(&second, file->containers[0], 1, &test_error));
    eddy_file_release(file);
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        size_t byte = bit / 8;
        bytes.data[byte] ^= (uint8_t)(1 << bit % 8);
        eddy_status opened =
            eddy_file_open_memory(&file, *state, eddy_buffer_bytes(bytes), NULL, NULL);
        bytes.data[byte] ^= (uint8_t)(1 << bit % 8);
        assert_int_equal(opened == EDDY_OK, byte < second.offset + second.size);
        if (opened != EDDY_OK)
            continue;
        bool is_unread =
            byte < first.offset || (byte >= first.offset + first.size && byte < second.offset);
        eddy_status expected = is_unread ? EDDY_OK : EDDY_ECORRUPT;
        uint64_t wrong = 0;
        assert_int_equal(scan_file(&wrong, file, (eddy_scan_options){0}), expected);
        assert_int_equal(wrong, 0);
        assert_int_equal(count_findings(file), !is_unread);
        eddy_file_release(file);
    }
    eddy_buffer_release(&bytes);
}

static void a_scan_checks_large_segments_unless_told_not_to(void **state) {
    eddy_buffer bytes = counting_file(*state, 40000);
    bytes.data[200000] ^= 1;
    eddy_file *file = open_bytes(*state, bytes);
    uint64_t wrong = 0;
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        eddy_scan_options options = {.threads = threads, .no_checksums = true};
        assert_ok(scan_file(&wrong, file, options));
        assert_int_equal(wrong, 1);
        options.no_checksums = false;
        assert_fails(scan_file(&wrong, file, options), EDDY_ECORRUPT, "segment 0");
        assert_int_equal(wrong, 0);
    }
    assert_fails(eddy_container_check_all(file->containers[0], &test_error), EDDY_ECORRUPT,
                 "does not match its checksum");
    eddy_file_release(file);
    eddy_buffer_release(&bytes);
}

static void verify_checks_a_segment_that_no_layout_uses(void **state) {
    eddy_array *array = counting(*state, 0, 5);
    eddy_buffer bytes = {0};
    eddy_sink *sink = NULL;
    eddy_container_writer *writer = NULL;
    eddy_layout_ref root = 0;
    assert_ok(eddy_sink_open_memory(&sink, *state, &bytes, &test_error));
    assert_ok(eddy_container_writer_new(&writer, sink, array->dtype, 36, &test_error));
    for (int i = 0; i < 2; i++) {
        eddy_segment segment;
        assert_ok(eddy_segment_serialize(&segment, array, 36, &test_error));
        assert_ok(eddy_container_append(&root, writer, &segment, &test_error));
    }
    assert_ok(eddy_container_finish(writer, root, &test_error));
    eddy_container_writer_free(writer);
    eddy_array_release(array);
    for (size_t faults = 0; faults < 2; faults++) {
        bytes.data[8] ^= (uint8_t)faults;
        eddy_file *file = open_bytes(*state, bytes);
        assert_int_equal(count_findings(file), faults);
        eddy_file_release(file);
    }
    eddy_buffer_release(&bytes);
}

static void metadata_comes_back_and_keeps_to_the_limits(void **state) {
    static uint8_t large[100000];
    test_random_bytes(large, sizeof large, &(uint64_t){9});
    for (int has_checksums = 0; has_checksums < 2; has_checksums++) {
        eddy_buffer bytes = {0};
        eddy_sink *sink = NULL;
        eddy_container_writer *writer = NULL;
        assert_ok(eddy_sink_open_memory(&sink, *state, &bytes, &test_error));
        assert_ok(
            eddy_container_writer_new(&writer, sink, eddy_dtype_bool(false), 36, &test_error));
        if (!has_checksums)
            eddy_container_omit_checksums(writer);
        eddy_bytes none = {0};
        eddy_bytes key = eddy_bytes_of("abcdefghijklmnop");
        for (key.size = 1; key.size < 16; key.size++) {
            eddy_bytes value = {large, key.size == 1 ? sizeof large : key.size - 2};
            assert_ok(eddy_container_add_metadata(writer, key, value, &test_error));
        }
        assert_fails(eddy_container_add_metadata(writer, key, none, &test_error), EDDY_EINVAL,
                     "room");
        assert_fails(eddy_container_add_metadata(writer, none, none, &test_error), EDDY_EINVAL,
                     "1 to 64");
        assert_fails(eddy_container_add_metadata(writer, eddy_bytes_of("a"), none, &test_error),
                     EDDY_EINVAL, "in use");
        eddy_layout_ref root = 0;
        assert_ok(eddy_container_add_layout(&root, writer, EDDY_STORED_CHUNKED, 0, none, NULL, 0,
                                            &test_error));
        assert_ok(eddy_container_finish(writer, root, &test_error));
        assert_int_equal(eddy_container_writer_size(writer), bytes.size);
        eddy_container_writer_free(writer);

        eddy_file *file = open_bytes(*state, bytes);
        assert_int_equal(eddy_container_has_checksums(file->containers[0]), has_checksums);
        for (key.size = 1; key.size <= 16; key.size++) {
            eddy_buffer value;
            assert_ok(eddy_container_metadata(&value, file->containers[0], key, &test_error));
            assert_int_equal(value.memory != NULL, key.size < 16);
            if (key.size < 16) {
                assert_int_equal(value.size, key.size == 1 ? sizeof large : key.size - 2);
                assert_memory_equal(value.data, large, value.size);
            }
            eddy_buffer_release(&value);
        }
        eddy_file_release(file);
        eddy_buffer_release(&bytes);
    }
}

static int fail_in_the_end(void *calls_left, const void *bytes, size_t size) {
    (void)bytes;
    (void)size;
    return --*(int *)calls_left < 0 ? ENOSPC : 0;
}

static void each_failed_write_is_reported(void **state) {
    eddy_array *chunks[] = {counting(*state, 0, 40000), counting(*state, 0, 3),
                            counting(*state, 0, 9000)};
    int failures = 0;
    for (;; failures++) {
        int calls_left = failures;
        eddy_sink *sink = NULL;
        assert_ok(
            eddy_sink_open_callback(&sink, *state, fail_in_the_end, &calls_left, &test_error));
        eddy_status status = test_store(sink, chunks, 3, EDDY_DEFAULT_READER);
        if (status == EDDY_OK)
            break;
        assert_fails(status, EDDY_EIO, "No space left");
        assert_int_equal(test_error.os_error, ENOSPC);
        assert_int_equal(calls_left, -1);
    }
    assert_in_range(failures, 3, 8);
    for (size_t i = 0; i < 3; i++)
        eddy_array_release(chunks[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(the_checksums_are_as_documented),
        context_test(every_flipped_bit_that_matters_is_caught),
        context_test(a_scan_checks_large_segments_unless_told_not_to),
        context_test(verify_checks_a_segment_that_no_layout_uses),
        context_test(metadata_comes_back_and_keeps_to_the_limits),
        context_test(each_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
