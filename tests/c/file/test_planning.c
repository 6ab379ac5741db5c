// Listing files without opening them, and fingerprints. Python's tests cover files that change.
#include "written_file.h"

typedef struct listed {
    char text[128];
    size_t room; // In paths.
} listed;

static eddy_status list_keys(void *user, const char *folder, eddy_listing *listing,
                             eddy_error *err) {
    static const char *const NAMES[] = {"b.vortex", "_SUCCESS", "k=1/c.vx", "a.vortex"};
    (void)user;
    for (size_t i = 0; i < EDDY_COUNT_OF(NAMES) && strcmp(folder, "t/") == 0; i++)
        EDDY_TRY(eddy_listing_add(listing, NAMES[i], false, err));
    return EDDY_OK;
}

static bool keep_path(void *user, const char *path) {
    listed *self = user;
    if (self->room == 0)
        return false;
    self->room--;
    size_t size = strlen(self->text);
    (void)snprintf(self->text + size, sizeof self->text - size, "%s;", path);
    return true;
}

static eddy_status list(listed *out, eddy_context *context, const char *path, size_t room) {
    *out = (listed){.room = room};
    eddy_paths_options options = {.struct_size = sizeof options, .list = list_keys};
    return eddy_path_list_files(context, path, &options, keep_path, out, &test_error);
}

static void test_listing(void **state) {
    listed found;
    assert_ok(list(&found, *state, "t", 9));
    assert_string_equal(found.text, "t/a.vortex;t/b.vortex;t/k=1/c.vx;");
    assert_ok(list(&found, *state, "t/b*", 9));
    assert_string_equal(found.text, "t/b.vortex;");
    assert_fails(list(&found, *state, "t", 1), EDDY_ECANCELED, "stopped");
    assert_string_equal(found.text, "t/a.vortex;");
    assert_fails(list(&found, *state, "t/z*", 9), EDDY_EIO, "no file matches");

    found = (listed){.room = 1};
    assert_ok(eddy_path_list_files(*state, "/no/such/file", NULL, keep_path, &found, NULL));
    assert_string_equal(found.text, "/no/such/file;");
}

static eddy_file *file_of(eddy_context *context, uint64_t value) {
    eddy_array *column = make_fixed(context, eddy_dtype_primitive(EDDY_I64, false), &value, 1);
    eddy_array *table = make_table(context, &column, 1);
    written bytes = {0};
    eddy_writer *writer = NULL;
    eddy_file *file = NULL;
    assert_ok(eddy_writer_open_sink(&writer, context, keep_bytes, &bytes, table->dtype, NULL,
                                    &test_error));
    assert_ok(eddy_writer_append(writer, table, &test_error));
    assert_ok(eddy_writer_finish(writer, &test_error));
    assert_ok(eddy_file_open_memory(&file, context, (eddy_bytes){bytes.data, bytes.size}, NULL,
                                    &test_error));
    free(bytes.data);
    eddy_writer_release(writer);
    eddy_array_release(table);
    return file;
}

static uint64_t fingerprint_of_pair(eddy_file *const *files) {
    eddy_file *table = NULL;
    assert_ok(eddy_file_concatenate(&table, files, 2, &test_error));
    uint64_t fingerprint = eddy_file_fingerprint(table);
    eddy_file_release(table);
    return fingerprint;
}

static void test_fingerprints_follow_contents_and_order(void **state) {
    eddy_file *files[] = {file_of(*state, 1), file_of(*state, 2), file_of(*state, 1)};
    assert_true(eddy_file_fingerprint(files[0]) == eddy_file_fingerprint(files[2]));
    assert_true(eddy_file_fingerprint(files[0]) != eddy_file_fingerprint(files[1]));
    assert_true(fingerprint_of_pair(files) != fingerprint_of_pair(files + 1));
    assert_true(fingerprint_of_pair(files) != eddy_file_fingerprint(files[1]));
    for (size_t i = 0; i < EDDY_COUNT_OF(files); i++)
        eddy_file_release(files[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(test_listing),
        context_test(test_fingerprints_follow_contents_and_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
