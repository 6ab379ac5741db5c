// What lets programs and the library be of different releases: sized structs, and the version.
#include <stdio.h>

#include "support/harness.h"

static eddy_status refuse_to_read(void *user, const eddy_read_request *requests, size_t count,
                                  eddy_error *err) {
    (void)user, (void)requests, (void)count;
    return eddy_error_report(err, EDDY_EIO, "read %d", 1);
}

static void count_release(void *count) {
    ++*(int *)count;
}

static int refuse_to_write(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return 1;
}

#define assert_size_is_missed(call) assert_fails(call, EDDY_EINVAL, "struct_size is 0")

static void options_without_a_size_are_refused(void **state) {
    eddy_context *context = NULL;
    assert_size_is_missed(
        eddy_context_new(&context, &(eddy_context_options){.memory_limit = 1}, &test_error));

    eddy_writer *writer = NULL;
    assert_size_is_missed(
        eddy_writer_open_sink(&writer, *state, refuse_to_write, NULL, eddy_dtype_bool(false),
                              &(eddy_writer_options){.compact = true}, &test_error));

    int releases = 0;
    eddy_host_source source = {.struct_size = sizeof source,
                               .read = refuse_to_read,
                               .release = count_release,
                               .user = &releases,
                               .size = 100};
    eddy_file *file = NULL;
    assert_size_is_missed(eddy_file_open_source(
        &file, *state, &source, &(eddy_file_options){.cache_limit = 1}, &test_error));
    assert_int_equal(releases, 1);
}

static eddy_file *open_example(eddy_context *context) {
    char path[1000];
    (void)snprintf(path, sizeof path, "%.*s../../../examples/lineitem.vortex",
                   (int)(strrchr(__FILE__, '/') + 1 - __FILE__), __FILE__);
    eddy_file *file = NULL;
    assert_ok(eddy_file_open(&file, context, path, NULL, &test_error));
    return file;
}

static void a_scan_never_loses_its_filter(void **state) {
    eddy_file *file = open_example(*state);
    eddy_scan *scan = NULL;
    struct {
        eddy_scan_options known;
        uint64_t later;
    } options = {.known = {.where = "false"}};
    assert_size_is_missed(eddy_scan_new(&scan, file, &options.known, &test_error));
    options.known.struct_size = SIZE_MAX;
    assert_fails(eddy_scan_new(&scan, file, &options.known, &test_error), EDDY_EINVAL,
                 "struct_size");

    // An older struct is fine, and so is a newer one whose new members have their defaults.
    const size_t sizes[] = {offsetof(eddy_scan_options, filter), sizeof options};
    for (size_t i = 0; i < 2; i++) {
        options.known.struct_size = sizes[i];
        eddy_array *batch = NULL;
        assert_ok(eddy_scan_new(&scan, file, &options.known, &test_error));
        assert_ok(eddy_scan_next(&batch, scan, &test_error));
        assert_null(batch);
        eddy_scan_release(scan);
    }
    options.later = 1;
    assert_fails(eddy_scan_new(&scan, file, &options.known, &test_error), EDDY_EUNSUPPORTED,
                 "does not know");
    eddy_file_release(file);
}

static void expect_shape(const eddy_file *file, eddy_scan_options options, uint64_t row_count,
                         size_t column_count) {
    options.struct_size = sizeof options;
    eddy_scan *scan = NULL;
    assert_ok(eddy_scan_new(&scan, file, &options, &test_error));
    assert_int_equal(eddy_dtype_field_count(eddy_scan_dtype(scan)), column_count);
    uint64_t rows_seen = 0;
    for (;;) {
        struct ArrowArray batch;
        assert_ok(eddy_scan_next_arrow(&batch, scan, &test_error));
        if (batch.release == NULL)
            break;
        rows_seen += (uint64_t)batch.length;
        batch.release(&batch);
    }
    assert_int_equal(rows_seen, row_count);
    eddy_scan_release(scan);
}

// The pointers are NULL, as an empty C++ vector's are.
static void an_empty_list_is_not_the_default(void **state) {
    eddy_file *file = open_example(*state);
    uint64_t rows = eddy_file_row_count(file);
    size_t columns = eddy_dtype_field_count(eddy_file_dtype(file));
    expect_shape(file, (eddy_scan_options){0}, rows, columns);
    expect_shape(file, (eddy_scan_options){.has_rows = true}, 0, columns);
    expect_shape(file, (eddy_scan_options){.has_outputs = true, .threads = 2}, rows, 0);
    expect_shape(file, (eddy_scan_options){.has_outputs = true, .select = "l_tax"}, rows, 1);
    expect_shape(file,
                 (eddy_scan_options){
                     .has_outputs = true, .row_index_name = "i", .where = "i % 2 = 1 AND i < 20"},
                 10, 0);
    eddy_file_release(file);
}

static void an_option_that_cannot_be_heeded_is_refused(void **state) {
    const eddy_row_range first = {0, 1};
    const eddy_named_expr output = {0};
    const struct {
        eddy_scan_options options;
        const char *message;
    } cases[] = {
        {{.rows = &first, .row_range_count = 1}, "has_rows is not"},
        {{.rows = &first}, "has_rows is not"},
        {{.outputs = &output, .output_count = 1}, "has_outputs is not"},
        {{.limit = 5}, "has_limit is not"},
        {{.has_rows = true, .row_range_count = 1}, "a count but no items"},
        {{.has_outputs = true, .output_count = 1}, "a count but no items"},
        {{.deleted_row_count = 1}, "a count but no items"},
        {{.strings = EDDY_STRINGS_VIEW + 1}, "no form of strings"},
    };
    eddy_file *file = open_example(*state);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        eddy_scan_options options = cases[i].options;
        options.struct_size = sizeof options;
        eddy_scan *scan = NULL;
        assert_fails(eddy_scan_new(&scan, file, &options, &test_error), EDDY_EINVAL,
                     cases[i].message);
    }
    eddy_file_release(file);

    eddy_text_reader *reader = NULL;
    eddy_text_reader_options text = {.struct_size = sizeof text, .skip_rows = 1};
    assert_fails(eddy_text_reader_open(&reader, *state, __FILE__, &text, &test_error), EDDY_EINVAL,
                 "has_skip_rows is not");
    text.has_skip_rows = true;
    text.null_values = (const char *[]){"-"};
    text.null_value_count = 1;
    assert_fails(eddy_text_reader_open(&reader, *state, __FILE__, &text, &test_error), EDDY_EINVAL,
                 "has_null_values is not");
}

static void the_headers_have_the_version_of_the_project(void **state) {
    (void)state;
    char version[40];
    (void)snprintf(version, sizeof version, "%d.%d.%d", EDDY_VERSION_MAJOR, EDDY_VERSION_MINOR,
                   EDDY_VERSION_PATCH);
    assert_string_equal(version, eddy_version());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(options_without_a_size_are_refused),
        context_test(a_scan_never_loses_its_filter),
        context_test(an_empty_list_is_not_the_default),
        context_test(an_option_that_cannot_be_heeded_is_refused),
        cmocka_unit_test(the_headers_have_the_version_of_the_project),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
