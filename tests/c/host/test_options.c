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

static void a_scan_never_loses_its_filter(void **state) {
    char path[1000];
    (void)snprintf(path, sizeof path, "%.*s../../../examples/lineitem.vortex",
                   (int)(strrchr(__FILE__, '/') + 1 - __FILE__), __FILE__);
    eddy_file *file = NULL;
    eddy_scan *scan = NULL;
    assert_ok(eddy_file_open(&file, *state, path, NULL, &test_error));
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
        cmocka_unit_test(the_headers_have_the_version_of_the_project),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
